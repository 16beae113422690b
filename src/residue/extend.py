"""All that a detector or an attack in a file of your own needs: see docs/extending.md."""


__all__ = [
    *("CannotFit", "Detector", "Features", "FittingData"),
    *("EngineAttack", "Example", "Proposal", "Reply", "Search", "Tools"),
    *("Edit", "Word", "apply_edits", "find_words", "substitute"),
]
