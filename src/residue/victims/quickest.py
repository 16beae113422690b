"""Search at a reduced precision where that is quicker, but only if the model can bear it."""

from collections.abc import Sequence

import numpy as np

from residue.core.devices import has_vnni
from residue.core.errors import ResidueError
from residue.victims.text import TextVictim

PROBE_TEXTS = 8
SHORT_TOKENS = 64  # On long texts int8 gains no time, and its searches fail more often.
TOLERANCE = 0.1  # The mean error in a logit, as a share of its mean distance from its row's mean.


def quickest(victim: TextVictim, texts: Sequence[str]) -> TextVictim:
    """A few huge activations can ruin a model in int8, and a blind search would flatter it."""
    probe = texts[:: max(1, len(texts) // PROBE_TEXTS)][:PROBE_TEXTS]
    if not probe:
        return victim
    if not victim.anatomy:  # Some families have operations that bfloat16 lacks.
        if victim.search_precision == "float32" or _is_faithful(victim, probe):
            return victim
        return TextVictim(victim.model, victim.tokenizer, str(victim.device), "float32")
    has_int8 = victim.device.type == "cpu" and has_vnni()
    if not has_int8 or victim.count_tokens(probe).mean() > SHORT_TOKENS:
        return victim
    quick = TextVictim(victim.model, victim.tokenizer, "cpu", "int8")
    return quick if _is_faithful(quick, probe) else victim


def _is_faithful(victim: TextVictim, probe: Sequence[str]) -> bool:
    exact = victim.outputs(probe).logits
    try:
        error = np.abs(victim.search(probe).logits - exact).mean()
    except ResidueError:
        return False
    return error <= TOLERANCE * np.abs(exact - exact.mean(1, keepdims=True)).mean()
