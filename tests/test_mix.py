import numpy as np
import pytest
from made_up import features

from residue.detectors.bag_of_words import BagOfWords
from residue.detectors.base import CannotFit, FittingData
from residue.detectors.features import Pairs
from residue.detectors.mix import make_mix
from residue.study.evaluation.fitting import fit_on_mix, load_mix_fit

# The victim is wrong on c, and on e, which lies past the texts that are asked for.
CLEAN = features(logits=np.eye(2)[[0, 0, 1, 0, 1, 0]], texts=list("abcdef"))


def at_budgets(name, *predictions):
    """For each budget from 1, the class that each attacked text gets."""
    found = []
    for budget, classes in enumerate(predictions, 1):
        texts = [f"{text} {name}{budget}" for text in CLEAN.texts]
        attacked = features(logits=np.eye(2)[classes], texts=texts)
        attacked.rows[["budget", "edits"]] = budget, None
        found.append(Pairs(CLEAN, attacked))
    return found


ATTACK = at_budgets("x", [0, 1, 0, 0, 0, 1], [1, 1, 0, 0, 0, 1], [1, 1, 0, 0, 0, 1])
SWAPS = at_budgets("h", [0, 1, 1, 0, 1, 0], [1, 1, 0, 0, 1, 0])


def texts_of(mix):
    inputs, attacked = mix.labelled()
    return set(inputs[attacked].texts), set(inputs[~attacked].texts)


def test_attacks_are_successes_and_the_rest_clean_texts_mistakes_and_harmless_swaps():
    mixes = [texts_of(make_mix(CLEAN, {"x": ATTACK}, SWAPS, 4, seed)) for seed in range(20)]
    always = [set.intersection(*side) for side in zip(*mixes, strict=True)]
    ever = [set.union(*side) for side in zip(*mixes, strict=True)]
    assert always == [{"a x2", "b x1"}, {*"abcde", "a h1", "c h1"}]
    assert ever == [always[0] | {"a x3", "b x2", "b x3"}, always[1] | {"d h1", "d h2"}]
    assert all(len(attacks) <= 4 and len(rest) == 8 for attacks, rest in mixes)


def test_each_example_keeps_its_own_outputs_and_original():
    inputs, attacked = make_mix(CLEAN, {"x": ATTACK}, SWAPS, 6, 0).labelled()
    assert inputs.rows.original.tolist() == [text[0] for text in inputs.texts]
    assert (inputs.outputs.predictions == (attacked | inputs.rows.original.isin(["c", "e"]))).all()


def test_with_no_successful_attack_the_fit_says_so(tmp_path):
    mix = make_mix(CLEAN, {"x": at_budgets("x", [0] * 6)}, SWAPS, 6, 0)
    fit_on_mix(BagOfWords(), FittingData(mix, CLEAN, 0), tmp_path / "fit")
    with pytest.raises(CannotFit, match="no successful attack to fit on"):
        load_mix_fit(BagOfWords(), tmp_path / "fit")
