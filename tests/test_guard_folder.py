"""A guard's folder: what it holds, when it is refused, and that earlier formats still work."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from guarded import FILLER, NEW
from tiny import make_tokenizer

from residue import Guard, ResidueError
from residue.guard.folder import read_guard, save_guard

FIRST_FORMAT = Path(__file__).with_name("stored") / "guard-1"
STATE = "detector/state.safetensors"


def test_a_guard_is_versioned_json_and_tensors(home):
    files = [file for file in (home / "guard").rglob("*") if file.is_file()]
    assert len({file.stat().st_mode for file in files}) == 1
    assert {file.suffix for file in files} == {".json", ".safetensors"}
    assert json.loads((home / "guard/guard.json").read_text())["residue_format"] == 3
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
        ("guard.json", rb'format": 3', b'format": 4', "upgrade Residue"),
        ("guard.json", rb'format": 3', b'format": 1', "is damaged"),
        ("guard.json", rb'"residue_format": 3,', b"", "is damaged"),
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


def test_in_format_1_a_long_text_scores_as_the_part_that_the_model_reads():
    guard = Guard.load(FIRST_FORMAT / "guard", FIRST_FORMAT / "model")
    whole, read = guard.scan([f"{FILLER} wrothful", " ".join(FILLER.split()[:62])])
    assert whole.score == pytest.approx(read.score, abs=2e-4)
    assert (whole.truncated, read.truncated) == (True, False)


def test_a_guard_of_the_second_format_gives_the_verdicts_that_it_gave(tmp_path):
    folder, model = FIRST_FORMAT.with_name("guard-2"), FIRST_FORMAT / "model"
    stored = json.loads((folder / "verdicts.json").read_text())
    Guard.load(folder / "guard", model).save(tmp_path / "again")
    for path in (folder / "guard", tmp_path / "again"):
        found = [
            [one.prediction, one.score, one.suspect_words, one.repaired_prediction, one.reason]
            for one in Guard.load(path, model).scan(list(stored))
        ]
        rows = stored.values()
        assert found == [[row[0], pytest.approx(row[1], abs=0.002), *row[2:]] for row in rows]


def test_a_guard_of_the_first_format_can_be_saved_again_but_has_no_other_rate(tmp_path):
    old = Guard.load(FIRST_FORMAT / "guard", FIRST_FORMAT / "model")
    old.save(tmp_path / "again")
    assert Guard.load(tmp_path / "again", FIRST_FORMAT / "model").scan(NEW) == old.scan(NEW)
    with pytest.raises(ResidueError, match="kept no scores"):
        old.with_false_alarms(0.1)
