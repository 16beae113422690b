"""All that a detector or an attack in a file of your own needs: see docs/extending.md."""

from residue.attacks.base import EngineAttack, Example, Proposal, Reply, Search, Tools
from residue.detectors.base import (
    CannotFit,
    DensityDetector,
    Detector,
    FittingData,
    LearningDetector,
    MeasuredDetector,
    TokenDetector,
)
from residue.detectors.features import Features
from residue.text.editable import editable_words as find_words
from residue.text.edits import Edit, apply_edits, substitute
from residue.text.words import Word, all_words

__all__ = [
    "CannotFit",
    "DensityDetector",
    "Detector",
    "Edit",
    "EngineAttack",
    "Example",
    "Features",
    "FittingData",
    "LearningDetector",
    "MeasuredDetector",
    "Proposal",
    "Reply",
    "Search",
    "TokenDetector",
    "Tools",
    "Word",
    "all_words",
    "apply_edits",
    "find_words",
    "substitute",
]
