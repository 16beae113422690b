"""Parts and their summary, the tables and figures that show it, the report, and publishing."""
