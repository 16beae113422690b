"""Which jobs a study has, and which need which. Nothing here runs a job or knows of Snakemake.

`rules` lists the kinds of job. `resources`, `victims`, `attacks`, `detection` and `estimates` each
make the jobs of a stage, and `targets` says which of those each table and figure needs.
"""
