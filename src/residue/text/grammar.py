"""NLTK's stop words and parts of speech. Only the extra `study` installs it."""

from collections.abc import Sequence
from pathlib import Path

import nltk
from nltk.tag import PerceptronTagger, map_tag

from residue.core.errors import ResidueError

READ_AHEAD = 2  # The tagger goes from left to right, and looks at this many later words.


def missing_data(folder: str | Path, error: LookupError) -> str:
    cause = next(line.strip() for line in str(error).splitlines() if line.strip("* "))
    return f"{folder} lacks some of NLTK's data: {cause}"


class Grammar:
    def __init__(self, nltk_data: Path) -> None:
        if (folder := str(nltk_data.resolve())) not in nltk.data.path:
            nltk.data.path.insert(0, folder)
        try:
            self.stop_words = frozenset(nltk.corpus.stopwords.words("english"))
            self._tagger = PerceptronTagger()
            map_tag("en-ptb", "universal", "NN")  # It reads its table on first use.
        except LookupError as error:
            raise ResidueError(missing_data(nltk_data, error)) from error

    def part_of_speech(self, words: Sequence[str], at: int) -> str:
        """One word's universal tag, such as NOUN."""
        tag = self._tagger.tagdict.get(words[at])  # Common words have one tag, wherever they stand.
        tag = tag or self._tagger.tag(words[: at + 1 + READ_AHEAD])[at][1]
        return map_tag("en-ptb", "universal", tag)
