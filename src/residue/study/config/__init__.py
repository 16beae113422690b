"""A study's config: its `keys`, the `checks` before any job, and its `selection` of detectors."""
