"""The guard's detector, on unusual texts and models."""

import json
from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers
from guarded import ROWS
from tiny import make_rows
from tokenizers import ByteLevelBPETokenizer

from residue import Guard
from residue.detectors.base import CannotFit
from residue.detectors.second_look import checks, training
from residue.detectors.second_look.detector import SecondLook
from residue.detectors.second_look.familiarity import Familiarity
from residue.detectors.second_look.filler import among_repeats
from residue.detectors.second_look.first_pass import Glance, glance
from residue.text.edits import Edit, apply_edits
from residue.text.wordnet import WordNet
from residue.text.words import all_words
from residue.victims.own.model import OwnModel


@pytest.fixture(scope="module")
def byte_level():
    """A victim that spends a token on each space or new line, as RoBERTa does."""
    learned = ByteLevelBPETokenizer()
    specials = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
    learned.train_from_iterator(ROWS.text, 600, show_progress=False, special_tokens=specials)
    parts = json.loads(learned.to_str())["model"]
    tokenizer = transformers.RobertaTokenizer(
        vocab=parts["vocab"], merges=list(map(tuple, parts["merges"])), model_max_length=64
    )
    sizes = {"hidden_size": 16, "intermediate_size": 16, "max_position_embeddings": 66}
    config = transformers.RobertaConfig(
        vocab_size=len(tokenizer), num_hidden_layers=1, num_attention_heads=2, **sizes
    )
    model = transformers.RobertaForSequenceClassification(config).eval()
    return OwnModel.find(model, tokenizer).load("cpu", "float32")


@pytest.mark.parametrize("space", [" ", "\n", "\t "])
def test_white_space_is_filler_for_a_model_that_reads_it(space, byte_level):
    real = "the old film made me sad"
    [seen] = glance(byte_level, [space * 200 + real], [1], lambda values: values)
    assert seen.words == []
    assert among_repeats(seen, Familiarity({})) == [real]


def test_of_many_sentences_among_repeats_only_the_most_familiar_are_tried():
    real = "the old film made me sad."
    others = [f"Item {at} x{at}." for at in range(500)]
    text = "the " * 100 + " ".join([*others[:300], real, *others[300:]])
    seen = Glance(text, None, (0, 300), all_words(text[:300]), None)
    forms = among_repeats(seen, Familiarity.learn([real] * 10))
    assert real in forms and len(forms) < 70


def test_a_checks_score_has_no_ceiling():
    clean = np.array([0, 0, 0, 2.0])
    scores = [checks.rarity(strength, clean) for strength in (1, 3, 5)]
    assert scores == pytest.approx(-2 + np.log([5 / 1.1, 50 * 2, 50 * 4]))


def test_a_flagged_text_is_repaired_even_without_a_second_look(home):
    guard = Guard.load(home / "guard")
    guard._judge.detector.state["gate"] = np.array([1000])
    guard._judge = replace(guard._judge, threshold=-np.inf)
    texts = [f"{text} but {word}" for text in make_rows(30, 9).text for word in ("sad", "angry")]
    pairs = zip(texts, guard.scan(texts), strict=True)
    flagged = [(text, one) for text, one in pairs if one.reason == "words"]
    masked = [
        apply_edits(text, [Edit(*span, "[MASK]") for span in sorted(one.suspect_spans)])
        for text, one in flagged
    ]
    repaired = [one.repaired_prediction for _, one in flagged]
    assert repaired == [one.prediction for one in guard.scan(masked)]
    assert repaired != [one.prediction for _, one in flagged]


def test_texts_past_the_token_budget_supply_the_attacks_that_are_lacking(guard):
    victim, texts = guard._judge.victim, ROWS.text.tolist()
    detector = SecondLook(tokens=300, int8=False, extra_cost=0.9)
    used = detector.train(victim, texts, WordNet(), 0)
    assert used < training.FEWEST_FOOLED
    clean, swapped = detector.find(
        victim, [f"the old film made me {w}" for w in ("sad", "dolorous")]
    )
    assert swapped.score > clean.score
    with pytest.raises(CannotFit, match=r"only \d+ of 14 texts"):
        detector.train(victim, texts[:14], WordNet(), 0)


def test_states_too_large_for_sixteen_bits_stay_finite():
    assert training._halved(torch.tensor([-1e5, 1.5, 1e9])).tolist() == [-65504, 1.5, 65504]
