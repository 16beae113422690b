"""A verdict on each claim of the paper, and on two of ours. `docs/claims.md` has the rules."""
