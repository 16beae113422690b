"""The detector of a guard of format 2, which keeps its scores. Nothing fits one any more."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from residue.detectors.findings import Finding
from residue.detectors.second_look.checks import (
    REPETITION_STRENGTH,
    Check,
    Reading,
    Spans,
    undisguised,
)
from residue.detectors.second_look.detector import SecondLook
from residue.detectors.second_look.filler import FEWEST_WORDS, REPETITIVE, RUN, runs
from residue.detectors.second_look.first_pass import Glance, commonest_synonym, mean_of, spelling
from residue.detectors.second_look.suspects import NO_WORDS, Suspects
from residue.text.edits import Edit, apply_edits, substitute
from residue.text.restoring import corrections, undisguise
from residue.text.words import Word, all_words, words_and_signs

if TYPE_CHECKING:
    from residue.victims.text.victim import TextVictim

SUSPECTS, FORMS, MARGIN_WEIGHT = 3, 3, 0.7
CHARACTERS_A_TOKEN, LAST_CHARACTERS = 3.5, 120


class SecondLookOfFormat2(SecondLook):
    @property
    def models(self) -> dict[str, str]:
        return {}

    def _of_words(self, texts: Sequence[Suspects], victim: "TextVictim") -> list[Finding]:
        texts = [replace(one, usual_count=SUSPECTS, margin_weight=MARGIN_WEIGHT) for one in texts]
        gate, mask = self.state["gate"].item(), victim.tokenizer.mask_token or ""
        forms = [form for one in texts if one.doubt >= gate for form in _forms(one, mask)]
        outputs, done, findings = self._runner(victim)(forms), 0, []
        for one in texts:
            seen, again = one.glance, outputs[done : (done := done + FORMS * (one.doubt >= gate))]
            margins = -again.loss(seen.answer) if again else np.full(FORMS, seen.margin)
            families = self.state["evidence"] @ [*_evidence(one, margins), 1]
            weights = self.state["repairs"][families.argmax()]
            repaired = int(mean_of(again, weights).predictions[0]) if again else None
            score = np.logaddexp.reduce(families).item()
            findings.append(
                Finding(score, seen.outputs, "words", one.spans, repaired, seen.is_truncated)
            )
        return findings

    def _checks(self, victim: "TextVictim") -> dict[str, Check]:
        return {
            "disguise": partial(undisguised, undo=_letters),
            "filler": partial(_far_end, victim),
        }


def _forms(suspects: Suspects, mask: str) -> list[str]:
    """With all suspects masked, with the likeliest third put back, and with all put back."""
    words, (start, end) = suspects.words, suspects.glance.read
    masks = [Edit(word.start, word.end, mask) for word in words]
    others = [_put_back(word) or masked for word, masked in zip(words, masks, strict=True)]
    groups = masks, others[: -(-len(others) // 3)], others
    return [apply_edits(suspects.glance.text[:end], edits)[start:] for edits in groups]


def _put_back(word: Word) -> Edit | None:
    synonym = commonest_synonym(spelling(word))
    return next(corrections(word), substitute(word, synonym) if synonym else None)


def _evidence(suspects: Suspects, margins: np.ndarray) -> list[float]:
    margin, odds = suspects.glance.margin, np.r_[suspects.odds[suspects.ranks], NO_WORDS]
    chances = np.exp(-np.logaddexp(0, -odds))
    shares = np.array([chances[0], chances[: max(1, len(odds) - 1)].mean()])
    turned = np.log(shares) - np.logaddexp(0, margins[1:] / 2)
    drops = shares * (margin - margins[1:]).clip(0)
    return [margin, suspects.oddness, margins[0], turned.max(), drops.sum()]


def _letters(text: str) -> tuple[list[str], Spans]:
    edits = undisguise(text)
    return [apply_edits(text, edits)] * bool(edits), [(edit.start, edit.end) for edit in edits]


def _far_end(victim: "TextVictim", glance: Glance) -> Reading:
    """What lies past the limit, less any filler: all that fits, and its last sentence or so."""
    (start, end), text = glance.read, glance.text
    cuts_left = victim.tokenizer.truncation_side == "left"
    rest = text[:start] if cuts_left else text[end:]
    if not rest.strip():
        return Reading([])
    seen = list(runs(words_and_signs(text[start:end])))
    is_filler = len(known := set(seen)) < REPETITIVE * len(seen) or len(glance.words) < FEWEST_WORDS
    new = " ".join((_trimmed(rest, known) if is_filler else rest).split())
    if len(all_words(new)) < (1 if is_filler else FEWEST_WORDS):
        return Reading([])
    sizes = int(CHARACTERS_A_TOKEN * victim.max_tokens), LAST_CHARACTERS
    forms = [new[:size] if cuts_left else new[-size:] for size in sizes]
    return Reading(forms, bonus=REPETITION_STRENGTH * is_filler, as_one=True)


def _trimmed(text: str, known: set[tuple[str, ...]]) -> str:
    pieces = words_and_signs(text)
    if len(pieces) < RUN:
        return "" if {one.text for one in pieces} <= {one for run in known for one in run} else text
    if not (new := [at for at, run in enumerate(runs(pieces)) if run not in known]):
        return ""
    start = pieces[new[0] + 1].start if new[0] else 0
    return text[start : pieces[new[-1] + 1].end if new[-1] + RUN < len(pieces) else None]
