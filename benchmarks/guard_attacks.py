"""Attacks that TextAttack itself makes against the guard's model, kept under results/bench."""

import json
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import cases

from residue.attacks.base import Example
from residue.attacks.registry import ATTACKS, attack_spec
from residue.attacks.textattack.environment import (
    build_environment,
    environment_name,
    pinned_lists,
    python_of,
)
from residue.attacks.textattack.files import Files
from residue.attacks.textattack.launch import variables
from residue.core.atomic import atomic
from residue.text.word_lists import read_neighbours

HERE, FOLDER, BLOCK = Path(__file__).parent, cases.BENCH / "guard_attacks", 130
RECIPES = {"pwws": 260, "textfooler": 260, "deepwordbug": 130}  # The texts of each half.
NEIGHBOURS = 50


def attacked(recipe: str, examples: Sequence[Example], half: str, data: Path) -> list[str]:
    """A block at a time, so that a run which is stopped keeps what it has done."""
    texts: list[str] = []
    for start in range(0, RECIPES[recipe], BLOCK):
        if not (file := FOLDER / f"{recipe}-{half}-{start}.json").exists():
            with atomic(file) as temporary:
                _run(recipe, examples[start : start + BLOCK], data, temporary)
        texts += json.loads(file.read_text())
    return texts


def _run(recipe: str, examples: Sequence[Example], data: Path, answer: Path) -> None:
    lists, places = pinned_lists(HERE.parent / "envs"), cases.word_lists(data)
    environment = build_environment(Path("resources/environments", environment_name(lists)), lists)
    files = Files.among(places)
    with tempfile.TemporaryDirectory() as scratch, variables(files) as env:
        asked = {
            "spec": _spec(recipe, Path(places["neighbours"]), Path(scratch)),
            "files": files.model_dump(mode="json"),
            "victim": str(cases.model(cases.SST2)),
            "examples": list(map(asdict, examples)),
            **{"seed": 0, "device": "auto", "precision": "auto"},
        }
        (question := Path(scratch, "asked")).write_text(json.dumps(asked))
        command = [python_of(environment), HERE / "guard_recipes.py", question, answer]
        subprocess.run(command, env=env, check=True)


def _spec(recipe: str, neighbours: Path, scratch: Path) -> dict[str, Any]:
    """TextFooler's vectors and encoder are on other servers, so it gets the tests' stand-ins.

    The table has 8 neighbours of a word where the recipe takes 50, so theirs make up the rest.
    """
    if recipe != "textfooler":
        return attack_spec("textattack", {"recipe": recipe})
    table, wider = read_neighbours(neighbours), {}
    for word, near in table.items():
        found = dict.fromkeys([*near, *(far for one in near for far in table.get(one, ()))])
        wider[word] = [one for one in found if one != word][:NEIGHBOURS]
    (file := scratch / "neighbours.json").write_text(json.dumps(wider))
    encoder = str(cases.model(ATTACKS[recipe]().encoder))
    settings = {"kind": recipe, "settings": {"encoder": encoder}, "neighbours": str(file)}
    return {"entry": "reference_recipes:Reference", "settings": settings}
