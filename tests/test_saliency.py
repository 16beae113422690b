from functools import cache

import numpy as np
import pytest
import torch
from tiny import make_rows

from residue.attacks.base import Example, Tools
from residue.attacks.saliency import Saliency
from residue.attacks.search.runner import run_attack

EXAMPLES = [Example(str(row.Index), row.text, row.label) for row in make_rows(12).itertuples()]


@cache
def plain_logits(victim, text):
    return victim.model(**victim.tokenizer(text, return_tensors="pt")).logits


def naive_saliency(victim, wordnet, text, label, budget, synonyms):
    """One text and one candidate at a time, through Hugging Face's own forward pass."""
    model, tokenizer = victim.model, victim.tokenizer
    target = torch.tensor([label])

    def loss(words):
        logits = plain_logits(victim, " ".join(words))
        return torch.nn.functional.cross_entropy(logits.double(), target).item()

    words = text.split()
    tokens = tokenizer(words, is_split_into_words=True, return_tensors="pt")
    embedded = model.get_input_embeddings()(tokens.input_ids).requires_grad_()
    torch.nn.functional.cross_entropy(model(inputs_embeds=embedded).logits, target).backward()
    owners = np.array(tokens.word_ids())
    saliency = [embedded.grad[0, owners == place].norm().item() for place in range(len(words))]
    places = [at for at in np.argsort(saliency)[::-1] if wordnet.synonyms(words[at])]
    for at in places[:budget]:
        options = [
            [*words[:at], new, *words[at + 1 :]] for new in wordnet.synonyms(words[at])[:synonyms]
        ]
        words = max([words, *options], key=loss)
    return " ".join(words)


@pytest.mark.parametrize("synonyms", [2, 10])
def test_one_batched_run_matches_a_naive_loop_at_every_budget(victim, wordnet, synonyms):
    attack = Saliency(budgets=[1, 3, 6], synonyms=synonyms)
    records = run_attack(attack, EXAMPLES, Tools(victim, wordnet))
    expected = [
        naive_saliency(victim, wordnet, example.text, example.label, budget, synonyms)
        for example in EXAMPLES
        for budget in (1, 3, 6)
    ]
    assert records.text.tolist() == expected
    assert records.changed.mean() > 0.5


def test_a_smaller_budget_is_a_prefix_of_a_larger(victim, wordnet):
    records = run_attack(Saliency(), EXAMPLES, Tools(victim, wordnet))
    assert records.edits.map(len).max() > 2
    for _, own in records.groupby("id"):
        last = own.edits.iloc[-1]
        assert all(edits == last[: len(edits)] for edits in own.edits)


def test_queries_count_the_gradient_the_original_and_each_candidate(victim, wordnet):
    records = run_attack(Saliency(budgets=[1]), [Example("a", "happy", 1)], Tools(victim, wordnet))
    assert wordnet.synonyms("happy") == ("felicitous", "glad")
    assert records.queries.tolist() == [4]
