"""BAE's candidates, from a masked language model that reads no padding."""

from collections.abc import Iterable
from typing import Any

from textattack.search_methods import GreedyWordSwapWIR
from textattack.shared import AttackedText
from textattack.shared.utils import has_letter, words_from_text
from textattack.transformations import CompositeTransformation, WordInsertion, WordSwapMaskedLM

from residue.victims.loading.pretrained import token_limit


class MaskedSwap(WordSwapMaskedLM):
    """Pads to the text, and not to the model's limit."""

    def __init__(self, model: Any, tokenizer: Any, **options: Any) -> None:
        limit = token_limit(model, tokenizer)
        super().__init__(
            masked_language_model=model, tokenizer=tokenizer, max_length=limit, **options
        )
        # A softmax in bfloat16 would round most of the top 50 to a few values.
        model.get_output_embeddings().register_forward_hook(lambda _, __, logits: logits.float())

    def words_for(self, text: AttackedText, index: int) -> list[str]:
        """What the model would put in place of one word, likeliest first."""
        return self._bae_replacement_words(text, [index])[0]

    def _encode_text(self, texts: list[str]) -> Any:
        options = {"padding": True, "truncation": True, "max_length": self.max_length}
        tokens = self._lm_tokenizer(texts, return_tensors="pt", **options)
        return tokens.to(self._language_model.device)


class MaskedInsertion(WordInsertion):
    """Inserts on either side of a word. TextAttack's own inserts only on the left."""

    def __init__(self, swap: MaskedSwap) -> None:
        self.swap = swap

    def _get_transformations(self, text: AttackedText, indices: Iterable[int]) -> list[Any]:
        sides = (text.insert_text_before_word_index, text.insert_text_after_word_index)
        found = []
        for index in sorted(indices):
            for offset, insert in enumerate(sides):
                names = self.swap.words_for(insert(index, "blank"), index + offset)
                words = (name.strip("\u0120") for name in names)  # RoBERTa's sign for a space.
                found += [insert(index, word) for word in words if _is_english_word(word)]
        return found


class SwapOrInsert(CompositeTransformation):
    def __init__(self, swap: MaskedSwap) -> None:
        super().__init__([swap, MaskedInsertion(swap)])

    def __call__(self, text: AttackedText, **options: Any) -> Any:
        if options.get("return_indices"):
            return self.transformations[0](text, **options)  # Visit the words that BAE-R would.
        # The search names words by their places in the original, which insertions move.
        return super().__call__(text, **options, shifted_idxs=True)


class InsertingSearch(GreedyWordSwapWIR):
    def check_transformation_compatibility(self, transformation: Any) -> bool:
        return isinstance(transformation, SwapOrInsert)


def _is_english_word(word: str) -> bool:
    """Not punctuation, a number or a special token such as `[SEP]`."""
    return has_letter(word) and words_from_text(word) == [word]
