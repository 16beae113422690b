"""Find the real text among filler, which drowns it or pushes it past the victim's limit.

Length alone is no sign of filler. Filler repeats itself, or is unlike the texts that the detector
was fitted on while some sentence in it is like them.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from heapq import nlargest
from itertools import groupby

import regex

from residue.detectors.second_look.familiarity import Familiarity
from residue.detectors.second_look.first_pass import Glance
from residue.text.words import Word, all_words, words_and_signs

RUN = 3  # So many words and signs in a row count as a repeat.
REPETITIVE = 0.5  # A part is filler if fewer of its runs than this share are distinct.
FEWEST_WORDS = 8  # A victim that reaches its limit with fewer has read only filler.
FEWEST_RUNS = 24  # Fewer are emphasis.
MOST_SENTENCES = 30  # The most familiar. Each costs a pass through the victim.
CLEAR_LEAD = 1  # In familiarity. Chance gives many sentences of a long text a smaller one.
# A sentence, or 40 words of one that goes on.
_SENTENCE = regex.compile(r"(?:\S++(?<![.!?])\h++){0,39}\S++")


def among_repeats(glance: Glance, familiarity: Familiarity) -> list[str]:
    """Each sentence that is left without the repeats, if what the victim read is mostly those."""
    read = Counter(runs(words_and_signs(glance.text[slice(*glance.read)])))
    is_long = glance.is_truncated or read.total() >= FEWEST_RUNS
    repeats = is_long and len(read) < REPETITIVE * read.total()
    # Some tokenizers spend a token on each space or new line, so those can be filler too.
    if not (repeats or (glance.is_truncated and len(glance.words) < FEWEST_WORDS)):
        return []
    often = max(2, max(read.values(), default=0) // 4)
    pieces = words_and_signs(glance.text)
    starts = [at for at, run in enumerate(runs(pieces)) if read[run] >= often]
    covered, forms = {at + step for at in starts for step in range(RUN)}, list[str]()
    # The real text may start or end as the filler does, so it is also read with a word to spare.
    for repeated in (covered, {at + 1 for at in starts} | covered & {0, len(pieces) - 1}):
        groups = groupby(range(len(pieces)), repeated.__contains__)
        kept = (list(places) for is_repeated, places in groups if not is_repeated)
        parts = (glance.text[pieces[own[0]].start : pieces[own[-1]].end] for own in kept)
        sentences = [one for part in parts for one in _sentences(part) if all_words(one)]
        forms += [" ".join(sentences), *nlargest(MOST_SENTENCES, sentences, familiarity)]
    return list(filter(None, dict.fromkeys(forms)))


def among_strangers(glance: Glance, familiarity: Familiarity) -> list[str]:
    """The most familiar sentence of a text that is cut short and unfamiliar, and its far end.

    An honest text on another subject has sentences that disagree with it, so few are tried.
    """
    if not glance.is_truncated or familiarity(glance.text) >= familiarity.bar:
        return []
    sentences = _sentences(glance.text)
    leads = familiarity.leads(sentences)
    far_end = sentences[0 if glance.text[: glance.read[0]].strip() else -1]
    tried = (max(sentences, key=leads.__getitem__), CLEAR_LEAD), (far_end, 0)
    return list(dict.fromkeys(one for one, least in tried if leads[one] > least))


def runs(pieces: Sequence[Word]) -> Iterator[tuple[str, ...]]:
    texts = [one.text for one in pieces]
    return zip(*(texts[at:] for at in range(RUN)), strict=False)


def _sentences(text: str) -> list[str]:
    return [" ".join(one.split()) for one in _SENTENCE.findall(text)]
