"""`residue run`: start Snakemake, and show a person how the run goes."""
