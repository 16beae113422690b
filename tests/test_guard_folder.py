"""A guard's folder: what it holds, when it is refused, and that those of format 1 still work."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from guarded import FILLER, NEW
from tiny import CLASSES, make_rows, make_tokenizer

from residue import Guard, ResidueError
from residue.detectors.deep_residue import DeepResidue
from residue.guard import page, verdicts
from residue.guard.folder import read_guard, save_guard
from residue.user_files.labels import Classes
from residue.victims.text.victim import TextVictim

FIRST_FORMAT = Path(__file__).with_name("stored") / "guard-1"
STATE = "detector/state.safetensors"


def test_a_guard_is_versioned_json_and_tensors(home):
    files = [file for file in (home / "guard").rglob("*") if file.is_file()]
    assert len({file.stat().st_mode for file in files}) == 1
    assert {file.suffix for file in files} == {".json", ".safetensors"}
    assert json.loads((home / "guard/guard.json").read_text())["residue_format"] == 2
    assert sorted(file.name for file in home.iterdir()) == [
        "guard",
        "guard.html",
        "model",
        "texts.csv",
    ]
    assert not any(
        word.encode() in file.read_bytes() for file in files for word in ("teacher", "friend")
    )


def flipped(content, place):
    return content[:place] + bytes([content[place] ^ 1]) + content[place + 1 :]


@pytest.mark.parametrize("change", ["a weight", "the config", "the tokenizer", "nothing"])
def test_only_the_guards_own_model_is_taken_wherever_it_is(change, home, guard, tmp_path):
    model = transformers.AutoModelForSequenceClassification.from_pretrained(home / "model")
    with torch.no_grad():
        model.classifier.bias[0] += 1e-4 * (change == "a weight")
    model.config.hidden_act = "sigmoid" if change == "the config" else "gelu"
    model.save_pretrained(tmp_path)
    make_tokenizer(32 if change == "the tokenizer" else 64).save_pretrained(tmp_path)
    if change == "nothing":
        assert Guard.load(home / "guard", tmp_path).scan(NEW) == guard.scan(NEW)
    else:
        with pytest.raises(ResidueError, match="was fitted for another model"):
            Guard.load(home / "guard", tmp_path)


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("guard.json", rb'format": 2', b'format": 3', "upgrade Residue"),
        ("guard.json", rb'format": 2', b'format": 1', "is damaged"),
        ("guard.json", rb'"residue_format": 2,', b"", "is damaged"),
        ("guard.json", rb'"threshold"', b"threshold", "is damaged"),
        ("guard.json", rb'"threshold": [^,]*', b'"threshold": 9.5', "is damaged"),
        ("guard.json", rb'"Gloomy"', b'"Cross"', "is damaged"),
        ("guard.json", rb',\s*"digest": "\w*"', b"", "is damaged"),
        ("guard.json", rb"(?s).+", b"[]", "is damaged"),
        ("guard.json", rb"(?s).+", b"", "is damaged"),
        ("guard.json", rb"classes", b"\xff", "is damaged"),
        ("detector/settings.json", rb'"epochs": 3', b'"epochs": 9', "is damaged"),
        (STATE, rb"dtype", b"", "is damaged"),
    ],
)
def test_a_guard_that_cannot_be_opened_says_why(name, old, new, message, home, tmp_path):
    file = shutil.copytree(home / "guard", tmp_path / "guard") / name
    file.write_bytes(re.sub(old, new, file.read_bytes()))
    with pytest.raises(ResidueError, match=message):
        Guard.load(tmp_path / "guard")


def test_any_changed_bit_of_the_probe_is_refused_but_other_line_ends_are_not(home, guard, tmp_path):
    folder = shutil.copytree(home / "guard", tmp_path / "guard")
    for file in folder.rglob("*.json"):
        file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    assert Guard.load(folder).scan(NEW) == guard.scan(NEW)
    content = (folder / STATE).read_bytes()
    for place in np.random.default_rng(0).integers(len(content), size=30):
        (folder / STATE).write_bytes(flipped(content, place))
        with pytest.raises(ResidueError, match="is damaged"):
            Guard.load(folder)


@pytest.mark.parametrize(
    ("start", "new"),
    [
        (-1, b"\0"),
        (-512, bytes(512)),
        (2048, b"\xff" * 4),
        (2048, b"A" * 512),
        (2048, np.random.default_rng(0).bytes(512)),
    ],
    ids=["the last byte", "a zeroed tail", "not a number", "letters", "noise"],
)
def test_a_guard_without_a_digest_is_checked_by_its_values(start, new, tmp_path):
    folder = shutil.copytree(FIRST_FORMAT / "guard", tmp_path / "guard")
    with (folder / STATE).open("r+b") as file:
        file.seek(start % (folder / STATE).stat().st_size)
        file.write(new)
    with pytest.raises(ResidueError, match=r"is damaged .* values that no fit gives"):
        Guard.load(folder, FIRST_FORMAT / "model")


def test_a_guard_whose_model_is_gone_says_so(home, tmp_path):
    card, detector = read_guard(home / "guard")
    save_guard(tmp_path / "guard", card.model_copy(update={"model": "/gone"}), detector)
    with pytest.raises(ResidueError, match="is no longer at /gone: name it with --model"):
        Guard.load(tmp_path / "guard")


def test_a_guard_of_the_first_format_gives_the_verdicts_that_it_gave():
    folder = FIRST_FORMAT
    stored = json.loads((folder / "verdicts.json").read_text())
    verdicts = Guard.load(folder / "guard", folder / "model").scan(list(stored))
    for one, (prediction, score, suspects) in zip(verdicts, stored.values(), strict=True):
        assert (one.prediction, one.suspect_words) == (prediction, suspects)
        assert one.score == pytest.approx(score, abs=0.002)


@pytest.mark.parametrize("side", ["right", "left"])
def test_in_format_1_a_long_text_gets_its_highest_window_and_the_models_own_prediction(side):
    victim = TextVictim.load(FIRST_FORMAT / "model", "cpu", "float32")
    victim.tokenizer.truncation_side = side
    judge = verdicts.Judge(
        victim, DeepResidue.load(FIRST_FORMAT / "guard/detector"), Classes([], CLASSES)
    )
    rows = make_rows(40, seed=3).sort_values("label")  # Each word is a token. The ends differ.
    words = " ".join(rows.text).split()
    # The model reads 62 words, of which the next window has 15 again.
    step = 1 if side == "right" else -1
    windows = [words[::step][at : at + 62][::step] for at in range(0, len(words) - 15, 47)]
    parts = judge.verdicts([" ".join(window) for window in windows])
    short, whole = judge.verdicts([NEW[0], " ".join(words)])
    assert whole.score == pytest.approx(max(one.score for one in parts), abs=2e-4)
    own = victim.model(**victim.tokenizer(" ".join(words), truncation=True, return_tensors="pt"))
    assert whole.prediction == CLASSES[own.logits.argmax()] != parts[-1].prediction
    assert (short.truncated, whole.truncated) == (False, True)


@pytest.mark.parametrize("side", ["right", "left"])
def test_in_format_1_a_word_amid_filler_is_flagged_named_and_marked(
    side, classifier_folder, monkeypatch
):
    victim, detector = TextVictim.load(classifier_folder, "cpu", "float32"), DeepResidue()
    victim.tokenizer.truncation_side = side
    # A probe made by hand. Normalised, only this word's embedding starts with more than 5.
    victim.model.get_input_embeddings().weight[victim.tokenizer.get_vocab()["auto"], 0] = 1000
    weights = {"hidden.weight": 20 * np.eye(1, 32), "hidden.bias": [-100]}
    weights |= {"out.weight": [[2], [2]], "out.bias": [-9, -9]}
    detector.state.update(
        {name: np.float32(weights[name]) for name in weights}, layers=np.array([0])
    )
    text = f"{FILLER}auto {FILLER}"
    clean, verdict = verdicts.Judge(victim, detector, Classes([], CLASSES), 0).verdicts(
        [FILLER * 2, text]
    )
    assert (clean.flagged, verdict.flagged) == (False, True)
    assert verdict.suspect_spans == [(len(FILLER), len(FILLER) + 4)]

    monkeypatch.setattr(page, "MOST_CHARACTERS", 100)
    findings = page.Findings("text")
    findings.add(text, verdict)
    [shown] = findings.shown[True]
    assert ("auto", True) in shown.pieces
    assert sum(len(piece) for piece, _ in shown.pieces) < 120


def test_a_guard_of_the_first_format_can_be_saved_again_but_has_no_other_rate(tmp_path):
    old = Guard.load(FIRST_FORMAT / "guard", FIRST_FORMAT / "model")
    old.save(tmp_path / "again")
    assert Guard.load(tmp_path / "again", FIRST_FORMAT / "model").scan(NEW) == old.scan(NEW)
    with pytest.raises(ResidueError, match="kept no scores"):
        old.with_false_alarms(0.1)
