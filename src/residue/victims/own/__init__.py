"""A user's own classifier, as the commands and the guard take it."""
