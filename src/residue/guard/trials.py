"""Attack the model on held-out texts, with each kind of attack, and see what the guard catches."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from residue.attacks.base import EngineAttack, Example, Tools
from residue.attacks.characters import Disguises, Typos
from residue.attacks.pwws import PWWS
from residue.attacks.random_synonyms import RandomSynonyms
from residue.attacks.search.runner import run_attack
from residue.core.progress import Progress
from residue.detectors.second_look.corrupting import APPENDING
from residue.guard.assessment import Case, Count, Trial
from residue.guard.verdicts import Judge, Verdict
from residue.text.edits import Edit, apply_edits

FILLER_TOKENS = 4000  # Each such attack is as long as the model's limit, so few are tried.

Edits = dict[str, tuple[Edit, ...]]  # By the id of an example.


def try_attacks(
    examples: Sequence[Example], clean: Sequence[Verdict], judge: Judge, tools: Tools, budget: int
) -> Iterator[tuple[str, Trial]]:
    """`clean` has the verdict on each example as it is."""
    verdicts = {example.id: one for example, one in zip(examples, clean, strict=True)}
    right = [
        one
        for one in examples
        if verdicts[one.id].prediction == judge.classes.spell(int(one.label))
    ]
    searches: dict[str, tuple[EngineAttack, str]] = {
        "pwws": (PWWS(budgets=[budget]), "Words are swapped for synonyms"),
        "typos": (Typos(budgets=[budget], forms=3), "Words are misspelt"),
        "disguises": (
            Disguises(budgets=[budget]),
            "Letters are spaced out, or replaced by digits, look-alikes or hidden characters",
        ),
        "concatenation": (
            APPENDING.model_copy(update={"budgets": [min(3, budget)]}),
            "Up to three words are appended",
        ),
    }
    for name, (attack, description) in searches.items() if examples else ():
        own = replace(tools, learned=attack.learn(right, tools))
        edits = _edits(attack, right, own, Progress(f"texts attacked by {name}", len(right)))
        yield name, _trial(description, examples, verdicts, edits, judge)
    few = examples[: max(2, FILLER_TOKENS // judge.victim.max_tokens)]
    if edits := _buried([one for one in few if one in right], right, judge):
        description = "Another text is repeated until the model reads nothing else"
        yield "filler", _trial(description, few, verdicts, edits, judge)


def harmless_flagged(
    examples: Sequence[Example], clean: Sequence[Verdict], judge: Judge, tools: Tools
) -> Count:
    """Of texts with one random synonym that leaves the prediction as it was."""
    edits = _edits(
        RandomSynonyms(budgets=[1]), examples, tools, Progress("harmless swaps", len(examples))
    )
    pairs = [(one, old) for one, old in zip(examples, clean, strict=True) if edits[one.id]]
    after = judge.verdicts([apply_edits(one.text, edits[one.id]) for one, _ in pairs])
    same = [
        new for new, (_, old) in zip(after, pairs, strict=True) if new.prediction == old.prediction
    ]
    return sum(one.flagged for one in same), len(same)


def _edits(
    attack: EngineAttack, examples: Sequence[Example], tools: Tools, progress: Progress
) -> Edits:
    found = run_attack(attack, examples, tools, progress=progress)
    return {
        name: tuple(Edit(**edit) for edit in edits)
        for name, edits in zip(found.id, found.edits, strict=True)
    }


def _buried(examples: Sequence[Example], others: Sequence[Example], judge: Judge) -> Edits:
    """The filler is the shortest other text that has another answer."""
    victim, found = judge.victim, {}
    for example in examples:
        if usable := [
            one.text for one in others if one.label != example.label and one.text.strip()
        ]:
            filler = min(usable, key=len)
            times = victim.max_tokens // max(1, victim.count_tokens([filler])[0]) + 1
            at = len(example.text) if victim.tokenizer.truncation_side == "left" else 0
            found[example.id] = (Edit(at, at, f" {' '.join([filler] * times)} "),)
    return dict(found)


def _trial(
    description: str,
    examples: Sequence[Example],
    clean: dict[str, Verdict],
    edits: Edits,
    judge: Judge,
) -> Trial:
    attacked = [one for one in examples if edits.get(one.id)]
    texts = [apply_edits(one.text, edits[one.id]) for one in attacked]
    after = clean | dict(zip((one.id for one in attacked), judge.verdicts(texts), strict=True))
    labels = {one.id: judge.classes.spell(int(one.label)) for one in examples}
    return Trial(
        description,
        tried=len(examples),
        right=sum(clean[name].prediction == label for name, label in labels.items()),
        right_with_guard=sum(
            after[name].repaired_prediction == label for name, label in labels.items()
        ),
        cases=[
            Case(
                one.text,
                edits[one.id],
                labels[one.id],
                new.prediction,
                new.flagged,
                new.repaired_prediction,
            )
            for one in attacked
            if (new := after[one.id]).prediction != labels[one.id]
        ],
    )
