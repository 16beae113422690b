import re
import sys

import pytest
import yaml
from in_process import load
from project import ROOT
from pydantic import BaseModel

from residue.attacks.registry import ATTACKS
from residue.core.errors import ResidueError
from residue.detectors.registry import DETECTORS
from residue.study.config.keys import Config
from residue.study.config.selection import detected_budgets, detectors_for, evaded_detectors

EDITS = ROOT / "src/residue/text/edits.py"


def in_task(text, name="glosses"):
    return f"{{tasks: [{name}], task_settings: {{{name}: {{{text}}}}}}}"


@pytest.mark.parametrize(
    ("overlay", "message"),
    [
        ("seed: 1", "seed: unknown key (did you mean seeds?)"),
        ("seeds: [1, 1]", "seeds: has a repeated entry"),
        ("seeds: [-1]", "seeds.0: Input should be greater than or equal to 0, but got -1"),
        ("tasks: [imbd]", "tasks: unknown task 'imbd': choose from glosses, "),
        ("study: ../elsewhere", "study: String should match"),
        ("study: Published", "study: the name 'published' is kept"),
        ("device: gpu", "device: Input should be 'auto', 'cpu' or 'cuda', but got 'gpu'"),
        ("data_dir: no/such/folder", "data_dir: no/such/folder is not a folder"),
        ("{data_dir: ., tasks: [imdb]}", "data_dir: task_settings.imdb.dataset needs imdb/train"),
        ("detectors: [residue, fgsw]", "detectors: unknown detector 'fgsw'"),
        ("detectors: [residue, fgsw_mixed]", "detectors: unknown detector 'fgsw'"),
        ("detector_settings: {residue_mixed: {}}", "it takes those of residue: set them there"),
        ("detector_settings: {own: {kind: 'gone.py:Own'}}", "own: gone.py is not a file"),
        (f"detector_settings: {{own: {{kind: '{EDITS}:Own'}}}}", "edits.py has no class Own"),
        (f"detector_settings: {{own: {{kind: '{EDITS}:Edit'}}}}", "Edit is no detector"),
        (in_task("detectors: [fgsw]"), "glosses.detectors: unknown detector 'fgsw'"),
        (in_task("mix: {attacks: [pws]}"), "glosses.mix.attacks: unknown attack 'pws'"),
        (in_task("attacks: [saliency, pwws_adaptive]"), "pwws_adaptive needs pwws too"),
        (
            in_task("attacks: [saliency, embedding_pgd, embedding_pgd_adaptive]"),
            "embedding_pgd has no form that adapts to a detector",
        ),
        (
            "{detectors: [residue, deep_residue],"
            " task_settings: {glosses: {mix: {attacks: [embedding_pgd]}}}}",
            "mix.attacks: must be attacks on the task's texts, unlike embedding_pgd",
        ),
        (
            "{tasks: [digits], detectors: [residue, deep_residue]}",
            "detectors: deep_residue would run on none of these tasks",
        ),
        (in_task("attacks: [saliency, saliency_adaptive_avoiding]"), "needs saliency_adaptive too"),
        ("detectors: [fgws]", "detectors: must include residue"),
        ("detector_settings: {residue: {epoch: 3}}", "residue.epoch: unknown key (did you mean"),
        ("detector_settings: {uncertainty: {members: 1}}", "detector_settings.uncertainty.members"),
        ("tasks: [l_bus]", "task_settings.l_bus.dataset.train: must name your file"),
        (in_task("training: {learning_rate: fast}"), "glosses.training.learning_rate: Input"),
        (in_task("victim: {model: ./nowhere}"), "victim.model: ./nowhere is not a model's folder"),
        (in_task("victim: {max_tokens: 20}"), "victim.spare_tokens: is more than half"),
        (in_task("attacks: [saliency, pws]"), "glosses.attacks: unknown attack 'pws'"),
        (in_task("attacks: [pwws]"), "main_attack: 'saliency' is not among ['pwws']"),
        (in_task("attacks: [saliency, pwws_avoiding]"), "pwws_avoiding needs pwws too"),
        (in_task("attacks: [saliency, bae, bae_avoiding]"), "bae has no form that avoids"),
        (in_task("attack_settings: {mine: {kind: nope}}"), "attack_settings.mine: unknown attack"),
        (in_task("attack_settings: {saliency: {budgets: [0]}}"), "saliency.budgets.0: Input"),
        (in_task("attack_samples: {salency: {test: 9}}"), "attack_samples.salency: unknown attack"),
        (in_task("costly_budgets: {saliency: [7]}"), "costly_budgets.saliency: 7 is not among"),
        (
            in_task("main_budget: 7"),
            "main_budget: must be one of saliency's budgets: 1, 2, 3, 4, 5, 6",
        ),
        (in_task("attack_settings: {bae: {engine: residue}}"), "bae: delete `engine`"),
        (in_task("attack_settings: {bae: {unchanged: true, budgets: [1]}}"), "takes no budgets"),
        (in_task("attacks: [bae], main_attack: bae"), "must be one of bae's budgets: null"),
        (in_task("attack_samples: {saliency_adaptive: {test: 9}}"), "it takes those of saliency"),
        (in_task("attack_samples: {salency_avoiding: {test: 9}}"), "_avoiding: unknown attack"),
        (in_task("attack_settings: {saliency_avoiding: {}}"), "it takes those of saliency"),
        (in_task("victim: {spare_tokens: 2}", "nict_jle"), "no room for the 3 words"),
        (in_task("attacks: [saliency, pixel_pgd]"), "pixel_pgd needs images"),
        (in_task("attacks: [pixel_pgd, saliency]", "digits"), "saliency needs texts"),
        (in_task("attacks: [pixel_pgd, pixel_substitution]", "digits"), "needs quantised images"),
        (in_task("vgg: {levels: 5}", "digits"), "vgg.levels: should give whole values"),
        (in_task("vgg: {weights: imagenet}", "digits"), "vgg.width: must be 1"),
        (in_task("vgg: {width: 1}"), "a task needs either this, for texts, or vgg"),
        (in_task("dataset: {grades: [0, 6]}"), "dataset.grades: makes this a regression"),
        (in_task("attacks: [universal_concatenation, pwws]", "nict_jle"), "pwws needs classes"),
    ],
)
def test_a_fault_gets_one_line_that_names_its_key(overlay, message):
    with pytest.raises(ResidueError, match=rf"^config key [^\n]*{re.escape(message)}[^\n]*$"):
        load(overlay)


def test_strings_from_the_command_line_get_their_real_types():
    task = load(in_task("training: {learning_rate: '1e-5'}, transfer: 'false'")).task_settings[
        "glosses"
    ]
    assert (task.training.learning_rate, task.transfer) == (1e-5, False)


def test_null_from_the_command_line_is_null():
    assert load(in_task("sample: {test: 'null'}")).task_settings["glosses"].sample.test is None


def test_an_attacks_own_sample_is_never_larger_than_the_tasks():
    config = load(in_task("sample: {train: 50}, attack_samples: {saliency: {train: 70, test: 9}}"))
    sample = config.task_settings["glosses"].sample_of("saliency_avoiding")
    assert (sample.train, sample.test, sample.shards) == (50, 9, 1)


@pytest.mark.parametrize(("asked", "given"), [(4, 4), (30, 9)])
def test_an_avoiding_attacks_own_sample_is_never_larger_than_its_plain_forms(asked, given):
    samples = f"saliency: {{test: 9, shards: 2}}, saliency_avoiding: {{test: {asked}}}"
    task = load(in_task(f"attack_samples: {{{samples}}}")).task_settings["glosses"]
    avoiding = task.sample_of("saliency_avoiding")
    assert (task.sample_of("saliency").test, avoiding.test, avoiding.shards) == (9, given, 2)


def test_a_matched_pgd_attacks_as_many_training_texts_as_the_main_attack():
    samples = "saliency: {train: 70}, embedding_pgd: {train: 20, test: 9}"
    task = load(in_task(f"attack_samples: {{{samples}}}")).task_settings["glosses"]
    sample = task.sample_of("embedding_pgd_matched")
    assert (sample.train, sample.test) == (70, 9)


def test_an_avoiding_attack_has_its_plain_forms_settings_at_one_budget():
    task = load(
        in_task("main_budget: 4, attack_settings: {saliency: {synonyms: 3}}")
    ).task_settings["glosses"]
    assert task.attack("saliency_avoiding").model_dump() == {"budgets": [4], "synonyms": 3}


def test_only_costly_detectors_are_held_to_few_budgets():
    config = load(in_task("costly_budgets: {saliency: [3]}"), "detectors: [residue, fgws]")
    task = config.task_settings["glosses"]
    assert detected_budgets(config, task, "saliency", "fgws") == [3, 6]
    skipping = task.model_copy(update={"skip_costly": ["saliency"]})
    assert detectors_for(config, task, "saliency") == ["residue", "fgws"]
    assert detectors_for(config, skipping, "saliency") == ["residue"]
    assert detected_budgets(config, task, "saliency", "residue") == [1, 2, 3, 4, 5, 6]


STUDIES = sorted({*ROOT.glob("studies/*.yaml")} - {*ROOT.glob("studies/*_*.yaml")})


@pytest.mark.parametrize("study", STUDIES, ids=lambda path: path.stem)
def test_each_study_is_valid_and_named_as_its_file(study):
    assert load(study.read_text()).study == study.stem


@pytest.mark.parametrize("study", ["workstation", "base"])
def test_the_other_seeds_repeat_every_detector_of_table_4(study):
    files = [ROOT / f"studies/{name}.yaml" for name in (study, f"{study}_seeds")]
    config, first = load(*files), load(files[0])
    task = config.task_settings["twitter"]
    assert (config.study, config.seeds, task.attacks) == (study, [1, 2], ["saliency"])
    usual = detectors_for(first, first.task_settings["ag_news"], "saliency")
    assert detectors_for(config, task, "saliency") == usual


def keys_of(model: type[BaseModel]):
    schema = model.model_json_schema()
    groups = [schema, *schema.get("$defs", {}).values()]
    return {key for group in groups for key in group.get("properties", {})}


def test_every_key_is_explained():
    own = [
        ATTACKS[name]
        for name in ATTACKS.entries
        if ATTACKS[name].source in ("engine", "perturbation")
        and "unchanged" not in ATTACKS[name].model_fields
    ]
    own += [Config, *(DETECTORS[name] for name in DETECTORS.entries)]
    written = set(re.findall(r"(\w+):", (ROOT / "config.yaml").read_text()))
    assert set().union(*map(keys_of, own)) <= written
    others = [ATTACKS[name] for name in ATTACKS.entries if ATTACKS[name] not in own]
    written = set(re.findall(r"`(\w+)", (ROOT / "docs/workflow.md").read_text()))
    assert set().union(*map(keys_of, others)) <= written


def test_the_conda_file_repeats_the_pins():
    conda = yaml.safe_load((ROOT / "envs/core.yaml").read_text())
    assert conda["dependencies"][-1]["pip"] == (ROOT / "envs/core.txt").read_text().splitlines()


def test_each_attack_gets_its_own_detectors_and_always_the_papers():
    lists = "detectors: [rde, wdr], attack_detectors: {embedding_pgd: [fgws, gradmask]}"
    config = load("detectors: [residue, fgws, rde, wdr]", in_task(lists))
    task = config.task_settings["glosses"]
    assert detectors_for(config, task, "saliency") == ["residue", "rde", "wdr"]
    assert detectors_for(config, task, "embedding_pgd") == ["residue", "fgws"]
    assert evaded_detectors(config, task, "saliency_adaptive") == ["residue", "rde"]


def test_a_detector_that_no_list_has_joins_them_all():
    own = "{detectors: [residue, rde, mine], detector_settings: {mine: {kind: max_softmax}}}"
    config = load(ROOT / "studies/workstation.yaml", own, "tasks: [imdb]")
    task = config.task_settings["imdb"]
    # Twitter's list has rde, so it is meant for Twitter alone.
    assert {tuple(detectors_for(config, task, name)) for name in task.plain_attacks} == {
        ("residue", "mine")
    }


@pytest.mark.parametrize("study", STUDIES, ids=lambda path: path.stem)
def test_a_task_run_alone_has_the_detectors_that_it_has_in_its_study(study):
    whole = load(study)
    for name, task in whole.task_settings.items():
        assert load(study, {"tasks": [name]}).task_settings[name] == task


@pytest.mark.parametrize(
    "overlay",
    [
        in_task("mix: {attacks: [saliency]}", "digits"),
        "{detectors: [residue, uncertainty], detector_settings: {uncertainty: {source: ensemble}},"
        " task_settings: {glosses: {victim: {fine_tuned: true}, detectors: [residue]}}}",
    ],
)
def test_a_setting_that_a_task_does_not_use_is_no_fault(overlay):
    assert "digits" in load(overlay).tasks


def test_a_users_class_imports_what_lies_beside_it_and_must_edit_texts(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])
    (tmp_path / "beside_it.py").write_text("from residue.attacks.pgd import EmbeddingPGD")
    (tmp_path / "own.py").write_text("from beside_it import EmbeddingPGD")
    kind = f"{tmp_path}/own.py:EmbeddingPGD"
    own = f"attacks: [saliency, own], attack_settings: {{own: {{kind: '{kind}'}}}}"
    with pytest.raises(ResidueError, match=r"own\.kind: must derive from EngineAttack"):
        load(in_task(own))


def test_the_study_of_detectors_has_the_workstations_victims():
    ours, theirs = (
        load((ROOT / f"studies/{name}.yaml").read_text()) for name in ("detectors", "workstation")
    )
    for name, task in ours.task_settings.items():
        other = theirs.task_settings[name]
        assert (task.victim, task.training) == (other.victim, other.training)
        assert task.splits.train_size == other.splits.train_size


def test_a_task_may_list_a_detector_of_its_own_name_that_the_study_leaves_out():
    config = load("task_settings: {glosses: {detectors: [fgws_untuned, bag_of_words]}}")
    assert "fgws_untuned" not in config.detector_settings
    assert "bag_of_words" in config.task_settings["glosses"].detectors
