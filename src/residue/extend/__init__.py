"""All that a detector or an attack in a file of your own needs: see docs/extending.md."""

from residue.attacks.base import EngineAttack, Example, Proposal, Reply, Search, Tools
from residue.detectors.base import CannotFit, Detector, FittingData
from residue.detectors.features import Features
from residue.text.edits import Edit, Word, apply_edits, find_words, substitute

__all__ = [
    "CannotFit",
    "Detector",
    "Edit",
    "EngineAttack",
    "Example",
    "Features",
    "FittingData",
    "Proposal",
    "Reply",
    "Search",
    "Tools",
    "Word",
    "apply_edits",
    "find_words",
    "substitute",
]
