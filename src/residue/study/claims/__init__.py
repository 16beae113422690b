"""A verdict on each claim of the paper, and on three of ours. `docs/claims.md` has the rules."""
