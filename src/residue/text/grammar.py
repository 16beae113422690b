"""NLTK's stop words and parts of speech. Only the extra `study` installs it."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import nltk
from nltk.tag import PerceptronTagger, map_tag

from residue.core.errors import ResidueError
from residue.text.edits import Edit
from residue.text.words import words_and_signs

READ_AHEAD = 2  # The tagger goes from left to right, and looks at this many later words.
CONTEXT = 120  # The characters on each side of an edit that it is shown.
REMEMBERED = 4096


def missing_data(folder: str | Path, error: LookupError) -> str:
    cause = next(line.strip() for line in str(error).splitlines() if line.strip("* "))
    return f"{folder} lacks some of NLTK's data: {cause}"


class Grammar:
    def __init__(self, nltk_data: Path | None) -> None:
        """With no folder, the data is looked for where NLTK keeps it."""
        if nltk_data and (folder := str(nltk_data.resolve())) not in nltk.data.path:
            nltk.data.path.insert(0, folder)
        try:
            self.stop_words = frozenset(nltk.corpus.stopwords.words("english"))
            self._tagger = PerceptronTagger()
            map_tag("en-ptb", "universal", "NN")  # It reads its table on first use.
        except LookupError as error:
            raise ResidueError(missing_data(nltk_data or "this machine", error)) from error
        # A word is tagged again for each of its candidates.
        self._tag = lru_cache(REMEMBERED)(self._tagger.tag)

    def part_of_speech(self, words: Sequence[str], at: int) -> str:
        """One word's universal tag, such as NOUN."""
        tag = self._tagger.tagdict.get(words[at])  # Common words have one tag, wherever they stand.
        tag = tag or self._tag(tuple(words[: at + 1 + READ_AHEAD]))[at][1]
        return self.universal(tag)

    def tagged(self, text: str) -> dict[int, str]:
        """The Penn Treebank's tag of each word and sign, such as NNS, by where it starts."""
        tokens = words_and_signs(text)
        tags = self._tagger.tag([token.text for token in tokens])
        return {token.start: tag for token, (_, tag) in zip(tokens, tags, strict=True)}

    def tag_after(self, text: str, edit: Edit) -> str:
        """That of the word which an edit puts in."""
        before = text[max(0, edit.start - CONTEXT) : edit.start]
        return self.tagged(before + edit.new + text[edit.end :][:CONTEXT]).get(len(before), "")

    @staticmethod
    def universal(tag: str) -> str:
        return map_tag("en-ptb", "universal", tag)
