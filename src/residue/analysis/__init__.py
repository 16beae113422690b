"""Where in the embedding the residue lies (section 5.3 of the paper)."""
