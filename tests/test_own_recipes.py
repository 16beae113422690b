"""TextFooler and BAE on our engine. `test_recipes` compares them with TextAttack's."""

import numpy as np
import pytest
import torch
import transformers
from tiny import AWKWARD_TEXTS, make_rows
from tiny_recipes import ADVERB, as_predicted, save_files, tools_with

from residue.attacks.records import RECORDS
from residue.attacks.registry import ATTACKS
from residue.attacks.search.constraints import PATIENCE
from residue.attacks.search.runner import run_attack
from residue.core.errors import ResidueError
from residue.text.edits import Edit, apply_edits
from residue.victims.text.companions import MaskedModel, SentenceEncoder
from residue.victims.text.victim import TextVictim

NAMES = ["textfooler", "bae", "bae_insert"]
SHORT = make_rows(10).text.tolist()
# Sentence similarity is checked from 15 words up.
LONG = [" and ".join(SHORT[at : at + 3]) + " ." for at in range(4)]
NOT_PROSE = "@sad big.org/car [MASK] 5 miles ca n't"
UNREAD = ". " * 62 + "big house"
TEXTS = [*SHORT, *LONG, *AWKWARD_TEXTS.values(), f"{NOT_PROSE} {SHORT[0]}", UNREAD]


@pytest.fixture(scope="module")
def victim(stubborn):
    return TextVictim.load(stubborn, "cpu", "float32")


@pytest.fixture(scope="module")
def files(tmp_path_factory, wordnet):
    return save_files(tmp_path_factory.mktemp("data"), wordnet)


@pytest.fixture(scope="module")
def attack(victim, wordnet, files):
    def run(name, texts, search="exact", shift=0, victim=victim, flags=None, **settings):
        examples, tools = (
            as_predicted(victim, texts, shift),
            tools_with(files, victim, wordnet, search),
        )
        return run_attack(ATTACKS[name](**settings), examples, tools, flags)

    return run


@pytest.fixture(scope="module", params=["exact", "screened"])
def search(request):
    return request.param


@pytest.fixture(scope="module", params=NAMES)
def run(request, attack, search):
    return request.param, attack(request.param, TEXTS, search)


def test_each_input_has_one_record_with_no_budget_whose_edits_explain_it(run, tmp_path):
    RECORDS.write(tmp_path / "records", run[1])
    stored = RECORDS.read(tmp_path / "records")
    assert stored.budget.isna().all()
    for text, record in zip(TEXTS, stored.itertuples(), strict=True):
        assert apply_edits(text, [Edit(**edit) for edit in record.edits]) == record.text


def test_a_text_is_changed_only_if_that_fools_the_victim(run, victim):
    _, records = run
    before, after = (victim.outputs(list(own)).predictions for own in (TEXTS, records.text))
    assert records.changed.tolist() == (before != after).tolist()
    assert records.changed.any()


def test_only_prose_that_the_victim_reads_is_edited_and_no_stop_word(run):
    name, records = run
    assert records.text.iloc[-2].startswith(NOT_PROSE)
    assert (records.text.iloc[-1], records.queries.iloc[-1]) == (UNREAD, 1)
    swaps = [
        (text[edit["start"] : edit["end"]], edit["new"])
        for text, edits in zip(TEXTS, records.edits, strict=True)
        for edit in edits
    ]
    assert any(not old for old, _ in swaps) == (name == "bae_insert")
    assert not [old for old, new in swaps if old in ("the", "and", "a", "me") or new == ADVERB]


def test_order_and_company_change_nothing(run, attack, search):
    name, records = run
    assert attack(name, TEXTS[::-3], search).text.tolist() == records.text[::-3].tolist()


@pytest.mark.parametrize("name", NAMES)
def test_the_similarity_threshold_rejects_candidates(attack, search, name):
    assert attack(name, LONG, search, similarity=-1).changed.any()
    assert not attack(name, LONG, search, similarity=1).changed.any()


@pytest.mark.parametrize("most", [2, 5])
def test_no_text_costs_more_than_the_most_queries(attack, search, most):
    assert attack("bae", SHORT + LONG, search, max_queries=most).queries.max() == most


def test_a_text_that_the_victim_gets_wrong_is_left_alone(attack, search):
    records = attack("bae", SHORT, search, shift=1)
    assert (records.text.tolist(), set(records.queries)) == (SHORT, {1})


def test_no_inputs_give_no_records(attack):
    assert attack("bae", []).empty


def test_the_screen_saves_queries(attack):
    exact, screened = (attack("bae_insert", LONG, search) for search in ("exact", "screened"))
    assert screened.queries.sum() < exact.queries.sum() / 2


@pytest.mark.parametrize("name", NAMES)
def test_the_screen_loses_no_success(attack, name):
    exact, screened = (attack(name, SHORT, search).changed for search in ("exact", "screened"))
    assert screened[exact].all()


def test_a_budget_keeps_the_successes_that_need_no_more_edits(attack):
    free, held = attack("textfooler", SHORT + LONG), attack("textfooler", SHORT + LONG, budgets=[1])
    assert {1, 2} <= set(edits := free.edits.map(len))
    assert held.text.tolist() == np.where(edits == 1, free.text, SHORT + LONG).tolist()


def test_a_detector_that_flags_everything_stops_the_attack(attack, search):
    records = attack("bae", SHORT, search, flags=lambda outputs: np.ones(len(outputs), bool))
    assert not records.changed.any()


def test_the_encoder_gives_up_on_a_word_whose_nearest_swaps_all_fail(attack, monkeypatch):
    asked, embeddings = [], SentenceEncoder.embeddings
    monkeypatch.setattr(
        SentenceEncoder,
        "embeddings",
        lambda own, groups: asked.extend(groups) or embeddings(own, groups),
    )
    attack("bae", LONG[:1], "screened", similarity=1)
    assert 0 < len(asked) < 2 * len(LONG[0].split())  # A failed search is made twice.
    assert {len(set(texts)) for texts in asked} <= {PATIENCE, PATIENCE + 1}  # With the original.


def test_a_search_runs_in_bfloat16(attack, stubborn):
    victim = TextVictim.load(stubborn, "cpu", "bfloat16")
    assert attack("bae_insert", LONG, "screened", victim=victim).changed.any()


def test_the_masked_model_proposes_what_its_whole_head_would(victim, files):
    texts = ["the [MASK] film", "a big old car made me [MASK] .", ". " * 600 + "[MASK]"]
    ours = MaskedModel(files.language_model, victim, 5)
    stock = transformers.pipeline("fill-mask", str(files.language_model), top_k=20, device="cpu")
    words = [[one["token_str"].removeprefix("##") for one in stock(text)] for text in texts[:2]]
    expected = [list(filter(str.isalnum, own))[:5] for own in words]
    assert ours.proposals([texts[:1], texts[1:]]) == [expected[:1], [expected[1], []]]


def test_padding_does_not_change_an_embedding(victim, files):
    model = transformers.AutoModel.from_pretrained(files.encoder)
    ours = SentenceEncoder(files.encoder, victim)
    with torch.no_grad():
        means = [model(**ours.tokenizer(one, return_tensors="pt"))[0][0].mean(0) for one in SHORT]
    expected = [mean / mean.norm() for mean in means]
    np.testing.assert_allclose(ours.embeddings([SHORT])[0], np.stack(expected), atol=1e-5)


def test_a_classifier_is_refused_as_the_masked_model(victim, stubborn):
    with pytest.raises(ResidueError, match="is not a trained BertForMaskedLM"):
        MaskedModel(stubborn, victim, 5)
