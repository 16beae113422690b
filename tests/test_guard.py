"""`residue fit` and `residue scan`, and `Guard` in Python."""

import json
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from guarded import FILLER, NEW, QUICK, ROWS
from tiny import AWKWARD_TEXTS, make_rows

from residue import Guard, ResidueError
from residue.detectors.second_look.first_pass import glance
from residue.guard import page, scanning
from residue.guard.division import FitOptions, divide
from residue.stats import conformal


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
def test_the_false_alarm_rate_holds_on_average_and_stays_below_its_bound(texts, rate):
    samples = np.random.default_rng(0).uniform(size=(4000, texts))
    own_rates = np.array([1 - conformal.threshold(scores, rate) for scores in samples])
    assert rate - 1 / (texts + 1) < own_rates.mean() < rate + 0.002
    bound = conformal.false_alarm_bound(texts, rate)
    assert (own_rates > bound).mean() == pytest.approx(0.05, abs=0.012)


def test_the_texts_of_the_fit_can_only_raise_the_threshold_and_mend_an_unlucky_one():
    samples = np.random.default_rng(0).uniform(size=(2000, 600))
    alone, with_alike, with_easy = (
        np.array([1 - conformal.threshold(own[:200], 0.05, own[200:] * scale) for own in samples])
        for scale in (0, 1, 0.5)
    )
    assert (with_alike <= alone).all() and (with_easy == alone).all()
    assert (alone > 0.07).mean() > 0.08 and (with_alike > 0.07).mean() < 0.02


def test_a_hundred_texts_at_five_percent_give_at_most_nine():
    assert round(conformal.false_alarm_bound(100, 0.05), 2) == 0.09
    assert [conformal.fewest_texts(rate) for rate in (0.05, 0.01, 0.03)] == [19, 99, 33]


def test_the_guard_flags_swaps_names_them_and_spells_classes_as_the_file_did(guard):
    verdicts = guard.scan(NEW)
    assert [one.prediction for one in verdicts[:3]] == ["Gloomy", "Cheerful", "Cross"]
    assert [one.suspect_words[:1] for one in verdicts[-2:]] == [["dolorous"], ["wrothful"]]
    assert all(one.flagged == (one.score > guard.threshold) for one in verdicts)
    assert np.mean([one.flagged for one in guard.scan(make_rows(300, seed=9).text)]) < 0.15
    assert guard.scan([]) == []


@pytest.mark.parametrize("others", [{}, {"created": "2024-01-01"}, {"rating": 9}])
def test_a_fit_needs_no_labels_and_learns_the_same_without(others, fit, home, tmp_path):
    ROWS[["text"]].assign(**others).to_csv("bare.csv", index=False)
    code, out, err = fit("--data", "bare.csv", "--attacked-texts", "0")
    assert code == 0, err
    assert ("'9' is unknown" in err) == ("--label-column" in err) == ("rating" in others)
    assert "Answers kept" in out and "Accuracy" not in out
    name = "guard/detector/state.safetensors"
    assert (tmp_path / name).read_bytes() == (home / name).read_bytes()
    assert Guard.load("guard").scan(NEW[:1])[0].prediction == "gloomy"


def test_the_fit_says_what_it_measured_and_sets_the_threshold_on_held_out_texts(home, guard):
    rows = divide(ROWS.text.tolist(), FitOptions()).held_out
    held_out, labels = guard.scan(ROWS.text.iloc[rows]), ROWS.label.iloc[rows]
    assert sum(one.flagged for one in held_out) == (len(rows) + 1) // 20 - 1
    measured = json.loads((home / "guard/guard.json").read_text())["measured"]
    right = ([one.repaired_prediction for one in held_out] == labels).sum()
    assert measured["accuracy_with_guard"] == [right, len(rows)]
    assert list(measured["trials"]) == ["pwws", "typos", "disguises", "concatenation", "filler"]
    for name in ("disguises", "filler"):
        counts = measured["trials"][name]
        assert counts["caught"][0] == counts["fooled"][0] > 0
        assert counts["right_with_guard"][0] > counts["right"][0]


def test_the_fits_page_marks_the_edits_and_keeps_text_as_text(fit, tmp_path):
    ROWS.assign(text=ROWS.text + " <b>").to_csv("marked.csv", index=False)
    assert fit("--data", "marked.csv", "--html", "report.html")[0] == 0
    html = (tmp_path / "report.html").read_text()
    assert re.search("<del>(sad|happy|angry|glad|lonely|furious)</del><ins>", html)
    assert "&lt;b&gt;" in html and "<b>" not in html


def test_another_rate_of_false_alarms_needs_no_new_fit(guard, scan):
    texts = ROWS.text.iloc[divide(ROWS.text.tolist(), FitOptions()).held_out]
    lenient = guard.with_false_alarms(0.3)
    held_out = [one.score for one in guard.scan(texts)]
    together = [*held_out, *guard._judge.detector.state["clean.words"]]
    bars = (sorted(own)[-int((len(own) + 1) * 0.3)] for own in (held_out, together))
    assert lenient.threshold == pytest.approx(max(bars), abs=1e-3)
    expected = sum(one.flagged for one in lenient.scan(texts))
    assert 0.2 * len(texts) < expected < 0.3 * len(texts)
    assert (guard.false_alarms, lenient.false_alarms) == (0.05, 0.3)
    assert f"Flagged {expected} of" in scan(texts.to_frame(), "--false-alarms", "0.3")[1]
    with pytest.raises(ResidueError, match=r"0\.001 needs 999 held-out texts"):
        guard.with_false_alarms(0.001)


@pytest.mark.parametrize(
    "word",
    [
        "h a p p y",
        "h4ppy",
        "ｈａｐｐｙ",
        "hаppу",
        "ha\u3164ppy",
        "h.4.p.p.y",
        "ha<b></b>ppy",
        "h*ppy",
        "hap py",
    ],
)
def test_a_disguise_is_flagged_named_and_repaired_if_it_changes_the_answer(word, guard):
    texts = [f"the {start} made me {word}" for start in ("old film", "big house", "new car")]
    changed = [one for one in guard.scan(texts) if one.prediction != "Cheerful"]
    assert changed
    for one in changed:
        assert (one.reason, one.suspect_words) == ("disguise", [word])
        assert one.repaired_prediction == "Cheerful"


@pytest.mark.parametrize("side", ["right", "left"])
def test_filler_is_flagged_only_if_the_rest_disagrees_with_it(side, home):
    guard = Guard.load(home / "guard")
    guard._judge.victim.tokenizer.truncation_side = side
    ends = ["the big car left me happy", "the big car left me lonely"]
    hidden, alike = guard.scan(
        FILLER + end if side == "right" else f"{end} {FILLER}" for end in ends
    )
    assert (hidden.prediction, hidden.reason) == ("Gloomy", "filler")
    assert hidden.repaired_prediction == "Cheerful"
    assert alike.truncated and alike.reason != "filler"


@pytest.mark.parametrize(
    "filler", [FILLER, " ".join(f"no {number} sad clerks of state ." for number in range(40))]
)
def test_the_real_text_is_found_in_the_middle_of_filler(filler, guard):
    [one] = guard.scan([f"{filler} a quiet friend left us happy . {filler} thank you all"])
    assert (one.reason, one.repaired_prediction) == ("filler", "Cheerful")


def test_a_long_text_like_those_of_the_fit_is_no_filler_though_its_end_disagrees(guard):
    rows = make_rows(60, seed=4)
    text = " ".join([*rows.text[rows.label == 0].sample(frac=1, random_state=0), NEW[1]])
    words = text.split()
    np.random.default_rng(0).shuffle(head := words[:80])  # So few words would repeat themselves.
    [one] = guard.scan([" ".join(head + words[80:])])
    assert one.truncated and one.reason != "filler"


def test_a_scan_says_when_the_texts_are_unlike_those_of_the_fit(scan):
    _, like, _ = scan(make_rows(40, seed=11))
    _, unlike, _ = scan(pd.DataFrame({"text": [f"shares fell {n} points" for n in range(40)]}))
    assert "Expect about 5%" in like and "unlike" not in like
    assert "Expect" not in unlike and "unlike those that the guard was fitted on: 40" in unlike


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--false-alarms", "0.001"], "--false-alarms 0.001 needs at least 1,059: 999 to set"),
        (["--false-alarms", "5"], "must be a share, as 0.05 is for 5%"),
        (["--false-alarms", "nan"], "must be a share"),
        (["--budget", "0"], "--budget is 0"),
        (["--extra-cost", "nan"], "--extra-cost is nan"),
        (["--extra-cost", "1"], "do without one by setting --extra-cost below 1"),
        (["--data", "repeats.csv"], "40 distinct texts are too few"),
        (["--data", "wrong.csv"], "far below the 33% of guessing"),
        (["--html", "guard/page.html"], "is inside the guard"),
        (["--out", "mine"], "mine.html would be replaced by the report"),
        (["--label-column", "kind"], "'kind', which is no column"),
        (["--out", "."], "is the working folder"),
        (["--out", "old"], "holds something besides a guard"),
        (["--out", "data.csv"], "holds something besides a guard"),
    ],
)
def test_a_fit_that_cannot_work_says_why(fit, arguments, message, tmp_path):
    pd.concat([ROWS[:40]] * 5).to_csv("repeats.csv")
    ROWS.assign(label=[(row + 1) % 3 for row in ROWS.index]).to_csv("wrong.csv")
    (tmp_path / "mine.html").write_text("my own page")
    (tmp_path / "old/detector").mkdir(parents=True)
    (tmp_path / "old/detector/notes.txt").touch()
    code, _, err = fit(*arguments)
    assert code == 1
    assert message in err
    assert not (tmp_path / "guard").exists()


def test_a_score_that_is_not_finite_is_no_verdict_even_past_the_limit(home):
    guard = Guard.load(home / "guard")
    victim = guard._judge.victim
    victim.model.get_input_embeddings().weight[victim.tokenizer.get_vocab()["auto"]] = torch.nan
    for text in ("auto", f"{FILLER} auto"):
        with pytest.raises(ResidueError, match="damaged"):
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


@pytest.mark.parametrize("texts", ["one text", ROWS, ["fine", None]])
def test_what_is_no_list_of_texts_is_refused(guard, texts):
    with pytest.raises(ResidueError, match=r"scan takes a list|texts\[\d\]"):
        guard.scan(texts)


@pytest.mark.parametrize("bad", ["sad " * 25_001, "sad \ud83d"], ids=["long", "half"])
def test_a_text_that_cannot_be_read_is_flagged_and_stops_no_other(guard, residue, home, bad):
    first, unread, last = guard.scan([NEW[0], bad, NEW[1]])
    assert [first, last] == guard.scan(NEW[:2])
    assert (unread.flagged, unread.reason, unread.prediction) == (True, "unread", "")
    assert guard.scan([bad]) == [unread]
    json.dumps(vars(unread), allow_nan=False)
    with pytest.raises(ResidueError, match=r"texts\[1\]"):
        Guard.fit(home / "model", [NEW[0], bad])

    lines = (json.dumps({"text": text}) for text in [NEW[0], bad, [1], NEW[1]])
    Path("a.jsonl").write_text("\n".join(lines))
    code, out, err = residue(
        "scan", home / "guard", "a.jsonl", "--out", "o.csv", "--html", "o.html"
    )
    assert code == 0 and "Unread: 2" in out and "line 2" in err
    found = pd.read_csv("o.csv", keep_default_na=False)
    assert found.prediction.tolist() == [first.prediction, "", "", last.prediction]
    assert found.flagged[1:3].all() and set(found.reason[1:3]) == {"unread"}


@pytest.mark.parametrize("piece", ["\u0301 ", "a\u200b"])
def test_words_that_the_tokenizer_drops_or_joins_get_no_states_of_their_own(guard, piece):
    victim = guard._judge.victim
    [seen] = glance(victim, [f"sad {piece * 20_000} film"], [1], lambda values: values)
    assert len(seen.values) == len(seen.words) <= victim.max_tokens
    assert (seen.words[0].text, seen.words[-1].text) == ("sad", "film")


def test_a_scan_of_attacks_sees_the_texts_that_the_model_saw(residue, home, guard):
    texts = [f"{start}{text}" for start, text in zip(["- ", "@", "'=", "a;+"], NEW, strict=False)]
    pd.DataFrame({"text": texts}).to_csv("a.csv", index=False)
    residue("attack", "--model", home / "model", "--data", "a.csv", "--no-labels", "--out", "b.csv")
    residue("scan", home / "guard", "b.csv", "--out", "c.csv")
    attacked, scanned = pd.read_csv("b.csv"), pd.read_csv("c.csv")
    assert scanned.text.tolist() == attacked.text.tolist()
    assert scanned.score.tolist() == [one.score for one in guard.scan(texts)]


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
    texts = ["=1+1 <script>alert(1)</script>", "the <b>car</b> left me wrothful", *NEW]
    found, *_ = scan(pd.DataFrame({"text": texts, "@note": "-x"}), "--html", "page.html")
    assert (found.text[0], found["'@note"][0]) == (f"'{texts[0]}", "'-x")
    html = (tmp_path / "page.html").read_text()
    assert "<mark>wrothful</mark>" in html
    assert "&lt;b&gt;" in html
    assert not any(tag in html for tag in ("<script", "<b>"))
    assert "These are the first 4." in html


def test_the_page_shows_a_suspect_in_a_long_text_with_only_what_is_near(guard, monkeypatch):
    monkeypatch.setattr(page, "MOST_CHARACTERS", 100)
    span, findings = (len(FILLER), len(FILLER) + 4), page.Findings("text")
    verdict = replace(guard.scan(NEW[:1])[0], flagged=True, suspect_spans=[span])
    findings.add(f"{FILLER}auto {FILLER}", verdict)
    [shown] = findings.shown[True]
    assert ("auto", True) in shown.pieces
    assert sum(len(piece) for piece, _ in shown.pieces) < 120


def test_a_fault_late_in_the_file_leaves_the_old_output(residue, home, tmp_path):
    (tmp_path / "out.csv").write_text("old")
    (tmp_path / "new.jsonl").write_text('{"text": "sad"}\n' * 600 + '{"text": \n')
    code, _, err = residue("scan", home / "guard", "new.jsonl", "--out", "out.csv")
    assert (code, (tmp_path / "out.csv").read_text()) == (1, "old")
    assert "line 601" in err
    assert "texts scanned" not in err


def test_no_output_goes_into_a_guards_folder(residue, home, tmp_path):
    ROWS[:3].to_csv("few.csv", index=False)
    guard = Guard.fit(home / "model", ROWS.text, attacked_texts=0, extra_cost=0)
    guard.save("guard")
    for flags in (["--out", "guard/out.csv"], ["--out", "out.csv", "--html", "guard/page.html"]):
        code, _, err = residue("scan", "guard", "few.csv", *flags)
        assert code == 1 and "is inside the guard" in err
    with pytest.raises(ResidueError, match="is inside the guard"):
        guard.write_report("guard/detector/page.html")
    assert len([one for one in (tmp_path / "guard").rglob("*") if one.is_file()]) == 3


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
        f"fit|--model|{home}/model|--data|{home}/texts.csv|--out|guard|--budget|1|--extra-cost|0"
        "|--attacked-texts|12",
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
