"""A detector in front of a user's own classifier: see docs/guard.md."""

from residue.guard.guard import Guard
from residue.guard.verdicts import Verdict

__all__ = ["Guard", "Verdict"]
