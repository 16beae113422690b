"""Our TextFooler and BAE as TextAttack would run them: its recipes, with the same parts exchanged.

This is what the tests and the benchmark compare ours with. It runs in TextAttack's environment.
"""

from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
import transformers
from textattack import Attack
from textattack.attack_recipes import textfooler_jin_2019
from textattack.constraints.pre_transformation import StopwordModification
from textattack.constraints.semantics import WordEmbeddingDistance
from textattack.constraints.semantics.sentence_encoders import (
    SentenceEncoder,
    UniversalSentenceEncoder,
)
from textattack.shared import AttackedText, WordEmbedding
from textattack.transformations import WordSwap
from textattack.transformations.word_swaps.word_swap_embedding import recover_word_case

from residue.attacks.registry import ATTACKS
from residue.attacks.textattack import builders
from residue.attacks.textattack.masked import MaskedSwap
from residue.attacks.textattack.recipes import Recipe
from residue.text.word_lists import read_neighbours
from residue.victims.loading.pretrained import token_limit


class Reference(Recipe):
    """`kind` and `settings` are those of our attack. The models' settings must name folders."""

    recipe: str = ""
    kind: str
    settings: dict[str, Any]
    neighbours: Path

    def build(self, victim, files):
        ours = ATTACKS[self.kind](**self.settings)
        if self.kind == "textfooler":
            attack = build_textfooler(victim, self.neighbours)
        else:
            attack = build_bae(victim, Path(ours.language_model), ours.window, ours.inserts)
        # TextAttack loads its encoder on first use, so TensorFlow is never imported.
        [old] = (one for one in attack.constraints if isinstance(one, UniversalSentenceEncoder))
        attack.constraints[attack.constraints.index(old)] = MeanPooledEncoder(
            *victim.load_helper(transformers.AutoModel, Path(ours.encoder)),
            threshold=ours.similarity,
            compare_against_original=old.compare_against_original,
            window_size=old.window_size,
            skip_text_shorter_than_window=old.skip_text_shorter_than_window,
        )
        return attack


def build_textfooler(victim, neighbours):
    """With NLTK's stop words, and a table of neighbours in place of the vectors and their check."""
    no_vectors, usual = WordEmbedding(np.empty((0, 0)), {}, {}), StopwordModification()
    with (
        patch.object(WordEmbedding, "counterfitted_GLOVE_embedding", lambda: no_vectors),
        patch.object(textfooler_jin_2019, "StopwordModification", lambda **_: usual),
    ):
        attack = builders.build_named("textfooler", victim)
    kept = [one for one in attack.constraints if not isinstance(one, WordEmbeddingDistance)]
    kept = [*attack.pre_transformation_constraints, *kept]
    return Attack(attack.goal_function, kept, NeighbourSwap(neighbours), attack.search_method)


def build_bae(victim, language_model, window, inserts=False):
    with patch.object(builders, "MaskedSwap", partial(WindowedSwap, window=window)):
        return builders.build_bae(victim, language_model, inserts)


class NeighbourSwap(WordSwap):
    def __init__(self, path):
        super().__init__()
        self.table = read_neighbours(path)

    def _get_replacement_words(self, word):
        return [recover_word_case(near, word) for near in self.table.get(word.lower(), [])]


class WindowedSwap(MaskedSwap):
    """Of a long text, it reads only `window` words around the mask."""

    def __init__(self, *models, window, **options):
        super().__init__(*models, **options)
        self.window = window

    def words_for(self, text, index):
        if self.window and text.num_words > self.window:
            first = min(max(index - self.window // 2, 0), text.num_words - self.window)
            last = first + self.window - 1
            start = len(text.text_until_word_index(first)) if first else 0
            # The punctuation that ends a text says much about its last word.
            cut = 0 if last == text.num_words - 1 else len(text.text_after_word_index(last))
            window = AttackedText(text.text[start : len(text.text) - cut])
            # Chinese is segmented afresh, and may then fall into other words.
            if window.words == text.words[first : last + 1]:
                text, index = window, index - first
        return super()._bae_replacement_words(text, [index])[0]

    def _bae_replacement_words(self, text, indices):
        return [self.words_for(text, index) for index in indices]


class MeanPooledEncoder(SentenceEncoder):
    """A sentence is the mean of its tokens' last hidden states."""

    def __init__(self, model: Any, tokenizer: Any, **options: Any) -> None:
        super().__init__(metric="cosine", **options)
        self.encoder, self.tokenizer = model, tokenizer

    @torch.no_grad()
    def encode(self, sentences: list[str]) -> torch.Tensor:
        # TextAttack repeats the original's window for every candidate.
        rows = {sentence: row for row, sentence in enumerate(dict.fromkeys(sentences))}
        tokens = self.tokenizer(
            list(rows),
            padding=True,
            truncation=True,
            max_length=token_limit(self.encoder, self.tokenizer),
            return_tensors="pt",
        ).to(self.encoder.device)
        mask = tokens["attention_mask"][..., None]
        means = (self.encoder(**tokens)[0].float() * mask).sum(1) / mask.sum(1)
        return means[[rows[sentence] for sentence in sentences]].cpu()

    def _score_list(self, starting_text: Any, transformed_texts: list[Any]) -> torch.Tensor:
        """TextAttack encodes short texts too, and then overwrites their scores."""
        short = all(text.num_words < self.window_size for text in transformed_texts)
        if short and self.skip_text_shorter_than_window:
            return torch.ones(len(transformed_texts))
        return super()._score_list(starting_text, transformed_texts)
