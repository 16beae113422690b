"""Search in int8 where that is quicker, but only with a model that int8 does not distort."""

from collections.abc import Sequence

import numpy as np

from residue.core.devices import has_vnni
from residue.victims.text import TextVictim

PROBE_TEXTS = 8
SHORT_TOKENS = 64  # On long texts int8 gains no time, and its searches fail more often.
TOLERANCE = 0.1  # The mean error in a logit, as a share of its mean distance from its row's mean.


def quickest(victim: TextVictim, texts: Sequence[str]) -> TextVictim:
    """A few huge activations can ruin a model in int8, and a blind search would flatter it."""
    if not (texts and victim.anatomy and victim.device.type == "cpu" and has_vnni()):
        return victim
    probe = texts[:: max(1, len(texts) // PROBE_TEXTS)][:PROBE_TEXTS]
    if victim.count_tokens(probe).mean() > SHORT_TOKENS:
        return victim
    quick = TextVictim(victim.model, victim.tokenizer, "cpu", "int8")
    exact = victim.outputs(probe).logits
    error = np.abs(quick.search(probe).logits - exact).mean()
    spread = np.abs(exact - exact.mean(1, keepdims=True)).mean()
    return quick if error <= TOLERANCE * spread else victim
