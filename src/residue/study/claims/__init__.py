"""A verdict on each claim of the paper, and on three of ours. `docs/results.md` has the rules."""
