"""Run searches side by side, so that their candidates share batches, and record what they find."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pandas as pd

from residue.attacks.base import EngineAttack, Example, Flags, Proposal, Reply, Search, Tools
from residue.attacks.edits import apply_edits
from residue.attacks.records import SCHEMA
from residue.progress import Progress

SEARCHES_AT_ONCE = {"cpu": 64, "cuda": 1024}


def run_attack(
    attack: EngineAttack, examples: Sequence[Example], tools: Tools, flags: Flags | None = None
) -> pd.DataFrame:
    """One record for each example and budget, in that order. Success is judged elsewhere."""
    progress = Progress("texts attacked", len(examples))
    tools = replace(tools, avoiding=flags is not None)
    size = SEARCHES_AT_ONCE[tools.victim.device.type]
    records: list[dict[str, Any]] = []
    for start in range(0, len(examples), size):
        group = examples[start : start + size]
        found = dict(_interleave(attack.searches(group, tools), group, tools, flags, progress))
        for row, example in enumerate(group):
            records += [_record(example, budget, found[row][budget]) for budget in attack.budgets]
        progress.advance(len(group))
    return pd.DataFrame(records, columns=SCHEMA.names)


def _interleave(
    searches: list[Search],
    examples: Sequence[Example],
    tools: Tools,
    flags: Flags | None,
    progress: Progress,
) -> Iterator[tuple[int, dict[int, Proposal]]]:
    replies: dict[int, Any] = dict.fromkeys(range(len(searches)))
    while replies:
        asked = {}
        for row, reply in replies.items():
            try:
                asked[row] = searches[row].send(reply)
            except StopIteration as finished:
                yield row, finished.value
        outputs = tools.victim.search([text for texts in asked.values() for text in texts])
        allowed = ~flags(outputs) if flags else np.ones(len(outputs), bool)
        replies, start = {}, 0
        for row, texts in asked.items():
            own = slice(start, start := start + len(texts))
            loss = outputs[own].loss(examples[row].label)
            replies[row] = Reply(outputs.logits[own], loss, allowed[own])
        progress.advance(0, f"{len(asked)} under way")


def _record(example: Example, budget: int, proposal: Proposal) -> dict[str, Any]:
    if len(proposal.edits) > budget:
        raise ValueError(f"{len(proposal.edits)} edits of {example.id} exceed the budget {budget}")
    return {
        "id": example.id,
        "budget": float(budget),
        "changed": bool(proposal.edits),
        "text": apply_edits(example.text, proposal.edits),
        "edits": [asdict(edit) for edit in proposal.edits],
        "queries": proposal.queries,
    }
