"""Tables, figures and the report: views of `metrics.csv`, `curves.csv` and the provenance."""
