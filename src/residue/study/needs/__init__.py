"""What the rules ask of a config: which files a job needs, and with which settings it runs.

Each module answers for the file of `workflow/rules/` that has its name. Its functions take a `Job`
and return paths, or plain JSON settings. A job runs again when one of its settings changes, so they
hold no more than it reads. Nothing here writes a file or knows of Snakemake.
"""
