"""Published attacks, made against the benchmark's own model and kept under results/bench."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd
from huggingface_hub import try_to_load_from_cache

from residue.attacks.base import Example, Tools
from residue.attacks.registry import ATTACKS, attack_spec
from residue.attacks.search.runner import run_attack
from residue.attacks.textattack.environment import build_environment, environment_name, pinned_lists
from residue.attacks.textattack.files import Files
from residue.attacks.textattack.launch import run_recipe
from residue.core.atomic import atomic
from residue.text.word_lists import NEIGHBOURS_FILE, NLTK_FOLDER
from residue.text.wordnet import prepare_wordnet

FOLDER, BLOCK = Path("results/bench/guard_attacks"), 100
# TextAttack's own TextFooler needs downloads from its server, so ours stands in for it.
RECIPES = ("pwws", "textfooler", "deepwordbug")


def attacked(
    recipe: str, examples: Sequence[Example], half: str, model: str, tools: Tools, data: Path
) -> list[str]:
    """A block at a time, so that a run which is stopped keeps what it has done."""
    texts: list[str] = []
    for start in range(0, len(examples), BLOCK):
        some = examples[start : start + BLOCK]
        if not (file := FOLDER / f"{recipe}-{half}-{start}-{len(some)}.parquet").exists():
            with atomic(file) as temporary:
                _records(recipe, some, model, tools, data)[["text"]].to_parquet(temporary)
        texts += pd.read_parquet(file).text.tolist()
    return texts


def _records(
    recipe: str, examples: Sequence[Example], model: str, tools: Tools, data: Path
) -> pd.DataFrame:
    if recipe == "textfooler":
        attack, neighbours = ATTACKS[recipe](), json.loads((data / NEIGHBOURS_FILE).read_bytes())
        aids = {"models": attack.models, "nltk_data": data / NLTK_FOLDER, "neighbours": neighbours}
        return run_attack(attack, examples, replace(tools, **aids))
    lists = pinned_lists(Path("envs"))
    environment = build_environment(Path("resources/environments", environment_name(lists)), lists)
    if not (wordnet := FOLDER / "wordnet").exists():
        prepare_wordnet(wordnet)
    files = Files(wordnet=wordnet.resolve(), nltk_data=(data / NLTK_FOLDER).resolve())
    folder = Path(try_to_load_from_cache(model, "config.json")).parent
    spec, precision = attack_spec("textattack", {"recipe": recipe}), tools.victim.search_precision
    return run_recipe(environment, spec, files, folder, examples, precision=precision)[0]
