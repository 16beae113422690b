"""The second look: put back the words that most likely stood there, and see the answer move."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from residue.detectors.second_look.guessing import GAIN_WEIGHT, Guess, guesses
from residue.detectors.second_look.suspects import Suspects
from residue.text.edits import Edit, apply_edits
from residue.victims.outputs import Outputs
from residue.victims.text.language import LanguageModel

SINGLES = 4  # The most guesses that are tried alone.
FLOORS = (0, -2)  # For each, all words that gain more are put back together.
VICTIM_PASSES, LANGUAGE_PASSES = 5.5, 1.5  # What a look at a sentence usually takes.
NO_GAIN, NO_DROP = -12.0, 0.02
UNDOUBTED = -6  # The highest score of a text that gets no second look.
REPAIR_PROMISE = 0  # A guess with less does not overrule the victim.


@dataclass(frozen=True)
class Look:
    suspects: Suspects
    singles: list[Guess]
    # The victim's: with all suspects masked, then for each of `FLOORS`, and for each single.
    outputs: Outputs

    @property
    def evidence(self) -> list[float]:
        """What the score weighs."""
        suspects, margin = self.suspects, self.suspects.glance.margin
        together, alone = np.split(-self.outputs.loss(suspects.glance.answer), [1 + len(FLOORS)])
        gains = np.array([one.gain for one in self.singles])
        promises = np.array([one.promise for one in self.singles])
        turns, drops = -np.logaddexp(0, alone), np.log((margin - alone).clip(NO_DROP))
        kinds = (
            *(gains, gains + turns, GAIN_WEIGHT * gains + drops),
            *(promises, promises + turns, promises + drops),
        )
        best = (np.logaddexp.reduce(one, initial=NO_GAIN) for one in kinds)
        length = np.log1p(min(len(suspects.odds), suspects.usual_words))
        return [margin, suspects.oddness, length, *together, *best]

    def repair(self, is_appended: bool) -> int:
        """The first other answer. An appended word has no original, so it is masked."""
        masked, *answers = self.outputs.predictions.tolist()
        alone = zip(self.singles, answers[len(FLOORS) :], strict=True)
        likely = [answer for one, answer in alone if one.promise > REPAIR_PROMISE]
        own, tried = self.suspects.glance.answer, [*answers[: len(FLOORS)], *likely]
        return next((one for one in [masked] * is_appended + tried if one != own), own)


def weighed(weights: np.ndarray, evidence: Sequence[float]) -> tuple[float, int]:
    """The score, and the likeliest family. `weights` has a row for each, ending with its bias."""
    families = weights @ [*evidence, 1]
    return np.logaddexp.reduce(families, initial=UNDOUBTED).item(), int(families.argmax())


def look_again(
    doubted: Sequence[Suspects],
    mask: str,
    run: Callable[[list[str]], Outputs],
    language: LanguageModel | None,
) -> list[Look]:
    """`mask` is the victim's."""
    guessed = guesses(doubted, language)
    forms = [_forms(one, own, mask) for one, own in zip(doubted, guessed, strict=True)]
    rows = {form: row for row, form in enumerate(dict.fromkeys(f for own in forms for f in own))}
    outputs = run(list(rows))
    return [
        Look(one, tried[:SINGLES], outputs[np.array([rows[form] for form in own])])
        for one, tried, own in zip(doubted, guessed, forms, strict=True)
    ]


def _forms(suspects: Suspects, guessed: Sequence[Guess], mask: str) -> list[str]:
    best = {one.edit.start: one for one in reversed(guessed)}.values()
    groups = [
        [Edit(word.start, word.end, mask) for word in suspects.words],
        *([one.edit for one in best if one.gain > floor] for floor in FLOORS),
        *([one.edit] for one in guessed[:SINGLES]),
    ]
    start, end = suspects.glance.read
    return [apply_edits(suspects.glance.text[:end], edits)[start:] for edits in groups]
