"""Whether one word in place of another would turn a text's meaning round.

No one source is enough. WordNet does not oppose "great" to "terrible", and a list of sentiments
does not oppose "rise" to "fall". A search takes the candidate that hurts most, and so finds any gap
in those sources. Hence two words count as opposed even if only one of them has a sentiment.
"""

from collections.abc import Iterable
from functools import cache, lru_cache
from importlib import resources
from statistics import fmean

from residue.text.wordnet import PARTS, Sense, WordNet

# The symbols of WordNet's links.
ANTONYM, SIMILAR, SEE_ALSO, DERIVED, PERTAINS, KIND_OF = "!", "&", "^", "+", "\\", "@"

NEGATIONS = {
    *("no", "not", "never", "none", "nothing", "nobody", "nowhere", "neither", "nor", "cannot"),
    *("without", "hardly", "barely", "scarcely", "rarely", "seldom", "little", "few", "fewer"),
    *("less", "least", "lack", "lacks", "lacked", "lacking"),
}
NEUTRAL = 0.2  # Ratings nearer to 0 than this show no sentiment.
NEGATING_PREFIXES = ("un", "in", "im", "il", "ir", "dis", "mis", "non", "anti", "de", "a")
DIRECTING_PREFIXES = ("up", "down", "in", "out", "over", "under", "pre", "post", "pro", "anti")


class Opposites:
    """It takes words in lower case, and errs towards calling two words opposed."""

    def __init__(self, wordnet: WordNet) -> None:
        self.wordnet = wordnet
        self._poles = cache(self._find_poles)
        self._sentiment = cache(self._find_sentiment)

    def opposed(self, word: str, other: str) -> bool:
        (own, against), (others, against_other) = self._poles(word), self._poles(other)
        return (
            (word in NEGATIONS) != (other in NEGATIONS)
            or not against.isdisjoint(others)
            or not against_other.isdisjoint(own)
            or not self._negated_stems(word).isdisjoint(self._forms(other))
            or not self._negated_stems(other).isdisjoint(self._forms(word))
            or not _directed_stems(word).isdisjoint(_directed_stems(other))
            or self._sentiment(word) != self._sentiment(other)
        )

    def _forms(self, word: str) -> set[str]:
        return {word, *(form for part in PARTS for form in self.wordnet.base_forms(word, part))}

    def _negated_stems(self, word: str) -> set[str]:
        """What the word would deny, as "unhappy" denies "happy" and "useless" denies "useful"."""
        stems = {word.removeprefix(prefix) for prefix in NEGATING_PREFIXES}
        stem, _, rest = word.rpartition("less")
        stems |= {stem, f"{stem}ful{rest}"} if stem else set()
        return {form for stem in stems - {word} for form in self._forms(stem)}

    def _find_poles(self, word: str) -> tuple[set[Sense], set[Sense]]:
        """The senses on the word's side, and their antonyms. To surge is a way to rise."""
        own = self._side(word) | self._linked(self.wordnet.senses(word), KIND_OF)
        against = self._linked(own, ANTONYM)
        against |= self._linked(against, SEE_ALSO)
        # WordNet splits senses finely, so an antonym counts in each of its senses.
        names = {name for sense in against for name in sense.names}
        return own, {sense for name in names for sense in self.wordnet.senses(name)}

    def _side(self, word: str) -> set[Sense]:
        """Only the head of a cluster of similar adjectives has an antonym, so take the cluster.

        An adverb or a noun takes the side of the word that it comes from.
        """
        own = set(self.wordnet.senses(word))
        own |= self._linked(own, PERTAINS, DERIVED)
        return own | self._linked(own, SIMILAR)

    def _linked(self, senses: Iterable[Sense], *symbols: str) -> set[Sense]:
        links = (link for sense in senses for link in sense.links)
        return {self.wordnet.sense(address) for symbol, address in links if symbol in symbols}

    def _find_sentiment(self, word: str) -> int:
        """-1, 0 or 1: by its own rating, or its base forms', or those of the words on its side."""
        ratings = _ratings()
        for words in ({word}, self._forms(word)):
            if known := [ratings[one] for one in words if one in ratings]:
                return _sign(fmean(known))
        names = {name for sense in self._side(word) for name in sense.names if name.isalpha()}
        return _sign(fmean(ratings.get(name, 0) for name in names)) if names else 0


def _directed_stems(word: str) -> set[str]:
    """What "overpaid" shares with "underpaid", and "updated" with "outdated"."""
    return {word.removeprefix(prefix) for prefix in DIRECTING_PREFIXES} - {word}


def _sign(rating: float) -> int:
    return (rating > NEUTRAL) - (rating < -NEUTRAL)


@lru_cache(1)
def opposites_in(wordnet: WordNet) -> Opposites:
    return Opposites(wordnet)


@cache
def _ratings() -> dict[str, float]:
    """VADER's ratings (Hutto and Gilbert, 2014), from -4 to 4."""
    lines = (resources.files("vaderSentiment") / "vader_lexicon.txt").read_text("utf-8")
    rows = (line.split("\t") for line in lines.splitlines())
    return {word: float(rating) for word, rating, *_ in rows}
