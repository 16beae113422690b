"""Words, the edits that attacks make to them, and WordNet."""
