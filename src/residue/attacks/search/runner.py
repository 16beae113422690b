"""Run searches side by side, so that their candidates share batches, and record what they find."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, replace
from functools import partial
from itertools import accumulate, chain, islice, pairwise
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

SEARCHES_AT_ONCE = {"cpu": 64, "cuda": 512}  # In each team.
# While a GPU runs one team's candidates, the host works out the other's.
TEAMS = {"cpu": 1, "cuda": 2}

# From candidates, the victim's outputs and its loss, to what the search raises in place of that.
Reshape = Callable[[list[str], Outputs, np.ndarray], np.ndarray]
# From each search's candidates, and the victim's outputs for them all, to each search's reply.
Answer = Callable[[dict[int, list[str]], Outputs], dict[int, Reply]]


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
        _record(attack, example, spans[row], kept[row].start, budget, found[row][limit])
        for row, example in enumerate(examples)
        for budget, limit in zip(attack.all_budgets, attack.limits, strict=True)
    ]
    return pd.DataFrame(records, columns=SCHEMA.names)


def _interleave(
    attack: EngineAttack,
    examples: Sequence[Example],
    tools: Tools,
    answer: Answer,
    progress: Progress,
) -> Iterator[tuple[int, dict[int, Proposal]]]:
    """Teams take turns in a fixed order, so what shares a batch never depends on timing."""
    waiting = iter(enumerate(examples))
    count = TEAMS[tools.victim.device.type]
    teams = deque(_team(attack, waiting, tools, answer) for _ in range(count))
    under_way = 0
    while teams:
        if (turn := next(team := teams.popleft(), None)) is None:
            continue
        teams.append(team)
        started, finished = turn
        under_way += started - len(finished)
        progress.advance(len(finished), f"{under_way} under way" if under_way else "")
        yield from finished.items()


def _team(
    attack: EngineAttack, waiting: Iterator[tuple[int, Example]], tools: Tools, answer: Answer
) -> Iterator[tuple[int, dict[int, dict[int, Proposal]]]]:
    """Each turn gives the number of searches that it started, and the results of those that ended.

    New searches take the places of finished ones, so that batches stay full.
    """
    at_once = SEARCHES_AT_ONCE[tools.victim.device.type]
    searches: dict[int, Search] = {}
    replies: dict[int, Any] = {}
    exact: dict[int, list[str]] = {}
    while True:
        new = dict(islice(waiting, at_once - len(replies) if len(replies) <= at_once // 2 else 0))
        if new:
            searches.update(zip(new, attack.searches(list(new.values()), tools), strict=True))
            replies.update(dict.fromkeys(new))  # A generator is started by sending it None.
        if not searches:
            return
        quick: dict[int, list[str]] = {}
        finished = {}
        # The victim waits until every search asks for it. That keeps them in step, so that each
        # model has a few large batches and not many small ones.
        while replies:
            asides: dict[Callable, dict[int, Any]] = defaultdict(dict)
            for row, reply in replies.items():
                try:
                    if isinstance(asked := searches[row].send(reply), Aside):
                        asides[asked.answer][row] = asked.question
                    else:
                        (exact if isinstance(asked, Exactly) else quick)[row] = asked
                except StopIteration as end:
                    del searches[row]
                    finished[row] = end.value
            replies = {}
            for whom, questions in asides.items():
                replies.update(zip(questions, whom(list(questions.values())), strict=True))
        # Checks in float32 come one at a time, and a batch of one costs several times its share.
        if exact and (len(exact) >= at_once // 2 or not quick):
            replies |= answer(exact, tools.victim.outputs(_candidates(exact)))
            exact = {}
        # These come last, and are read only in the next turn: until then nothing waits for them.
        outputs = tools.victim.search(_candidates(quick))
        yield len(new), finished
        if quick:
            replies = answer(quick, outputs) | replies


def _candidates(asked: dict[int, list[str]]) -> list[str]:
    return list(chain.from_iterable(asked.values()))


def _answer(
    asked: dict[int, list[str]],
    outputs: Outputs,
    examples: Sequence[Example],
    flags: Flags | None,
    reshape: Reshape | None,
) -> dict[int, Reply]:
    counts = [len(texts) for texts in asked.values()]
    loss = outputs.loss(np.repeat([examples[row].label for row in asked], counts))
    if reshape:
        loss = reshape(_candidates(asked), outputs, loss)
    allowed = ~flags(outputs) if flags else np.ones(len(outputs), bool)
    logits, parts = outputs.logits, (slice(*ends) for ends in pairwise([0, *accumulate(counts)]))
    return {
        row: Reply(logits[own], loss[own], allowed[own])
        for row, own in zip(asked, parts, strict=True)
    }


def _record(
    attack: EngineAttack,
    example: Example,
    read: tuple[int, int],
    shift: int,
    budget: int | None,
    proposal: Proposal,
) -> dict[str, Any]:
    spent = len(proposal.edits)
    if attack.appended_words:  # The budget is a phrase's length, however often it is repeated.
        spent = max(Counter(edit.start for edit in proposal.edits).values(), default=0)
    if budget and spent > budget:
        raise ValueError(f"{spent} edits of {example.id} exceed the budget {budget}")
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
        "budget": budget and float(budget),
        "changed": bool(edits),
        "text": apply_edits(text, edits),
        "edits": [asdict(edit) for edit in edits],
        "queries": proposal.queries,
    }
