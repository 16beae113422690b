"""The `residue` command: one file a subcommand."""
