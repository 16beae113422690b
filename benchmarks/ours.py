"""One timed run of our engine, in a process of its own: `ours.py ASKED.json ANSWERED.json`."""

import csv
import json
import sys
import time
from functools import partial
from pathlib import Path
from unittest.mock import patch

from residue.attacks.base import Example, Tools
from residue.attacks.registry import ATTACKS
from residue.attacks.search.runner import run_attack
from residue.cli import app as cli
from residue.text.word_lists import read_neighbours
from residue.text.wordnet import WordNet
from residue.user_files.spreadsheet import write_csv
from residue.victims.own import model as own_model
from residue.victims.text.precision import quickest
from residue.victims.text.victim import TextVictim


def through_the_library(asked: dict) -> dict:
    examples = [Example(str(row), *one) for row, one in enumerate(asked["examples"])]
    victim = TextVictim.load(asked["victim"], search_precision=asked["precision"])
    if asked["precision"] == "auto":
        victim = quickest(victim, [example.text for example in examples])
    files, attack = asked["files"], ATTACKS[asked["attack"]](budgets=[asked["budget"]])
    tools = Tools(
        victim,
        WordNet(files["wordnet"]),
        models={role: files[role] for role in attack.models},
        nltk_data=Path(files["nltk_data"]),
        neighbours=read_neighbours(Path(files["neighbours"])),
        search=asked["search"],
    )
    run = partial(run_attack, attack)
    for label in (0, 1):  # As for the peer.
        run([Example("", "a fine day to begin", label)], tools)
    started = time.perf_counter()
    records = run(examples, tools)
    return {
        "seconds": time.perf_counter() - started,
        "texts": records.text.tolist(),
        "queries": int(records.queries.sum()),
        "precision": victim.search_precision,
    }


def through_the_command(asked: dict, folder: Path) -> dict:
    """All that follows the loading of the model is timed, with no warm-up."""
    start, loaded = TextVictim.__init__, []

    def timed_start(*arguments: object) -> None:
        start(*arguments)
        loaded.append(time.perf_counter())

    data, out = folder / "texts.csv", folder / "attacked.csv"
    write_csv(data, ["text", "label"], asked["examples"])
    flags = {"model": asked["victim"], "data": data, "out": out}
    flags |= {name: asked[name] for name in ("attack", "budget", "search")}
    flags |= {"search-precision": asked["precision"]}
    with (
        patch.object(TextVictim, "__init__", timed_start),
        patch.object(own_model, "logger") as log,
    ):
        cli.app(["attack", *(f"--{key}={flags[key]}" for key in flags)], standalone_mode=False)
    seconds = time.perf_counter() - loaded[0]
    with out.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    return {
        "seconds": seconds,
        "texts": [row["adversarial_text"] for row in rows],
        "queries": sum(int(row["queries"]) for row in rows),
        "precision": log.info.call_args.args[-1],
    }


question, answer = map(Path, sys.argv[1:])
given = json.loads(question.read_text())
found = (
    through_the_command(given, answer.parent) if given["command"] else through_the_library(given)
)
answer.write_text(json.dumps(found))
