"""What the scripts that run an attack share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from residue.attacks.base import EngineAttack, Example, Flags, Tools, make_examples
from residue.attacks.records import RECORDS
from residue.core.registry import resolve
from residue.core.storage import JsonFormat
from residue.study.jobs.context import Context
from residue.study.jobs.samples import own_sample, training_sample
from residue.study.stored.attacks import in_order, stored_attacks
from residue.text.word_lists import read_neighbours
from residue.text.wordnet import WordNet

LEARNED = JsonFormat("what an attack learned", 1)


def learned(job: Context, name: str = "learned") -> dict[str, Any]:
    return LEARNED.read(file) if (file := job.one(name)) else {}


def searching_victim(job: Context) -> Any:
    """At the precision of the job's search. Every job tries the same texts, so they all agree."""
    victim = job.load_victim()
    if job.settings["precision"] != "auto" or not hasattr(victim, "at_precision"):
        return victim
    from residue.victims.text.precision import quickest

    return quickest(victim, training_sample(job).text.tolist())


def tools(job: Context) -> Tools:
    folders = job.input.get("attack_models", [])
    models = dict(zip(job.build("attack").models, folders, strict=False))
    victim, wordnet = searching_victim(job), WordNet(job.input["wordnet"])
    return Tools(
        victim,
        wordnet,
        job.seed,
        learned(job),
        avoiding=avoided_flags(job) is not None,
        models=models,
        nltk_data=Path(job.input["nltk_data"]) if "nltk_data" in job.input else None,
        neighbours=read_neighbours(Path(file)) if (file := job.input.get("neighbours")) else {},
        search=job.settings["search"],
        guide=_avoided(job, "load_guide"),
    )


def attack_block(job: Context, attack: Callable[[list[Example]], pd.DataFrame]) -> pd.DataFrame:
    """The records of this job's texts: those that are stored, and new ones of the others."""
    rows = own_sample(job)
    found = [stored_attacks(job.input.get("stored", []), rows, job.build("attack").all_budgets)]
    if len(left := rows[~rows.id.isin(found[0].id)]):
        found.append(attack(make_examples(left)))
    job.record.update(inputs=len(left))
    return in_order(pd.concat([one[RECORDS.columns] for one in found]), rows)


def avoided_flags(job: Context) -> Flags | None:
    return _avoided(job, "load_flags")


def _avoided(job: Context, loader: str) -> Any:
    if "avoided" not in job.input:
        return None
    # Loaded by name, so that no plain attack runs again when the code of detectors changes.
    load = resolve(job.settings[loader]["entry"])
    return load(job.build("avoided"), job.input["avoided"], job.build("attack").budgets[-1])


def how_searched(attack: EngineAttack, used: Tools) -> dict[str, str]:
    """For the job's record."""
    return {"precision": used.victim.search_precision, "search": attack.search_kind(used)}
