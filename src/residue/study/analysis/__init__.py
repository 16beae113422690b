"""The paper's section 5.3: where in the embedding the residue lies, and whether it transfers."""
