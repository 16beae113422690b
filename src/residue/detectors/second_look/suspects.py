"""The second look: mask a text's suspect words, or put others back, and see the answer move."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from residue.detectors.second_look.first_pass import Glance, commonest_synonym, spelling
from residue.text.edits import Edit, apply_edits, substitute
from residue.text.restoring import corrections
from residue.text.words import Word
from residue.victims.outputs import Outputs

FORMS = 3  # Each costs a pass through the victim.
USUAL_SUSPECTS, WORDS_A_SUSPECT = 3, 7
NO_WORDS = -10.0  # The oddness of a text that has none.
DOUBT_WEIGHT = 0.7  # In the first pass, a logit less of margin counts as so much more oddness.


@dataclass(frozen=True)
class Look:
    """What is known of one text's words."""

    glance: Glance
    odds: np.ndarray  # For each word, the log-odds that an attacker put it there.
    usual_words: int  # Few of the texts that the detector was fitted on have more.

    @property
    def oddness(self) -> float:
        """A soft maximum over the words. An unusual length adds nothing to it."""
        excess = np.log(max(1, len(self.odds) / self.usual_words))
        return float(np.logaddexp.reduce(self.odds, initial=NO_WORDS) - excess)

    @property
    def doubt(self) -> float:
        """The first pass's score, which decides whether there is a second."""
        return self.oddness - DOUBT_WEIGHT * self.glance.margin

    @property
    def ranks(self) -> np.ndarray:
        """Of the suspects, the likeliest first: a few, or more if a long text has many."""
        count = len(self.odds)
        fewest = min(USUAL_SUSPECTS, max(1, count // 2))
        wanted = np.clip((self.odds > 0).sum(), fewest, max(fewest, count // WORDS_A_SUSPECT))
        return np.argsort(-self.odds, kind="stable")[:wanted]

    @property
    def suspects(self) -> list[Word]:
        return [self.glance.words[at] for at in self.ranks]

    def forms(self, mask: str) -> list[str]:
        """With all suspects masked, with the likeliest third put back, and with all put back."""
        suspects, (start, end) = self.suspects, self.glance.read
        masks = [Edit(word.start, word.end, mask) for word in suspects]
        others = [_put_back(word) or masked for word, masked in zip(suspects, masks, strict=True)]
        text = self.glance.text[:end]
        groups = masks, others[: -(-len(others) // 3)], others
        return [apply_edits(text, edits)[start:] for edits in groups]

    def evidence(self, margins: np.ndarray | None) -> list[float]:
        """What the score weighs. `margins` are the answer's in each form, if there was a look."""
        margin, odds = self.glance.margin, np.r_[self.odds[self.ranks], NO_WORDS]
        masked, *restored = [margin] * FORMS if margins is None else margins
        chances = np.exp(_log_chance(odds))
        shares = np.array([chances[0], chances[: max(1, len(odds) - 1)].mean()])
        turned = np.log(shares) + _log_chance(-np.array(restored) / 2)
        drops = shares * (margin - np.array(restored)).clip(0)
        return [margin, self.oddness, masked, turned.max(), drops.sum()]


def look_again(
    looks: Sequence[Look], mask: str, run: Callable[[list[str]], Outputs]
) -> list[Outputs]:
    """For each, the victim's outputs on its forms."""
    forms = [look.forms(mask) for look in looks]
    rows = {form: row for row, form in enumerate(dict.fromkeys(f for own in forms for f in own))}
    outputs = run(list(rows))
    return [outputs[np.array([rows[form] for form in own])] for own in forms]


def _put_back(word: Word) -> Edit | None:
    """A guess at what stood there: the right spelling, or else the commonest synonym."""
    synonym = commonest_synonym(spelling(word))
    return next(corrections(word), substitute(word, synonym) if synonym else None)


def _log_chance(odds: np.ndarray) -> np.ndarray:
    return -np.logaddexp(0, -odds)
