"""The attack on word pieces, the probe on few components, and the two views of our own."""

import numpy as np
import pandas as pd
import pytest
import torch
from in_process import Study, load
from made_up import features
from project import tiny_study
from sklearn.decomposition import PCA
from tiny import AWKWARD_TEXTS, make_rows
from transformers import XLMRobertaTokenizer

from residue.attacks.base import Example, Tools
from residue.attacks.saliency_pieces import SaliencyPieces
from residue.attacks.search.runner import run_attack
from residue.core.errors import ResidueError
from residue.detectors.base import FittingData
from residue.detectors.features import Pairs
from residue.detectors.residue import Residue
from residue.study.analysis import reduced_probe
from residue.study.report.figures.surface import points
from residue.study.report.results import Results
from residue.victims.text.victim import TextVictim

TEXTS = [*make_rows(12).text, "happy zxqv car", "big old", "the films made me sad"]


def naive_pieces(victim, wordnet, text, label, budget):
    """On token numbers, one candidate at a time, through Hugging Face's own forward pass."""
    model, tokenizer, target = victim.model, victim.tokenizer, torch.tensor([label])

    def loss(**inputs):
        return torch.nn.functional.cross_entropy(model(**inputs).logits.double(), target)

    ids = tokenizer(text).input_ids
    embedded = model.get_input_embeddings()(torch.tensor([ids])).requires_grad_()
    loss(inputs_embeds=embedded).backward()
    for at in (embedded.grad[0, 1:-1].norm(dim=1).argsort(descending=True)[:budget] + 1).tolist():
        senses = wordnet.senses(tokenizer.convert_ids_to_tokens(ids[at]))
        names = list(dict.fromkeys(name for sense in senses for name in sense.names))[:11]
        options = [
            [*ids[:at], new, *ids[at + 1 :]] for new in tokenizer.convert_tokens_to_ids(names)
        ]
        ids = max(options, key=lambda own: loss(input_ids=torch.tensor([own])), default=ids)
    return tokenizer.decode(ids, skip_special_tokens=True)


def test_the_attack_on_pieces_matches_a_naive_loop_where_each_word_is_one_piece(victim, wordnet):
    examples = [Example(text, text, 1) for text in [*TEXTS[:12], "big old"]]
    records = run_attack(SaliencyPieces(budgets=[1, 4]), examples, Tools(victim, wordnet))
    expected = [naive_pieces(victim, wordnet, one.text, 1, n) for one in examples for n in (1, 4)]
    assert records.text.tolist() == expected
    new = {edit["new"] for edits in records.edits for edit in edits}
    assert "" in new and len(new) > 1


def test_only_the_first_piece_of_a_word_of_prose_is_edited(victim, wordnet):
    texts = [*AWKWARD_TEXTS.values(), "films zxqv @sad big.org/car"]
    examples = [Example(str(row), text, 0) for row, text in enumerate(texts)]
    records = run_attack(SaliencyPieces(budgets=[40]), examples, Tools(victim, wordnet))
    assert records.changed.sum() > 3 and not records.text.str.contains("UNK").any()
    *_, rest, first, handle, link = ["", *records.text.iloc[-1].split()]
    assert (
        rest.endswith("s") and first.endswith("xqv") and (handle, link) == ("@sad", "big.org/car")
    )


def test_a_vocabulary_that_marks_the_start_of_a_word_has_its_synonyms_found(victim, wordnet):
    pieces = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", "▁a", "▁happy", "▁glad"]
    tokenizer = XLMRobertaTokenizer(vocab=[(one, -1.0) for one in pieces], model_max_length=64)
    other, searched = TextVictim(victim.model, tokenizer, "cpu", "float32"), []
    other.search = lambda texts: searched.extend(texts) or TextVictim.search(other, texts)
    run_attack(SaliencyPieces(budgets=[1]), [Example("a", "happy", 0)], Tools(other, wordnet))
    assert searched == ["happy", "<unk>", "glad"]


def test_the_reduced_probe_scores_as_one_on_scikit_learns_components(monkeypatch):
    monkeypatch.setattr(reduced_probe, "COMPONENTS", 3)
    random = np.random.default_rng(0)
    clean, originals, attacked = random.normal(2, np.arange(8, 0, -1), (3, 200, 8))
    attacked += 3
    pca = PCA(3).fit(clean)

    def pairs(change):
        return Pairs(*(features(embeddings=change(side)) for side in (originals, attacked)))

    (probe := Residue()).fit(FittingData(pairs(pca.transform), features(embeddings=clean), 0))
    guide = reduced_probe.fit_reduced(Residue(), pairs(np.array), features(embeddings=clean), 0)
    expected = probe.score(features(embeddings=pca.transform(attacked)))
    np.testing.assert_allclose(attacked @ guide.weight + guide.bias, expected, atol=1e-3)


@pytest.mark.parametrize(
    ("own", "fault"),
    [
        ("main_attack: pwws", "saliency as the main attack"),
        ("attack_settings: {saliency_pieces: {budgets: [2]}}", "must include main_budget"),
        ("attack_settings: {saliency: {synonyms: 5}}", "synonyms: must be the main attack's"),
        ("attack_samples: {saliency_pieces: {test: 9}}", "test: must be the main attack's"),
    ],
)
def test_a_ladder_that_would_compare_unlike_attacks_is_refused(own, fault):
    listed = "attacks: [saliency, pwws, saliency_pieces]"
    with pytest.raises(ResidueError, match=fault):
        load(f"task_settings: {{glosses: {{{listed}, {own}}}}}")


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ladder")
    overlay = tiny_study(folder) | {"detectors": ["residue", "fgws", "fgws_untuned"]}
    task = overlay["task_settings"]["moods"]
    task["attacks"] += ["saliency_pieces"]
    task["attack_settings"]["saliency_pieces"] = {"budgets": [3], "synonyms": 4}
    task["attack_samples"] |= {"saliency_avoiding": {"test": 40}, "saliency_pieces": {"test": 60}}
    task |= {"transfer": False, "costly_budgets": {"saliency": [1]}}
    return Study(folder, overlay).build("ladder", "figure_surface", "results/tiny/metrics.csv")


@pytest.mark.workflow
def test_each_step_of_the_ladder_shows_the_numbers_that_it_moves(study):
    table = pd.read_csv(study.results / "tables/ladder.csv")
    rows = study.metrics().query("budget == 3 and fitted_on.isna()")
    rows = rows.fillna({"detector": "", "protocol": ""})
    found = rows.set_index(["attack", "metric", "detector", "protocol"])
    expected = {
        (1, "Fooling rate"): ("saliency_pieces", "fooling_rate", "", ""),
        (1, "Residue"): ("saliency_pieces", "best_f1", "residue", "in_sample"),
        (1, "FGWS"): ("saliency_pieces", "best_f1", "fgws_untuned", "paper"),
        (1, "Avoiding"): ("saliency_pieces", "fooling_rate_reduced", "", "in_sample"),
        (2, "Fooling rate"): ("saliency", "fooling_rate", "", ""),
        (2, "Residue"): ("saliency", "best_f1", "residue", "in_sample"),
        (2, "FGWS"): ("saliency", "best_f1", "fgws_untuned", "paper"),
        (2, "Avoiding"): ("saliency", "fooling_rate_reduced", "", "in_sample"),
        (3, "Residue"): ("saliency", "best_f1", "residue", "paper"),
        (3, "Avoiding"): ("saliency", "fooling_rate_reduced", "", "paper"),
        (4, "FGWS"): ("saliency", "best_f1", "fgws", "paper"),
        (5, "Avoiding"): ("saliency_avoiding", "fooling_rate", "", ""),
    }
    shown = table[["Fooling rate", "Residue", "FGWS", "Avoiding"]].stack().dropna().to_dict()
    assert shown == {place: found.value[key] for place, key in expected.items()}
    assert len({found.n[key] for (_, name), key in expected.items() if name == "Avoiding"}) == 1
    assert table.Avoiding[3] < table["Fooling rate"][2]


@pytest.mark.workflow
def test_the_surface_has_each_detector_at_the_share_that_the_successes_changed(study, monkeypatch):
    monkeypatch.setattr("residue.study.report.figures.surface.FEWEST_PAIRS", 1)
    run = study.results / "work/moods/seed-0"
    scores = pd.read_parquet(run / "scores/saliency/residue.parquet").query("successful")
    attacked = pd.read_parquet(run / "attacks/saliency/test-0-60.parquet")
    attacked = attacked.merge(scores[["id", "budget"]].drop_duplicates())
    shares = attacked.edits.map(len) / attacked.text.str.split().map(len)
    rows = points(Results.read(study.results), "moods", "saliency")
    assert sorted(set(rows.detector)) == ["fgws", "fgws_untuned", "residue"]
    for _, own in rows.groupby("detector"):
        assert own.x.tolist() == pytest.approx(shares.groupby(attacked.budget).mean().tolist())


@pytest.mark.workflow
def test_another_sample_of_the_avoiding_attack_keeps_no_stored_step_of_the_ladder(study):
    def planned(size):
        own = {
            "task_settings": {"moods": {"attack_samples": {"saliency_avoiding": {"test": size}}}}
        }
        start = {"study": "again", "start_from": str(study.results)}
        return {
            job.rule for job in Study(study.folder, study.overlay, own, start).planned("ladder")
        }

    assert "evaluate_reduced" in planned(50) - planned(40)
