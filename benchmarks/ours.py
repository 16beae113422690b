"""One timed run of our engine, in a process of its own: `ours.py ASKED.json ANSWERED.json`."""

import csv
import json
import sys
import time
from pathlib import Path
from unittest.mock import patch

from residue.attacks.base import Example, Tools
from residue.attacks.search.own_texts import choose_attack
from residue.attacks.search.runner import run_attack
from residue.cli import app as cli
from residue.tables.spreadsheet import write_csv
from residue.text.wordnet import WordNet
from residue.victims.text import TextVictim


def through_the_library(asked: dict) -> dict:
    victim = TextVictim.load(asked["victim"], search_precision=asked["precision"])
    tools = Tools(victim, WordNet(asked["wordnet"]))
    attack = choose_attack(asked["attack"], asked["budget"])
    run_attack(attack, [Example("", "a fine day to begin", 0)], tools)
    examples = [Example(str(row), *one) for row, one in enumerate(asked["examples"])]
    searched: list[str] = []

    def search(texts: list[str]) -> object:
        searched.extend(texts)
        return TextVictim.search(victim, texts)

    with patch.object(victim, "search", search):
        started = time.perf_counter()
        records = run_attack(attack, examples, tools)
        seconds = time.perf_counter() - started
    texts, queries = records.text.tolist(), int(records.queries.sum())
    return {"seconds": seconds, "texts": texts, "queries": queries, "searched": searched}


def through_the_command(asked: dict, folder: Path) -> dict:
    """All that follows the loading of the model is timed, with no warm-up."""
    load, loaded = TextVictim.load, []

    def timed_load(*arguments: str) -> TextVictim:
        victim = load(*arguments)
        loaded.append(time.perf_counter())
        return victim

    data, out = folder / "texts.csv", folder / "attacked.csv"
    write_csv(data, ["text", "label"], asked["examples"])
    flags = {"model": asked["victim"], "data": data, "out": out}
    flags |= {"attack": asked["attack"], "budget": asked["budget"]}
    flags |= {"search-precision": asked["precision"]}
    with patch.object(TextVictim, "load", timed_load):
        cli.app(["attack", *(f"--{key}={flags[key]}" for key in flags)], standalone_mode=False)
    seconds = time.perf_counter() - loaded[0]
    with out.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    texts = [row["adversarial_text"] for row in rows]
    return {"seconds": seconds, "texts": texts, "queries": sum(int(row["queries"]) for row in rows)}


question, answer = map(Path, sys.argv[1:])
given = json.loads(question.read_text())
found = (
    through_the_command(given, answer.parent) if given["command"] else through_the_library(given)
)
answer.write_text(json.dumps(found))
