"""The error for faults that the user can mend."""


class ResidueError(Exception):
    """Its message names the cause, and is shown without a traceback."""
