"""Search at a reduced precision where that is quicker, but only if the model can bear it."""

from collections.abc import Iterator, Sequence

import numpy as np

from residue.core.devices import has_bfloat16, has_vnni
from residue.core.errors import ResidueError
from residue.victims.text import TextVictim

PROBE_TEXTS = 8
SHORT_TOKENS = 64  # On longer texts, int8 is no quicker than bfloat16.
TOLERANCE = 0.1  # The mean error in a logit, as a share of its mean distance from its row's mean.


def quickest(victim: TextVictim, texts: Sequence[str]) -> TextVictim:
    """A few huge activations can ruin a model in int8, and a blind search would flatter it."""
    probe = texts[:: max(1, len(texts) // PROBE_TEXTS)][:PROBE_TEXTS]
    if not probe:
        return victim
    exact = victim.outputs(probe).logits
    for precision in _by_speed(victim, probe):
        if _is_faithful(quick := _at(precision, victim), probe, exact):
            return quick
    return _at("float32", victim)


def _by_speed(victim: TextVictim, probe: Sequence[str]) -> Iterator[str]:
    """The order is known from the instructions. A stopwatch would give other results each run."""
    halves = has_bfloat16(victim.device)
    is_short = victim.count_tokens(probe).mean() <= SHORT_TOKENS
    if victim.has_int8 and (not halves or (has_vnni() and is_short)):
        yield "int8"
    if halves:
        yield "bfloat16"


def _at(precision: str, victim: TextVictim) -> TextVictim:
    return type(victim)(victim.model, victim.tokenizer, str(victim.device), precision)


def _is_faithful(victim: TextVictim, probe: Sequence[str], exact: np.ndarray) -> bool:
    try:
        error = np.abs(victim.search(probe).logits - exact).mean()
    except ResidueError:  # Some families have operations that bfloat16 lacks.
        return False
    # A regression's scores differ between texts, and a classifier's logits within one.
    middle = exact.mean(int(exact.shape[1] > 1), keepdims=True)
    return error <= TOLERANCE * np.abs(exact - middle).mean()
