"""What the workflow's scripts share: from a job's files and settings to the library's objects."""
