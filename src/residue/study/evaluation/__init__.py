"""From detector scores to estimates with intervals."""
