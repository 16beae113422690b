"""Attack a user's labelled texts, and say how often that fooled their model."""

from dataclasses import replace
from typing import NamedTuple

from residue.attacks.base import EngineAttack, Example, Tools
from residue.attacks.chance import check_accuracy
from residue.attacks.registry import ATTACKS
from residue.attacks.search.runner import run_attack
from residue.core.errors import ResidueError
from residue.core.progress import Progress
from residue.core.registry import is_own
from residue.stats.shares import share
from residue.user_files.labels import Classes


class Result(NamedTuple):
    """A row of the output. A prediction equals `label` exactly when it is right."""

    text: str
    label: str
    adversarial_text: str
    prediction: str
    adversarial_prediction: str
    edits: int
    queries: int


def choose_attack(name: str, budget: int) -> EngineAttack:
    known = name in ATTACKS.entries or is_own(name)
    if not known or ATTACKS[name].source != "engine":
        usable = ", ".join(other for other in ATTACKS.entries if ATTACKS[other].source == "engine")
        cause = "runs only in the workflow" if known else "is unknown"
        raise ResidueError(f"the attack {name!r} {cause}: choose from {usable}")
    if budget < 1:
        raise ResidueError(f"--budget is {budget}, and must be at least 1")
    return ATTACKS[name](budgets=[budget])


def attack_texts(
    attack: EngineAttack,
    texts: list[str],
    written: list[str],
    classes: Classes,
    tools: Tools,
) -> list[Result]:
    """One result a text, in order. Those that the model already gets wrong are left alone.

    `written` has the labels as the file spells them. Without, the model's own answers serve.
    """
    before = tools.victim.outputs(texts, Progress("texts classified", len(texts))).predictions
    labels = classes.numbers if written else before.tolist()
    if written and not classes.as_sets:
        check_accuracy(before, labels, classes.spellings)
    right = [row for row, label in enumerate(labels) if before[row] == label]

    examples = [Example(str(row), texts[row], labels[row]) for row in right]
    # There are no training texts here, so an attack that needs some learns from these.
    learned = attack.learn(examples, tools)
    records = run_attack(attack, examples, replace(tools, learned=learned))

    found = dict(zip(right, records.itertuples(), strict=True))
    changed = [row for row in right if found[row].changed]
    after = before.copy()
    progress = Progress("attacks judged", len(changed))
    after[changed] = tools.victim.outputs(
        [found[row].text for row in changed], progress
    ).predictions

    results = []
    for row, (text, label) in enumerate(
        zip(texts, written or map(classes.spell, labels), strict=True)
    ):
        old, new = (
            label if number == labels[row] else classes.spell(number)
            for number in (before[row], after[row])
        )
        if record := found.get(row):
            edits, queries = len(record.edits), record.queries
            results.append(Result(text, label, record.text, old, new, edits, queries))
        else:
            results.append(Result(text, label, text, old, new, 0, 0))
    return results


def summarise(results: list[Result], has_labels: bool = True) -> str:
    right = [result for result in results if result.prediction == result.label]
    fooled = sum(result.adversarial_prediction != result.label for result in right)
    lines = [
        f"Accuracy: {share(len(right), len(results))}",
        f"Accuracy under attack: {share(len(right) - fooled, len(results))}",
    ]
    doubt = ", since the model got no text right. Are the labels its own?" * (not right)
    return "\n".join([*lines * has_labels, f"Fooling rate: {share(fooled, len(right))}{doubt}"])
