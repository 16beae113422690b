"""Tell one model from another, wherever and however it was saved."""

import hashlib
import json
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from torch import Tensor

    from residue.victims.text.language import LanguageModel
    from residue.victims.text.victim import TextVictim

# Shows how a tokenizer treats capitals, accents and unknown characters. Saved guards depend on it.
PROBE = "A Café's UNREMARKABLE 2nd soufflé,  served\tin 東京!"
ROUNDING = 0.01  # Far more than a logit differs from one machine to another.
HASHING_THREADS = 4  # More would only wait for the table of embeddings, which is a third of it all.


def identify(victim: "TextVictim | LanguageModel") -> str:
    """The weights count without their names, which transformers changes now and then."""
    with ThreadPoolExecutor(HASHING_THREADS) as pool:
        weights = sorted(pool.map(_hashed, victim.model.parameters()))
    tokenizer = victim.tokenizer
    reading = [sorted(tokenizer.get_vocab().items()), tokenizer(PROBE).input_ids]
    reading += [victim.max_tokens, tokenizer.truncation_side]
    return hashlib.sha256(json.dumps([weights, reading]).encode()).hexdigest()


def _hashed(weight: "Tensor") -> str:
    return hashlib.sha256(weight.detach().cpu().contiguous().numpy().data).hexdigest()


def probe_logits(victim: "TextVictim") -> list[float]:
    """They show a change to the config, such as another activation, which leaves the weights."""
    return victim.outputs([PROBE]).logits[0].tolist()


def is_same(victim: "TextVictim", digest: str, logits: list[float]) -> bool:
    return identify(victim) == digest and np.allclose(probe_logits(victim), logits, atol=ROUNDING)
