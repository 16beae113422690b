"""Whether an attack's successes still read like their originals."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from residue.detectors.features import Pairs
from residue.stats.bootstrap import Bootstrap, ratio
from residue.study.evaluation.estimates import Estimate
from residue.study.evaluation.protocols import NO_SUCCESS
from residue.text.edits import Edit, edited_spans

if TYPE_CHECKING:
    from residue.text.grammar import Grammar

METRICS = (
    *("similarity", "perplexity_ratio"),
    *("share_same_part", "share_same_inflection", "share_stop_words"),
)


@dataclass(frozen=True)
class Readers:
    embed: Callable[[Sequence[str]], np.ndarray]  # To vectors of length 1.
    surprisal: Callable[[Sequence[str]], np.ndarray]  # The logarithm of the perplexity.
    grammar: "Grammar"


def validity(pairs: Pairs, readers: Readers, boot: Bootstrap) -> Iterator[Estimate]:
    """`pairs` are successful, and have their edits."""
    if not len(pairs):
        yield from (Estimate(metric, n=0, note=NO_SUCCESS) for metric in METRICS)
        return
    before, after, ids = pairs.originals.texts, pairs.attacked.texts, pairs.originals.ids
    edits = [[Edit(**edit) for edit in own] for own in pairs.attacked.rows.edits]
    cosines = (readers.embed(before) * readers.embed(after)).sum(1)
    rise = readers.surprisal(after) - readers.surprisal(before)
    yield Estimate("similarity", boot.mean(cosines, ids), len(ids))
    yield Estimate("perplexity_ratio", np.exp(boot.mean(rise, ids)), len(ids))

    counts = [swap_counts(readers.grammar, *one) for one in zip(before, after, edits, strict=True)]
    swaps, *kinds = boot.mean(np.array(counts), ids).T
    for metric, kind in zip(METRICS[2:], kinds, strict=True):
        if swaps[0]:
            yield Estimate(metric, ratio(kind, swaps), len(ids))
        else:
            yield Estimate(metric, note="n/a: this attack replaces no word")


def swap_counts(grammar: "Grammar", before: str, after: str, edits: Sequence[Edit]) -> list[int]:
    """The replaced words, then how many keep their part of speech, how many keep their whole tag,
    and how many were stop words. Each text is tagged whole."""
    old, new = grammar.tagged(before), grammar.tagged(after)
    counts = np.zeros(4, int)
    ordered = sorted(edits, key=lambda edit: (edit.start, edit.end))
    for edit, (start, _) in zip(ordered, edited_spans(edits), strict=True):
        if edit.start < edit.end and edit.new and edit.start in old:
            was, now = old[edit.start], new.get(start, "")
            same_part = bool(now) and grammar.universal(was) == grammar.universal(now)
            is_stop_word = before[edit.start : edit.end].lower() in grammar.stop_words
            counts += [1, same_part, was == now, is_stop_word]
    return counts.tolist()
