"""A digest of all that decides a model's hidden states, wherever and however it was saved."""

import hashlib
import json
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from residue.victims.text import TextVictim

# Shows how a tokenizer treats capitals, accents and unknown characters. Saved guards depend on it.
PROBE = "A Café's UNREMARKABLE 2nd soufflé,  served\tin 東京!"


def identify(victim: "TextVictim") -> str:
    """The weights count without their names, which transformers changes now and then."""
    weights = sorted(
        hashlib.sha256(weight.detach().cpu().contiguous().numpy().data).hexdigest()
        for weight in victim.model.parameters()
    )
    tokenizer = victim.tokenizer
    reading = sorted(tokenizer.get_vocab().items()), tokenizer(PROBE).input_ids, victim.max_tokens
    return hashlib.sha256(json.dumps([weights, reading]).encode()).hexdigest()
