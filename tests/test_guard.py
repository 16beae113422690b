"""`residue fit` and `residue scan`, and `Guard` in Python."""

import json
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import torch
import transformers
from tiny import AWKWARD_TEXTS, CLASSES, make_rows, make_tokenizer, save_trained_classifier

from residue import Guard, ResidueError
from residue.cli.app import main
from residue.core import progress
from residue.detectors.deep_residue import DeepResidue
from residue.guard import attacking, forecast, page, scanning, verdicts
from residue.guard.division import divide
from residue.guard.folder import read_guard, save_guard
from residue.stats import conformal
from residue.tables.files import read_labelled
from residue.tables.source import FileOptions
from residue.victims.text import TextVictim

ROWS = make_rows(150, seed=7).drop_duplicates("text")
ROWS["label"] = [CLASSES[label].title() for label in ROWS.label]
QUICK = ["--budget", "3", "--search-precision", "float32"]
NEW = [*make_rows(6, seed=8).text, "the old film made me dolorous", "the big car left me wrothful"]
FILLER = "the old film made me sad and " * 30  # 210 tokens, where the model reads 62.
FIRST_FORMAT = Path(__file__).with_name("stored") / "guard-1"
STATE = "detector/state.safetensors"


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """A folder with a model, its labelled texts and its guard."""
    folder = tmp_path_factory.mktemp("guard")
    save_trained_classifier(folder / "model")
    ROWS.to_csv(folder / "texts.csv", index=False)
    given = {"--model": "model", "--data": "texts.csv", "--out": "guard"}
    with pytest.raises(SystemExit) as stopped:
        main(["fit", *QUICK, *(f"{flag}={folder / name}" for flag, name in given.items())])
    assert not stopped.value.code
    return folder


@pytest.fixture(scope="module")
def guard(home):
    return Guard.load(home / "guard")


@pytest.fixture
def fit(residue, home):
    usual = ["--model", home / "model", "--data", home / "texts.csv", "--out", "guard", *QUICK]
    return lambda *more: residue("fit", *usual, *more)


@pytest.fixture
def scan(residue, home):
    def call(table, *more):
        table.to_csv("new.csv", index=False)
        code, out, err = residue("scan", home / "guard", "new.csv", "--out", "out.csv", *more)
        assert code == 0, err
        return pd.read_csv("out.csv", dtype=str, keep_default_na=False), out, err

    return call


@pytest.mark.parametrize(("texts", "rate"), [(19, 0.05), (100, 0.05), (99, 0.29), (250, 0.01)])
def test_the_false_alarm_rate_holds_on_average_and_lies_in_its_range(texts, rate):
    samples = np.random.default_rng(0).uniform(size=(4000, texts))
    own_rates = np.array([1 - conformal.threshold(scores, rate) for scores in samples])
    assert rate - 1 / (texts + 1) < own_rates.mean() < rate + 0.002
    low, high = conformal.false_alarm_range(texts, rate)
    assert [(own_rates < low).mean(), (own_rates > high).mean()] == pytest.approx(
        [0.05] * 2, abs=0.012
    )


def test_a_hundred_texts_at_five_percent_give_two_to_nine():
    assert np.round(conformal.false_alarm_range(100, 0.05), 2).tolist() == [0.02, 0.09]
    assert [conformal.fewest_texts(rate) for rate in (0.05, 0.01, 0.03)] == [19, 99, 33]


def test_the_guard_flags_swaps_names_them_and_spells_classes_as_the_file_did(guard):
    verdicts = guard.scan(NEW)
    assert [one.prediction for one in verdicts[:3]] == ["Gloomy", "Cheerful", "Cross"]
    assert [one.suspect_words for one in verdicts[-2:]] == [["dolorous"], ["wrothful"]]
    assert all(one.flagged == (one.score > guard.threshold) for one in verdicts)
    assert np.mean([one.flagged for one in guard.scan(make_rows(300, seed=9).text)]) < 0.15
    assert guard.scan([]) == []


def test_a_guard_is_versioned_json_and_tensors(home):
    files = [file for file in (home / "guard").rglob("*") if file.is_file()]
    assert len({file.stat().st_mode for file in files}) == 1
    assert {file.suffix for file in files} == {".json", ".safetensors"}
    assert json.loads((home / "guard/guard.json").read_text())["residue_format"] == 2
    assert sorted(file.name for file in home.iterdir()) == ["guard", "model", "texts.csv"]


def flipped(content, place):
    return content[:place] + bytes([content[place] ^ 1]) + content[place + 1 :]


def test_an_interrupted_fit_resumes_to_the_same_guard(fit, home, monkeypatch, tmp_path):
    calls, run_attack = [], attacking.run_attack

    def interrupted(attack, *arguments, **options):
        calls.append(type(attack).__name__)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return run_attack(attack, *arguments, **options)

    monkeypatch.setattr(attacking, "run_attack", interrupted)
    assert fit()[0] != 0
    assert not (tmp_path / "guard").exists()
    part = min((tmp_path / "guard.unfinished").glob("*.parquet"))
    part.write_bytes(flipped(part.read_bytes(), 100))
    code, _, err = fit()
    assert code == 1
    assert re.search(f"Error: .* is damaged .{part.name}.* delete that file.*\n$", err)
    part.unlink()
    code, out, err = fit()
    assert code == 0
    assert not (tmp_path / "guard.unfinished").exists()
    assert "resuming" in err
    for name in ("guard.json", "detector/state.safetensors"):
        assert (tmp_path / "guard" / name).read_bytes() == (home / "guard" / name).read_bytes()

    held_out = len(ROWS) // 3
    low, high = conformal.false_alarm_range(held_out, 0.05)
    assert f"Fitted on {len(ROWS) - held_out} texts, and measured on {held_out} others" in out
    assert f"own rate is {100 * low:.2g}% to {100 * high:.2g}%" in out
    assert "Fooling rate of saliency" in out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--false-alarms", "0.001"], "--false-alarms 0.001 needs at least 1,059: 999 to set"),
        (["--false-alarms", "5"], "must be a share, as 0.05 is for 5%"),
        (["--false-alarms", "nan"], "must be a share"),
        (["--budget", "0"], "--budget is 0"),
        (["--data", "repeats.csv"], "its 40 distinct texts are too few"),
        (["--data", "wrong.csv"], "far below the 33% of guessing"),
        (["--data", "one.csv"], "are all 'Cross', and the guard would flag every other class"),
        (["--out", "."], "is the working folder"),
        (["--out", "old"], "holds something besides a guard"),
        (["--out", "data.csv"], "holds something besides a guard"),
    ],
)
def test_a_fit_that_cannot_work_says_why(fit, arguments, message, tmp_path):
    pd.concat([ROWS[:40]] * 5).to_csv("repeats.csv")
    ROWS.assign(label=[(row + 1) % 3 for row in ROWS.index]).to_csv("wrong.csv")
    make_rows(400).query("label == 2").assign(label="Cross").to_csv("one.csv")
    (tmp_path / "old/detector").mkdir(parents=True)
    (tmp_path / "old/detector/notes.txt").touch()
    code, _, err = fit(*arguments)
    assert code == 1
    assert message in err
    assert not (tmp_path / "guard").exists()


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
        ("detector/settings.json", rb'"epochs": 8', b'"epochs": 9', "is damaged"),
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


def test_a_score_that_is_not_finite_is_no_verdict_even_from_one_late_window(home):
    guard = Guard.load(home / "guard")
    victim = guard._judge.victim
    victim.model.get_input_embeddings().weight[victim.tokenizer.get_vocab()["auto"]] = torch.nan
    for text in ("auto", f"{FILLER} auto"):
        with pytest.raises(ResidueError, match="is nan, so it cannot be judged"):
            guard.scan([text])


def test_threads_that_share_a_guard_get_what_each_gets_alone(guard):
    texts = [NEW[0], NEW[-1], FILLER, f"{FILLER} {NEW[-1]}"]
    alone, usual = [guard.scan([text]) for text in texts], sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            assert list(pool.map(lambda text: guard.scan([text]), texts * 15)) == alone * 15
    finally:
        sys.setswitchinterval(usual)


@pytest.mark.parametrize("side", ["right", "left"])
def test_a_long_text_gets_its_highest_window_and_the_models_own_prediction(side, home):
    victim = TextVictim.load(home / "model", "cpu", "float32")
    victim.tokenizer.truncation_side = side
    judge = verdicts.Judge(victim, DeepResidue.load(home / "guard/detector"), CLASSES)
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
def test_a_word_amid_filler_is_flagged_named_and_marked(side, classifier_folder, monkeypatch):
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
    clean, verdict = verdicts.Judge(victim, detector, CLASSES, 0).verdicts([FILLER * 2, text])
    assert (clean.flagged, verdict.flagged) == (False, True)
    assert verdict.suspect_spans == [(len(FILLER), len(FILLER) + 4)]

    monkeypatch.setattr(page, "MOST_CHARACTERS", 100)
    findings = page.Findings("text")
    findings.add(text, verdict)
    [shown] = findings.shown[True]
    assert ("auto", True) in shown.pieces
    assert sum(len(piece) for piece, _ in shown.pieces) < 120


def test_the_threshold_is_set_on_whole_texts_and_the_time_left_is_the_whole_fits(fit, monkeypatch):
    """On a clock that counts the tokens which the model reads."""
    tails = [" ".join(make_rows(row % 4 * 5, seed=row).text) for row in range(len(ROWS))]
    texts = ROWS.text + [tail and f"{' and the' * 30} {tail}" for tail in tails]
    ROWS.assign(text=texts).to_csv("long.csv", index=False)
    clock, lines = SimpleNamespace(now=0, monotonic=lambda: clock.now / 100), []

    def tick(module, inputs):
        if isinstance(module, torch.nn.Embedding) and module.num_embeddings > 100:
            clock.now += inputs[0].numel()

    for module in (progress, forecast):
        monkeypatch.setattr(module, "time", clock)
    monkeypatch.setattr(progress.logger, "info", lambda *line: lines.append((clock.now, line[0])))
    with torch.nn.modules.module.register_module_forward_pre_hook(tick):
        code, _, err = fit("--data", "long.csv", "--false-alarms", "0.1", "--budget", "2")
    assert code == 0, err

    ends = [
        (now, now + 100 * pd.Timedelta(left[1]).total_seconds())
        for now, line in lines
        if (left := re.search(r"([\d:]+) left", line))
    ]
    assert ends[0][0] < 0.2 * clock.now
    assert [end for _, end in ends] == pytest.approx([clock.now] * len(ends), rel=0.25)

    division = divide(read_labelled(Path("long.csv"), FileOptions()), 0.1, 2, 1000, 0)
    held_out = Guard.load("guard").scan([division.data.texts[row] for row in division.held_out])
    assert sum(one.truncated for one in held_out) > 20
    assert sum(one.flagged for one in held_out) == (len(held_out) + 1) // 10 - 1


@pytest.mark.parametrize("texts", ["one text", ROWS, ["fine", None], ["a" * 100_001], ["\ud83d"]])
def test_what_is_no_list_of_texts_is_refused(guard, texts):
    with pytest.raises(ResidueError, match=r"scan takes a list|texts\[\d\]"):
        guard.scan(texts)


def test_scan_keeps_every_row_and_column_and_agrees_with_python(scan, guard, monkeypatch):
    monkeypatch.setattr(scanning, "TEXTS_TOGETHER", 4)
    texts = [*NEW, *AWKWARD_TEXTS.values(), "NA", "007", 'a "quoted",\nsad film']
    table = pd.DataFrame(
        {"id": [f"0{row}" for row in range(len(texts))], "Text": texts, "score": "x"}
    )
    found, out, _ = scan(table)
    assert list(found) == ["id", "Text", "input_score", *scanning.COLUMNS]
    assert found.iloc[:, :3].to_numpy().tolist() == table.to_numpy().tolist()
    verdicts = guard.scan(texts)
    assert found.score.astype(float).tolist() == pytest.approx(
        [v.score for v in verdicts], abs=2e-4
    )
    assert found[["prediction", "flagged", "suspect_words"]].to_numpy().tolist() == [
        [one.prediction, str(one.flagged), " ".join(one.suspect_words)] for one in verdicts
    ]
    assert found.Text[found.truncated == "True"].tolist() == [AWKWARD_TEXTS["too long"]]
    assert f"Flagged {sum(one.flagged for one in verdicts)} of {len(texts)} texts" in out


def test_a_text_that_just_fits_is_not_truncated(guard):
    assert [one.truncated for one in guard.scan(["sad " * 62, "sad " * 63])] == [False, True]


def test_users_text_stays_text_in_the_csv_and_the_page(scan, tmp_path, monkeypatch):
    monkeypatch.setattr(page, "MOST_ROWS", 4)
    texts = ["=1+1 <script>alert(1)</script>", "a <b>car</b> left me wrothful", *NEW]
    found, *_ = scan(pd.DataFrame({"text": texts, "@note": "-x"}), "--html", "page.html")
    assert (found.text[0], found["'@note"][0]) == (f"'{texts[0]}", "'-x")
    html = (tmp_path / "page.html").read_text()
    assert "<mark>wrothful</mark>" in html
    assert "&lt;b&gt;" in html
    assert not any(tag in html for tag in ("<script", "<b>"))
    assert "These are the first 4." in html


def test_a_fault_late_in_the_file_leaves_the_old_output(residue, home, tmp_path):
    (tmp_path / "out.csv").write_text("old")
    (tmp_path / "new.jsonl").write_text('{"text": "sad"}\n' * 600 + '{"text": [1]}\n')
    code, _, err = residue("scan", home / "guard", "new.jsonl", "--out", "out.csv")
    assert (code, (tmp_path / "out.csv").read_text()) == (1, "old")
    assert "line 601" in err
    assert "texts scanned" not in err


def test_scanning_the_originals_of_attacks_says_so(scan):
    _, out, err = scan(pd.DataFrame({"text": NEW, "adversarial_text": NEW}))
    assert "in 'text'" in out
    assert "add --text-column adversarial_text" in err


def test_the_commands_and_the_guard_import_nothing_of_the_studys(home, tmp_path):
    """In a process of its own, which also starts transformers as the commands do."""
    ROWS[:3].to_csv(tmp_path / "few.csv", index=False)
    code = """if True:
        import contextlib, sys
        from residue.cli.app import main
        for command in sys.argv[1:]:
            with contextlib.suppress(SystemExit):
                main(command.split("|"))
        from residue import Guard
        Guard.load("guard").scan(["sad"])
        print(*sys.modules)
    """
    commands = (
        f"attack|--model|{home}/model|--data|few.csv|--out|attacked.csv",
        f"fit|--model|{home}/model|--data|{home}/texts.csv|--out|guard|--budget|1",
        "scan|guard|few.csv|--out|scanned.csv|--html|scanned.html",
    )
    printed = subprocess.check_output(
        [sys.executable, "-c", code, *commands], cwd=tmp_path, text=True
    )
    assert printed.count("Wrote") == 3
    imported = set(printed.splitlines()[-1].split())
    unwanted = {"snakemake", "datasets", "torchvision", "seaborn", "matplotlib", "residue.study"}
    assert "transformers" in imported
    assert not imported & unwanted


def test_a_guard_of_the_first_format_gives_the_verdicts_that_it_gave():
    folder = FIRST_FORMAT
    stored = json.loads((folder / "verdicts.json").read_text())
    verdicts = Guard.load(folder / "guard", folder / "model").scan(list(stored))
    for one, (prediction, score, suspects) in zip(verdicts, stored.values(), strict=True):
        assert (one.prediction, one.suspect_words) == (prediction, suspects)
        assert one.score == pytest.approx(score, abs=0.002)
