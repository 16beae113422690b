"""Synonyms in the form of the word that they replace, by LemmInflect's word lists."""

from functools import cache

import lemminflect

from residue.text.wordnet import WordNet

# For the Penn Treebank's tags of open classes: WordNet's part of speech. Names have no synonyms.
PARTS = {
    **dict.fromkeys(["NN", "NNS"], "n"),
    **dict.fromkeys(["VB", "VBD", "VBG", "VBN", "VBP", "VBZ"], "v"),
    **dict.fromkeys(["JJ", "JJR", "JJS"], "a"),
    **dict.fromkeys(["RB", "RBR", "RBS"], "r"),
}
UNINFLECTED = ("NN", "VB", "JJ", "RB")


@cache
def inflected_synonyms(word: str, tag: str, wordnet: WordNet) -> tuple[str, ...]:
    """In WordNet's order, for a word in lower case: "bought" as VBD gives "purchased"."""
    if tag not in PARTS:
        return ()
    own = wordnet.base_forms(word, PARTS[tag])
    names = (name for sense in wordnet.senses_as(word, PARTS[tag]) for name in sense.names)
    lemmas = (name for name in names if name.isalpha() and name.islower() and name not in own)
    forms = (form for lemma in lemmas for form in _inflected(lemma, tag))
    return tuple(dict.fromkeys(form for form in forms if form != word and form.isalpha()))


def _inflected(lemma: str, tag: str) -> tuple[str, ...]:
    """Nothing for a word that the lists lack. The library's guesses would load a pickle."""
    if tag in UNINFLECTED:
        return (lemma,)
    return lemminflect.getInflection(lemma, tag, inflect_oov=False)[:1]
