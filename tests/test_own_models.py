"""Models with one logit or many labels, and models that are already loaded."""

import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
import transformers
from guarded import NEW, QUICK, ROWS
from project import ROOT
from scipy.special import expit
from tiny import CLASSES, make_rows, save_classifier
from tiny_recipes import save_masked_model

from residue import Guard, ResidueError
from residue.victims.outputs import Outputs
from residue.victims.own.model import class_names
from residue.victims.surface import attack_loss

LOGITS = np.array([[2.0, -1, 3], [-2, -1, -3]])


def test_a_set_of_labels_is_the_bits_of_a_number_and_is_lost_with_any_one():
    outputs = Outputs(np.empty((2, 0)), LOGITS, multi_label=True)
    assert outputs.predictions.tolist() == [0b101, 0]
    assert outputs.leads(np.array([0b101, 0b010])).tolist() == [[-2, -1, -3], [-2, 1, -3]]
    np.testing.assert_allclose(outputs.probabilities, expit(LOGITS))


@pytest.mark.parametrize("multi_label", [False, True])
def test_the_loss_with_a_gradient_is_the_same_loss(multi_label):
    labels = np.array([1.0, 2])
    found = attack_loss(torch.tensor(LOGITS), torch.tensor(labels), multi_label)
    np.testing.assert_allclose(found, Outputs(LOGITS, LOGITS, multi_label).loss(labels))


@pytest.fixture(scope="module", params=["one logit", "multi-label"])
def other_head(request, home, tmp_path_factory):
    """The trained model, with a head that says yes to one class or to each."""
    model = transformers.AutoModelForSequenceClassification.from_pretrained(home / "model")
    names = CLASSES[2:] if request.param == "one logit" else CLASSES
    weight, bias = (
        own.data[-len(names) :] for own in (model.classifier.weight, model.classifier.bias)
    )
    model.classifier.weight.data, model.classifier.bias.data = weight, bias - 1
    model.config.id2label = dict(enumerate(names))
    model.config.label2id = {name: at for at, name in enumerate(names)}
    model.config.problem_type = "multi_label_classification" if names[1:] else None
    folder = shutil.copytree(home / "model", tmp_path_factory.mktemp("head") / "model")
    model.save_pretrained(folder)
    return folder


def pipeline_answers(folder, texts):
    """What transformers' own pipeline says, spelled as ours are, with the chance of `cross`."""
    found = transformers.pipeline("text-classification", str(folder), top_k=None)(list(texts))
    chances = [{one["label"]: one["score"] for one in own} for own in found]
    nothing = "none" if len(chances[0]) > 1 else "not cross"
    answers = ["|".join(n for n in CLASSES if own.get(n, 0) > 0.5) or nothing for own in chances]
    return answers, [own["cross"] for own in chances]


@pytest.mark.parametrize("attack", ["pwws", "saliency", "typos", "concatenation"])
def test_attacks_change_the_answers_that_a_pipeline_gives(attack, other_head, residue):
    make_rows(12)[["text"]].to_csv("bare.csv", index=False)
    flags = "--data", "bare.csv", "--no-labels", "--attack", attack, "--out", "out.csv"
    code, out, err = residue("attack", "--model", other_head, *flags)
    assert code == 0, err
    found = pd.read_csv("out.csv", keep_default_na=False)
    assert found.prediction.tolist() == pipeline_answers(other_head, found.text)[0]
    after = pipeline_answers(other_head, found.adversarial_text)[0]
    assert found.adversarial_prediction.tolist() == after
    assert f"({(found.prediction != after).sum()} of 12;" in out
    if attack == "concatenation":  # No appended word flips this model, but they pull on it.
        old, new = (
            np.array(pipeline_answers(other_head, found[name])[1])
            for name in ("text", "adversarial_text")
        )
        pulled = (new < old)[found.prediction == "cross"]
        # With several labels, the attack may go for another.
        assert pulled.all() if "not cross" in after else pulled.any()
    else:
        assert (found.prediction != after).any()


def test_a_study_refuses_such_a_model(other_head, home):
    assert class_names(str(home / "model")) == list(CLASSES)
    with pytest.raises(ResidueError, match="a study needs one of several classes"):
        class_names(str(other_head))


def test_labels_are_read_as_each_head_spells_them(other_head, residue):
    rows = make_rows(9)
    is_binary = "not cross" in pipeline_answers(other_head, rows.text)[0]
    labels = (rows.label == 2) if is_binary else [f"{CLASSES[n].upper()}; none" for n in rows.label]
    rows.assign(label=labels).to_csv("data.csv", index=False)
    _, out, err = residue("attack", "--model", other_head, "--data", "data.csv", "--out", "o.csv")
    assert "Accuracy: 100.0%" in out, err


def test_such_a_model_can_be_guarded(other_head, residue):
    ROWS[["text"]].to_csv("bare.csv", index=False)
    code, _, err = residue("fit", "--model", other_head, "--data", "bare.csv", "--out", "g", *QUICK)
    assert code == 0, err
    texts = [*NEW, "the old film made me 4ngry"]
    verdicts, (answers, chances) = Guard.load("g").scan(texts), pipeline_answers(other_head, texts)
    assert [one.prediction for one in verdicts] == answers
    assert [one.probabilities["cross"] for one in verdicts] == pytest.approx(chances, abs=1e-5)
    assert (verdicts[-1].reason, verdicts[-1].repaired_prediction) == ("disguise", "cross")


@pytest.fixture
def loaded(home):
    model = transformers.AutoModelForSequenceClassification.from_pretrained(home / "model")
    return model, transformers.AutoTokenizer.from_pretrained(home / "model")


def test_a_loaded_model_is_shared_and_left_as_it_was(loaded, home):
    model, tokenizer = loaded
    guard = Guard.load(home / "guard", device="cpu")  # Where the loaded model is, and stays.
    own = Guard.load(home / "guard", model.train(), tokenizer=tokenizer)
    assert own.scan(NEW) == guard.scan(NEW)
    assert model.training and all(weight.requires_grad for weight in model.parameters())
    ours = own._judge.victim.model
    assert {w.data_ptr() for w in ours.parameters()} == {w.data_ptr() for w in model.parameters()}
    assert Guard.load(home / "guard", loaded).scan(NEW) == guard.scan(NEW)


def test_what_is_no_classifier_with_its_tokenizer_is_refused(loaded, home):
    model, tokenizer = loaded
    causes = {
        "needs its tokenizer": model,
        "is a int": 3,
        "a BertModel, not": (model.bert, tokenizer),
    }
    for cause, given in causes.items():
        with pytest.raises(ResidueError, match=cause):
            Guard.load(home / "guard", given)


def test_a_pipelines_own_limit_is_the_guards(home, tmp_path):
    def serve(**arguments):
        return transformers.pipeline("text-classification", str(home / "model"), **arguments)

    server = serve(truncation=True, max_length=16, padding="max_length")
    with pytest.raises(ResidueError, match="the pipeline reads 16 tokens"):
        Guard.load(home / "guard", server)
    Guard.fit(server, ROWS.text, attacked_texts=0, extra_cost=0).save(tmp_path / "g")
    texts = [NEW[0], "me sad " * 10 + ". the big car left me happy"]
    answers = [one["label"] for one in server(texts)]
    chances = [one["score"] for one in server(texts)]
    for model in (server, serve(max_length=16), None):
        verdicts = Guard.load(tmp_path / "g", model).scan(texts)
        assert [one.prediction for one in verdicts] == answers
        assert [max(one.probabilities.values()) for one in verdicts] == pytest.approx(chances)
        assert [(one.truncated, one.reason) for one in verdicts[1:]] == [(True, "filler")]
    with pytest.raises(ResidueError, match="the pipeline reads 64 tokens"):
        Guard.load(tmp_path / "g", serve())
    assert server.tokenizer.model_max_length == 64


class Cleaning(transformers.TextClassificationPipeline):
    def preprocess(self, inputs, **arguments):
        return super().preprocess(re.sub(r"@\w+", "", inputs), **arguments)


class Cautious(transformers.TextClassificationPipeline):
    def postprocess(self, outputs, **arguments):
        return {"label": "unsure"}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"truncation": True, "max_length": 64, "top_k": None, "batch_size": 4}, None),
        ({"function_to_apply": "softmax", "padding": True}, None),
        ({"add_special_tokens": False}, "other tokens"),
        ({"split_special_tokens": True}, "other tokens"),
        ({"text_pair": "a film"}, "other tokens"),
        ({"pipeline_class": Cleaning}, "other tokens"),
        ({"pipeline_class": Cautious}, "a way of its own"),
        ({"task": "zero-shot-classification"}, "a way of its own"),
        ({"function_to_apply": "sigmoid"}, "function_to_apply is sigmoid"),
    ],
)
def test_a_pipeline_that_would_answer_otherwise_is_refused(home, guard, arguments, cause):
    usual = {"task": "text-classification", "model": str(home / "model")}
    server = transformers.pipeline(**usual | arguments)
    if cause:
        with pytest.raises(ResidueError, match=cause):
            Guard.load(home / "guard", server)
    else:
        assert Guard.load(home / "guard", server).scan(NEW) == guard.scan(NEW)


@pytest.mark.parametrize(
    ("names", "lowest", "highest"),
    [(["LABEL_0"], 1, 5), (["score"], -0.1, 1), (["LABEL_0"], -6, -1), (["style", "plot"], 1, 5)],
)
def test_a_grader_is_refused_though_its_config_is_silent(residue, names, lowest, highest):
    folder = save_classifier(Path("grader"), classes=names)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(folder)
    weight = model.classifier.weight.data  # Its inputs lie between -1 and 1.
    weight *= (highest - lowest) / 2 / weight.abs().sum(1, keepdim=True)
    model.classifier.bias.data[:] = (lowest + highest) / 2
    model.save_pretrained(folder)
    ROWS[["text"]].to_csv("bare.csv", index=False)
    for command, out in [("attack", "o.csv"), ("fit", "g")]:
        flags = "--model", folder, "--data", "bare.csv", "--no-labels", "--out", out
        code, _, err = residue(command, *flags)
        assert code == 1 and "seems to be a regression model" in err


def test_a_classifier_is_no_grader_though_the_texts_are_of_one_class(other_head, residue):
    make_rows(12).query("label == 2").to_csv("one.csv", index=False)
    flags = "--data", "one.csv", "--no-labels", "--out", "o.csv"
    assert residue("attack", "--model", other_head, *flags)[0] == 0


@pytest.fixture
def tiny_language_model(tmp_path, monkeypatch):
    """In place of the default, which is a download."""
    folder = str(save_masked_model(tmp_path / "language"))
    for module in ("fitting", "guard"):
        monkeypatch.setattr(f"residue.guard.{module}.locate_language_model", lambda *_: folder)


@pytest.mark.usefixtures("tiny_language_model")
def test_the_python_of_the_guards_page_runs(home, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(home / "model", "my_model")
    names = {"texts": ROWS.text}
    for block in re.findall(r"```python\n(.*?)```", (ROOT / "docs/guard.md").read_text(), re.S):
        exec(block, names)
    assert names["verdict"].probabilities.keys() == set(CLASSES)
    assert names["strict"].threshold >= names["guard"].threshold
    assert "Fooled the model" in (tmp_path / "guard.html").read_text()


@pytest.mark.usefixtures("tiny_language_model")
def test_the_commands_of_the_guards_page_run(home, residue, tmp_path):
    shutil.copytree(home / "model", "my_model")
    for name in ("texts.csv", "incoming.csv"):
        ROWS[["text"]].to_csv(name, index=False)
    lines = re.findall(r"^residue (.*)", (ROOT / "docs/guard.md").read_text(), re.M)
    assert [residue(*line.split())[0] for line in lines] == [0, 0]
    assert len(pd.read_csv(tmp_path / "scanned.csv")) == len(ROWS)
