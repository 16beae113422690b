import csv
import json
import re
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import pandas as pd
import pytest
import torch
import transformers
from scipy.stats import binomtest
from tiny import AWKWARD_TEXTS, CLASSES, make_rows, save_classifier
from tiny_recipes import NEIGHBOURS, save_masked_model, save_word_lists

from residue.attacks.base import Attack, EngineAttack, Proposal
from residue.attacks.own_texts import Result, summarise
from residue.attacks.registry import ATTACKS
from residue.attacks.search.appending import append
from residue.stats.shares import share
from residue.text import word_lists
from residue.user_files.spreadsheet import defuse
from residue.victims.text.victim import TextVictim

COLUMNS = "text,label,adversarial_text,prediction,adversarial_prediction,edits,queries"


class Foreign(Attack):
    source = "textattack"


class Consulting(EngineAttack):
    """It appends the name of a second model's first class."""

    adviser: str = "adviser"

    @property
    def models(self):
        return {"adviser": self.adviser}

    def searches(self, examples, tools):
        adviser = TextVictim.load(tools.models["adviser"], "cpu")
        return [self._search(example.text, adviser.classes[0]) for example in examples]

    def _search(self, text, word):
        yield from ()
        return dict.fromkeys(self.budgets, Proposal(append(text, [word]), 0))


@pytest.fixture
def attack(residue, classifier_folder):
    usual = ["--model", classifier_folder, "--data", "data.csv", "--out", "out.csv"]
    return lambda *more: residue("attack", *usual, "--search-precision", "float32", *more)


def read_output():
    with Path("out.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def assert_refused(outcome, message):
    code, out, err = outcome
    assert (code, out) == (1, "")
    assert re.fullmatch(f"Error: .*{message}.*\n", err)
    assert not Path("out.csv").exists()


def test_inspect_prints_json_and_never_imports_torch(tmp_path):
    (tmp_path / "a.csv").write_text("Title\nReview;Liked\nfine;0.5\ndull;été\nok;0.5\n", "utf-8")
    code = "import sys; sys.modules['torch'] = None; from residue.cli.app import main; main()"
    printed = subprocess.check_output([sys.executable, "-c", code, "inspect", tmp_path / "a.csv"])
    assert json.loads(printed) == {
        "rows": 3,
        "text_column": "Review",
        "label_column": "Liked",
        "classes": {"0.5": 2, "été": 1},
    }


def test_inspect_takes_the_readers_flags(residue):
    Path("a.csv").write_bytes("é,x,1\n".encode("cp1252"))
    flags = ["--no-header", "--text-column", "2", "--label-column", "1", "--encoding", "cp1252"]
    assert json.loads(residue("inspect", "a.csv", *flags)[1])["classes"] == {"é": 1}
    assert_refused(residue("inspect", "a.csv", "--encoding", "utf-8"), "--encoding")
    assert_refused(residue("inspect", "b.csv"), "no such file")


@pytest.mark.parametrize("spellings", [["0", "1", "2"], [name.upper() for name in CLASSES]])
def test_attack_agrees_with_plain_transformers(attack, classifier_folder, spellings):
    tokenizer = transformers.AutoTokenizer.from_pretrained(classifier_folder)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(classifier_folder)

    @torch.no_grad()
    def predict(text):
        logits = model(**tokenizer(text, truncation=True, return_tensors="pt")).logits
        return spellings[logits.argmax()]

    texts = [*make_rows(30).text, *AWKWARD_TEXTS.values()]
    labels = [spellings[row % 3] for row in range(len(texts))]
    pd.DataFrame({"text": texts, "label": labels}).to_csv("data.csv", index=False)
    code, out, err = attack("--budget", 2)
    rows = read_output()

    assert code == 0 and "texts attacked" in err
    assert ",".join(rows[0]) == COLUMNS
    assert [(row["text"], row["label"]) for row in rows] == list(zip(texts, labels, strict=True))
    for row in rows:
        assert row["prediction"] == predict(row["text"])
        assert row["adversarial_prediction"] == predict(row["adversarial_text"])
        words = zip(row["text"].split(), row["adversarial_text"].split(), strict=True)
        assert int(row["edits"]) == sum(old != new for old, new in words) <= 2
        if row["prediction"] != row["label"]:
            assert (row["adversarial_text"], row["queries"]) == (row["text"], "0")
    right = [row for row in rows if row["prediction"] == row["label"]]
    fooled = sum(row["adversarial_prediction"] != row["label"] for row in right)
    assert 0 < fooled <= len(right) < len(rows)
    assert f"Fooling rate: {fooled / len(right):.1%} ({fooled} of {len(right)};" in out


def test_a_file_with_no_right_answer_is_repeated_and_its_formulas_defused(attack, victim):
    wrong = (victim.outputs(["=1+1"]).predictions[0] + 1) % 3
    Path("data.csv").write_text(f"text,label\n=1+1,{wrong}\n")
    code, out, _ = attack()
    [row] = read_output()
    assert (code, row["text"], row["adversarial_text"], row["edits"]) == (0, "'=1+1", "'=1+1", "0")
    assert "got no text right" in out


def test_labels_in_the_wrong_order_stop_the_attack(attack, victim):
    rows = make_rows(15)
    rows["label"] = (victim.outputs(rows.text.tolist()).predictions + 1) % 3
    rows.to_csv("data.csv", index=False)
    code, out, err = attack()
    assert (code, out, Path("out.csv").exists()) == (1, "", False)
    assert re.search("Error: .* 0 of 15 texts right.* would make 15 right\n$", err)


def test_an_attack_gets_the_models_that_it_names(attack, monkeypatch):
    monkeypatch.setitem(ATTACKS.entries, "consulting", f"{__name__}:Consulting")
    assert_refused(attack("--attack", "consulting"), "the model adviser is not a folder")
    save_classifier(Path("adviser"), classes=["yes", "no"])
    assert attack("--attack", "consulting")[0] == 0
    assert {row["adversarial_text"].removeprefix(row["text"]) for row in read_output()} == {
        "",
        " yes",
    }


def test_only_what_could_be_a_formula_gets_an_apostrophe():
    for cell in ["=A1", "+A1", "-1+1", "@home", "\tx", "\rx", "'=A1"]:
        assert defuse(cell) == f"'{cell}"
    assert defuse("-1\n=A1;@b\t+c") == "'-1\n'=A1;'@b\t'+c"
    for cell in ["", "a = b", "-1", "+0.5", "-1e-3", "'tis", "007"]:
        assert defuse(cell) == cell


@pytest.fixture
def small_models(monkeypatch, classifier_folder):
    """The names of the encoder and of the masked model lead to a tiny one, and texts to attack."""
    Path("data.csv").write_text("\n".join(["text", *make_rows(10).text]))
    monkeypatch.setenv("XDG_CACHE_HOME", str(Path("cache").absolute()))
    for name in ATTACKS["bae"]().models.values():
        save_masked_model(Path(name))


@pytest.mark.parametrize("name", ["textfooler", "bae"])
def test_textfooler_and_bae_change_a_text_only_to_fool_the_model(attack, small_models, name):
    lists = save_word_lists(Path("lists"))
    code, _, _ = attack("--attack", name, "--data-dir", lists, "--no-labels", "--budget", 2)
    changed = [row for row in read_output() if row["adversarial_text"] != row["text"]]
    assert code == 0 and changed
    for row in changed:
        assert row["adversarial_prediction"] != row["prediction"] and int(row["edits"]) <= 2


def test_a_word_list_is_downloaded_once_or_the_error_names_the_flag(
    attack, small_models, hub, monkeypatch
):
    (save_word_lists(Path("lists")) / word_lists.NEIGHBOURS_FILE).unlink()
    local = word_lists.Download(f"{hub.address}/neighbours.json")
    download = partial(word_lists.download_neighbours, download=local)
    monkeypatch.setattr(word_lists, "download_neighbours", download)
    flags = "--attack", "textfooler", "--data-dir", "lists", "--no-labels"
    code, _, err = attack(*flags)
    assert code == 1 and "give --data-dir a folder that holds counter_fitted/" in err
    hub.files["neighbours.json"] = json.dumps(NEIGHBOURS).encode()
    assert attack(*flags)[0] == 0
    del hub.files["neighbours.json"]
    assert attack(*flags)[0] == 0


def test_the_interval_is_wilsons():
    # Newcombe (1998) gives 0.2553 to 0.3662 for 81 of 263.
    results = [Result("", "a", "", "a", "b" if row < 81 else "a", 1, 1) for row in range(263)]
    assert "Fooling rate: 30.8% (81 of 263; 95% interval 25.5% to 36.6%)" in summarise(results)


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("--attack nope", "'nope' is unknown: choose from .*saliency"),
        ("--attack foreign", "runs only in the workflow"),
        ("--budget 0", "at least 1"),
        ("--out ./data.csv", "is the input file"),
        ("--out .", "is a folder"),
        ("--out out.xlsx", "end its name with .csv"),
        ("--out data.csv/out.csv", "not a folder that you can write to"),
        ("--wordnet-dir .", "must hold WordNet's files"),
        ("--model .", "no config.json"),
        ("--model /no/such/folder", "neither a folder nor a hub name"),
        ("--model someone/model", "not cached.*Cannot reach"),
        ("--label-column text", "line 2: the label .* is unknown"),
    ],
)
def test_faults_are_found_before_the_model_loads(attack, monkeypatch, more, message):
    monkeypatch.setitem(ATTACKS.entries, "foreign", f"{__name__}:Foreign")
    monkeypatch.delattr("residue.victims.own.model.OwnModel.load")
    assert_refused(attack(*more.split()), message)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"problem_type": "regression"}, "a regression model"),
        ({"problem_type": "multi_label_classification"}, "is unknown. Use the model's"),
        ({"architectures": ["BertForMaskedLM"]}, "not a trained classifier"),
    ],
)
def test_other_kinds_of_model_are_refused(attack, change, message):
    config = save_classifier(Path("model")) / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | change))
    assert_refused(attack("--model", "model"), message)


def test_a_cached_model_works_without_the_hub(attack, classifier_folder):
    cached, commit = Path("cache/models--someone--model"), "a" * 40
    shutil.copytree(classifier_folder, cached / "snapshots" / commit)
    (cached / "refs").mkdir()
    (cached / "refs/main").write_text(commit)
    assert attack("--model", "someone/model")[0] == 0
    assert len(read_output()) == 6


@pytest.mark.parametrize(("count", "total"), [(0, 1), (1, 1), (0, 7), (3, 7), (999, 1000)])
def test_the_interval_is_scipys_at_the_ends_too(count, total):
    low, high = binomtest(count, total).proportion_ci(method="wilson")
    assert share(count, total).endswith(f" {low:.1%} to {high:.1%})")
