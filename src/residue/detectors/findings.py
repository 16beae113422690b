"""What a detector that can guard a model says of one text."""

from dataclasses import dataclass

from residue.victims.outputs import Outputs

MOST_SUSPECTS = 20


@dataclass(frozen=True)
class Finding:
    score: float
    outputs: Outputs  # The victim's own, for this text alone.
    reason: str  # What gave the score: words, disguise or filler.
    spans: list[tuple[int, int]]  # Of the suspects, the likeliest first.
    repaired: int | None  # The victim's answer without the suspects. None if it was not asked.
    truncated: bool
    unfamiliar: bool = False  # In length or in words, beside the texts that it was fitted on.
