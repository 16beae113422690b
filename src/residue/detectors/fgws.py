"""Frequency-guided word substitutions (Mozes et al., 2021): undo rare words, and see what moves."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from functools import partial
from itertools import groupby
from typing import Annotated

import numpy as np
from pydantic import Field, NonNegativeInt

from residue.core.progress import Progress
from residue.detectors.instruments import Instruments
from residue.detectors.tuned import TunedDetector
from residue.text.edits import apply_edits, substitute
from residue.text.words import all_words, count_words


class FGWS(TunedDetector):
    needs = ("text",)

    percentiles: list[Annotated[float, Field(ge=0, le=100)]] = Field(
        list(range(0, 101, 10)), min_length=1
    )
    neighbours: list[NonNegativeInt] = Field([0, 8], min_length=1)

    @property
    def columns(self) -> range:
        """Each percentile with the first number of neighbours, then with the next, and so on."""
        return range(len(self.neighbours) * len(self.percentiles))

    def measure_at(
        self, texts: Sequence[str], instruments: Instruments, columns: Sequence[int]
    ) -> np.ndarray:
        """The drop in the prediction, or else 0."""
        from scipy.special import softmax

        counts = instruments.word_counts
        # A percentile of the log-frequencies, as a count. Rounding keeps whole counts whole.
        limits = np.exp(np.percentile(np.log([*counts.values()] or [1]), self.percentiles)).round(6)
        size, rows = len(limits), dict[str, int]()  # Each distinct form is run once.
        settings = [
            (partial(_offers, instruments, self.neighbours[at]), limits[[c % size for c in own]])
            for at, own in groupby(columns, lambda column: column // size)
        ]
        forms_of = []
        for text in texts:
            # No word of a training text is unseen, as a test text's may be. So that tuning meets
            # the same false alarms as scoring, a text's own source does not count.
            own = count_words([instruments.sources.get(text, "")])
            counts.subtract(own)
            forms = [
                form
                for offers, some in settings
                for form in replace_rare_words(text, some, counts, offers)
            ]
            counts.update(own)
            forms_of.append([rows.setdefault(form, len(rows)) for form in (text, *forms)])
        places = np.array(forms_of)  # [texts, 1 + settings]. Column 0 is the text itself.
        outputs = instruments.victim.search(
            list(rows), progress=Progress("texts with words undone", len(rows))
        )
        logits = outputs.logits.astype(np.float64)
        if outputs.is_regression:
            values = logits[places, 0]
        else:
            values = softmax(logits, axis=1)[places, outputs.predictions[places[:, :1]]]
        return (values[:, :1] - values[:, 1:]).clip(0)


def _offers(instruments: Instruments, neighbours: int, word: str) -> list[str]:
    """WordNet's synonyms, and the nearest words in the victim's embeddings, in place of GloVe's."""
    from residue.victims.text.vocabulary import vocabulary_of

    has_near = neighbours and word.isalpha()
    near = vocabulary_of(instruments.victim).nearest(word.lower(), neighbours) if has_near else []
    return [*instruments.wordnet.synonyms(word), *near]


def replace_rare_words(
    text: str,
    limits: Collection[float],
    counts: Counter[str],
    synonyms: Callable[[str], Sequence[str]],
) -> list[str]:
    """For each limit, the text with every rarer word as its commonest synonym, if commoner."""
    edits, highest = [], max(limits)
    for word in all_words(text):
        if (count := counts[word.text.lower()]) >= highest:
            continue
        best = max(synonyms(word.text), key=counts.__getitem__, default="")
        if counts[best] > count:
            edits.append((count, substitute(word, best)))
    return [apply_edits(text, [edit for count, edit in edits if count < limit]) for limit in limits]
