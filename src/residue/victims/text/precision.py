"""Search at a reduced precision where that is quicker, but only if the model can bear it."""

from collections.abc import Iterator, Sequence

import numpy as np

from residue.core.devices import has_bfloat16, has_vnni
from residue.core.errors import ResidueError
from residue.victims.text.victim import TextVictim

PROBE_TEXTS = 8
SHORT_TOKENS = 64  # On longer texts, int8 is no quicker than bfloat16.
TOLERANCE = 0.1  # The mean error in a logit, as a share of its mean distance from its row's mean.


def quickest(victim: TextVictim, texts: Sequence[str]) -> TextVictim:
    """A few huge activations can ruin a model in int8, and a blind search would flatter it."""
    if not (probe := _probe(texts)):
        return victim
    precisions = (one for one in _by_speed(victim, probe) if bears(victim, one, probe))
    return victim.at_precision(next(precisions, "float32"))


def bears(victim: TextVictim, precision: str, texts: Sequence[str]) -> bool:
    """Whether this machine has that precision for it, and its logits on a few texts stay near."""
    if precision == "int8" and not victim.has_int8:
        return False
    probe = _probe(texts)
    return _is_faithful(victim.at_precision(precision), probe, victim.outputs(probe).logits)


def _probe(texts: Sequence[str]) -> Sequence[str]:
    return texts[:: max(1, len(texts) // PROBE_TEXTS)][:PROBE_TEXTS]


def _by_speed(victim: TextVictim, probe: Sequence[str]) -> Iterator[str]:
    """The order is known from the instructions. A stopwatch would give other results each run."""
    halves = has_bfloat16(victim.device)
    is_short = victim.count_tokens(probe).mean() <= SHORT_TOKENS
    if victim.has_int8 and (not halves or (has_vnni() and is_short)):
        yield "int8"
    if halves:
        yield "bfloat16"


def _is_faithful(victim: TextVictim, probe: Sequence[str], exact: np.ndarray) -> bool:
    try:
        error = np.abs(victim.search(probe).logits - exact).mean()
    except ResidueError:  # Some families have operations that bfloat16 lacks.
        return False
    # A regression's scores differ between texts, a classifier's logits within one, and a label's
    # from zero.
    middle = 0 if victim.multi_label else exact.mean(int(exact.shape[1] > 1), keepdims=True)
    return bool(error <= TOLERANCE * np.abs(exact - middle).mean())
