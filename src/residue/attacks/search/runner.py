"""Run searches side by side, so that their candidates share batches, and record what they find."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from residue.attacks.base import (
    Aside,
    EngineAttack,
    Exactly,
    Example,
    Flags,
    Proposal,
    Reply,
    Search,
    Tools,
)
from residue.attacks.records import SCHEMA
from residue.core.progress import Progress
from residue.text.edits import Edit, apply_edits
from residue.victims.outputs import Outputs

SEARCHES_AT_ONCE = {"cpu": 64, "cuda": 1024}

# From candidates, the victim's outputs and its loss, to what the search raises in place of that.
Reshape = Callable[[list[str], Outputs, np.ndarray], np.ndarray]
# From each search's candidates, and a way to run them, to each search's reply.
Answer = Callable[[dict[int, list[str]], Callable[[list[str]], Outputs]], dict[int, Reply]]


def run_attack(
    attack: EngineAttack,
    examples: Sequence[Example],
    tools: Tools,
    flags: Flags | None = None,
    reshape: Reshape | None = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """One record for each example and budget, in that order. Success is judged elsewhere."""
    tools = replace(tools, avoiding=flags is not None, adapting=reshape is not None)
    answer = partial(_answer, examples=examples, flags=flags, reshape=reshape)
    progress = progress or Progress("texts attacked", len(examples))
    spans = tools.victim.spans_read([example.text for example in examples])
    # Each candidate is a copy of its text, so leave out what no edit could bring within reach.
    kept = [slice(max(0, 2 * start - end), 2 * end - start) for start, end in spans]
    cut = [replace(one, text=one.text[own]) for one, own in zip(examples, kept, strict=True)]
    found = dict(_interleave(attack, cut, tools, answer, progress))
    records = [
        _record(example, spans[row], kept[row].start, budget, found[row][budget])
        for row, example in enumerate(examples)
        for budget in attack.budgets
    ]
    return pd.DataFrame(records, columns=SCHEMA.names)


def _interleave(
    attack: EngineAttack,
    examples: Sequence[Example],
    tools: Tools,
    answer: Answer,
    progress: Progress,
) -> Iterator[tuple[int, dict[int, Proposal]]]:
    """New searches take the places of finished ones, so that batches stay full."""
    at_once = SEARCHES_AT_ONCE[tools.victim.device.type]
    searches: dict[int, Search] = {}
    replies: dict[int, Any] = {}
    exact: dict[int, list[str]] = {}
    started = 0
    while searches or started < len(examples):
        if len(replies) <= at_once // 2 and started < len(examples):
            new = examples[started : started + at_once - len(replies)]
            rows = range(started, started + len(new))
            started += len(new)
            searches.update(zip(rows, attack.searches(new, tools), strict=True))
            replies.update(dict.fromkeys(rows))  # A generator is started by sending it None.
        quick: dict[int, list[str]] = {}
        asides: dict[Callable, dict[int, Any]] = defaultdict(dict)
        for row, reply in replies.items():
            try:
                if isinstance(asked := searches[row].send(reply), Aside):
                    asides[asked.answer][row] = asked.question
                else:
                    (exact if isinstance(asked, Exactly) else quick)[row] = asked
            except StopIteration as finished:
                del searches[row]
                progress.advance()
                yield row, finished.value
        replies = answer(quick, tools.victim.search)
        for whom, questions in asides.items():
            replies.update(zip(questions, whom(list(questions.values())), strict=True))
        # Checks in float32 come one at a time, and a batch of one costs several times its share.
        if len(exact) >= at_once // 2 or not replies:
            replies |= answer(exact, tools.victim.outputs)
            exact = {}
        if searches:
            progress.advance(0, f"{len(searches)} under way")


def _answer(
    asked: dict[int, list[str]],
    run: Callable[[list[str]], Outputs],
    examples: Sequence[Example],
    flags: Flags | None,
    reshape: Reshape | None,
) -> dict[int, Reply]:
    if not asked:
        return {}
    candidates = [text for texts in asked.values() for text in texts]
    outputs = run(candidates)
    counts = [len(texts) for texts in asked.values()]
    loss = outputs.loss(np.repeat([examples[row].label for row in asked], counts))
    if reshape:
        loss = reshape(candidates, outputs, loss)
    allowed = ~flags(outputs) if flags else np.ones(len(outputs), bool)
    columns = (np.split(one, np.cumsum(counts)[:-1]) for one in (outputs.logits, loss, allowed))
    return dict(zip(asked, map(Reply, *columns), strict=True))


def _record(
    example: Example, read: tuple[int, int], shift: int, budget: int, proposal: Proposal
) -> dict[str, Any]:
    if len(proposal.edits) > budget:
        raise ValueError(f"{len(proposal.edits)} edits of {example.id} exceed the budget {budget}")
    # A user's own attack may not know where the victim cuts a text.
    (start, end), text = read, example.text
    edits = [
        edit
        for edit in (Edit(one.start + shift, one.end + shift, one.new) for one in proposal.edits)
        if (edit.end > start or not text[:start].strip())
        and (edit.start < end or not text[end:].strip())
    ]
    return {
        "id": example.id,
        "budget": float(budget),
        "changed": bool(edits),
        "text": apply_edits(text, edits),
        "edits": [asdict(edit) for edit in edits],
        "queries": proposal.queries,
    }
