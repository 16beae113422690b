"""Tables, figures and the report: views of metrics.csv and curves.csv."""
