"""From outputs and detector scores to the rows of metrics.csv."""
