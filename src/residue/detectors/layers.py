"""Whether a victim shows what a detector of tokens reads."""

from typing import TYPE_CHECKING

from residue.core.errors import ResidueError

if TYPE_CHECKING:
    from residue.victims.text.victim import TextVictim, TokenStates


def count_layers(victim: "TextVictim") -> int:
    """The number of the last one. 0 would be the embeddings."""
    shapes: list[tuple[int, ...]] = []

    def note(batch: "TokenStates") -> None:
        shapes.extend(tuple(layer.shape[:-1]) for layer in batch.layers)
        shapes.append((1, len(batch.spans[0])))

    victim.map_tokens(["a short text to try"], note)
    if len(shapes) < 3 or len(set(shapes)) > 1:
        kind = victim.model.config.model_type
        raise ResidueError(
            f"a {kind} model does not show each token's state at each layer, which the "
            "detector reads: give an encoder such as BERT, or a decoder such as GPT-2"
        )
    return len(shapes) - 2  # Less the embeddings, and the expected shape.
