"""The whole words that a victim has a token for, and which of them it embeds near one another."""

from functools import cache, lru_cache
from typing import TYPE_CHECKING

from torch.nn.functional import normalize

if TYPE_CHECKING:
    from residue.victims.text.victim import TextVictim


class Vocabulary:
    def __init__(self, victim: "TextVictim") -> None:
        self.tokenizer = tokenizer = victim.tokenizer
        self.table = victim.model.get_input_embeddings().weight
        numbers = [[number] for number in range(len(tokenizer))]
        spelled = tokenizer.batch_decode(numbers, skip_special_tokens=True)
        words = sorted({word for word in map(str.strip, spelled) if _is_plain(word)})
        pieces = self._pieces(words)
        # The end of a longer word takes several tokens when it stands alone.
        self.words = [word for word, own in zip(words, pieces, strict=True) if len(own) == 1]
        self.vectors = normalize(self.table[[own[0] for own in pieces if len(own) == 1]])
        self.nearest = cache(self._nearest)

    def _nearest(self, word: str, count: int) -> list[str]:
        """By cosine, without the word itself. A word of several pieces counts as their mean."""
        word = word.lower()
        vector = self.table[self._pieces([word])[0]].mean(0)
        rows = (self.vectors @ vector).topk(min(count + 1, len(self.words))).indices.tolist()
        return [self.words[row] for row in rows if self.words[row] != word][:count]

    def _pieces(self, words: list[str]) -> list[list[int]]:
        return self.tokenizer([f" {word}" for word in words], add_special_tokens=False).input_ids


@lru_cache(1)
def vocabulary_of(victim: "TextVictim") -> Vocabulary:
    return Vocabulary(victim)


def _is_plain(word: str) -> bool:
    return len(word) > 2 and word.isalpha() and word.islower()
