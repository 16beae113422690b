"""What made each result: the code, the machine, each job's record and each part's provenance."""
