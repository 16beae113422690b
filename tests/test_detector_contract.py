"""What must hold for every detector, whatever the text."""

from dataclasses import replace

import numpy as np
import pytest
from made_up import appended_mix, features
from tiny import AWKWARD_TEXTS, make_rows, save_classifier

from residue.detectors.base import (
    DensityDetector,
    Detector,
    FittingData,
    MeasuredDetector,
    TokenDetector,
)
from residue.detectors.features import Features, Pairs
from residue.detectors.registry import DETECTORS
from residue.stats.bootstrap import Bootstrap
from residue.study.evaluation.fitting import Fit, Fitted, Trial, at, fit_budgets
from residue.study.evaluation.scoring import Scorer
from residue.victims.outputs import Outputs

QUICK = {
    "rde": {"dimensions": 4},
    "second_look": {"int8": False, "adaptive_tokens": 30, "extra_cost": 0.9},
}
CLEAN = [*AWKWARD_TEXTS.values(), *make_rows(30).text]
ATTACKED = [f"{text[:40]} yonder felicitous" for text in CLEAN[::-1]]


def make_trial(detector, instruments):
    """The victim is right on each original, and its logits for each attack are made wrong."""

    applies = not (instruments.victim.is_regression and "classes" in detector.needs)
    if isinstance(detector, TokenDetector) and applies:
        detector.fit(FittingData(appended_mix(CLEAN, " yonder"), None, 0, instruments))

    def observe(texts):
        outputs = instruments.victim.outputs(texts)
        measures = (
            detector.measure(texts, instruments)
            if isinstance(detector, MeasuredDetector) and applies
            else None
        )
        return features(outputs.embeddings, outputs.logits, outputs.predictions, texts, measures)

    clean, attacked = observe(CLEAN), observe(ATTACKED)
    wrong = Outputs(attacked.outputs.embeddings, np.roll(clean.outputs.logits, 1, axis=1))
    pairs = Pairs.match(clean, Features(attacked.rows, wrong))
    return Trial(pairs, pairs, clean, clean, seed=0)


def scores_of(detector, trial, folder):
    if on_mix := isinstance(detector, TokenDetector) and folder.with_name("on_mix"):
        detector.save(on_mix)
    fit_budgets(
        Fit(detector, on_mix), lambda _: trial.fitting, [1], trial.clean_train, 0, 0, folder
    )
    scorer = Scorer("own", detector, folder, trial.clean_scored, 0, Bootstrap(2))
    rows, _ = scorer.score_budgets(lambda _: trial.scored, [1])
    return rows.query("fit == 'paper' and suffix == ''")


@pytest.fixture(scope="module", params=list(DETECTORS.entries))
def detector(request):
    return DETECTORS[request.param](**QUICK.get(request.param, {}))


@pytest.fixture(scope="module")
def trial(detector, make_instruments):
    return make_trial(detector, make_instruments(CLEAN))


def test_every_text_gets_a_finite_score_that_survives_saving(detector, trial, tmp_path):
    scores = scores_of(detector, trial, tmp_path / "saved").score.to_numpy()
    assert len(scores) == 2 * len(CLEAN)
    assert np.isfinite(scores).all()
    assert len(set(scores)) > 2
    loaded = type(detector).load(at(tmp_path / "saved", 1))
    np.testing.assert_array_equal(loaded.score(trial.scored.labelled()[0]), scores)
    assert {file.suffix for file in (tmp_path / "saved").glob("*/*")} == {".json", ".safetensors"}
    assert isinstance(detector, TokenDetector) or not detector.state


def test_refits_survive_saving_and_score_together_as_they_do_alone(detector, trial, tmp_path):
    if isinstance(detector, TokenDetector):
        return  # Its one fit is on the mix.
    fitted = Fit(detector).with_refits(FittingData(trial.fitting, trial.clean_train, 0), 3)
    learns = type(detector).fit is not Detector.fit
    assert len(fitted.refits) == learns * (200 if fitted.detector.linear() else 3)
    fitted.save(tmp_path / "saved")
    alone = [one.score(trial.clean_scored) for one in (fitted.detector, *fitted.refits)]
    together = Fitted.load(detector, tmp_path / "saved").score(trial.clean_scored)
    np.testing.assert_allclose(together, alone, atol=1e-8)


def test_a_text_scores_the_same_alone(detector, trial, make_instruments, tmp_path):
    scores = scores_of(detector, trial, tmp_path / "saved").score.to_numpy()
    loaded, instruments = type(detector).load(at(tmp_path / "saved", 1)), make_instruments(CLEAN)
    for row, text in enumerate(AWKWARD_TEXTS.values()):
        alone = trial.clean_scored[np.array([row])]
        if isinstance(detector, MeasuredDetector):
            alone.rows["measures"] = list(detector.measure([text], instruments))
        assert loaded.score(alone) == pytest.approx([scores[row]], abs=1e-3)


def test_new_texts_are_screened_as_the_study_scores_them(
    detector, trial, make_instruments, tmp_path
):
    scores = scores_of(detector, trial, tmp_path / "saved").score.to_numpy()
    screened = type(detector).load(at(tmp_path / "saved", 1)).screen(CLEAN, make_instruments(CLEAN))
    assert screened == pytest.approx(scores[: len(CLEAN)], abs=1e-3)


def test_with_no_successful_attack_it_scores_or_says_why_not(detector, trial, tmp_path):
    rows = scores_of(
        detector, replace(trial, fitting=trial.fitting[np.array([], int)]), tmp_path / "saved"
    )
    learns_nothing = type(detector).fit is Detector.fit
    if learns_nothing or isinstance(detector, DensityDetector | TokenDetector):
        assert np.isfinite(rows.score).sum() == 2 * len(CLEAN)  # These need no pairs to fit.
    else:
        assert rows.note.tolist() == ["no successful attack to fit on"]


def test_against_a_regression_it_scores_or_does_not_apply(detector, make_instruments, tmp_path):
    folder = save_classifier(tmp_path / "victim", classes=["grade"])
    detector = detector.model_copy(deep=True)
    trial = make_trial(detector, replace(make_instruments(CLEAN), victim_folder=folder))
    rows = scores_of(detector, trial, tmp_path / "saved")
    if "classes" in detector.needs:
        assert rows.note.tolist() == ["n/a: the victim predicts no classes"]
    else:
        assert np.isfinite(rows.score).sum() == 2 * len(CLEAN)
