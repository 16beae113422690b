"""What the labels in a user's file mean: classes by name or by number, or grades."""

import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Literal

from residue.user_files.files import NO_LABEL, SEPARATOR, Labelled
from residue.user_files.source import NUMBER, quote

logger = logging.getLogger("residue")

# In 1,250 it may set off thousands, so that stays a name.
_DECIMAL_COMMA = re.compile(r"[+-]?(0,[0-9]+|[0-9]+,([0-9]{1,2}|[0-9]{4,}))([eE][+-]?[0-9]{1,2})?")
_TRUTHS: dict[str | Decimal, Decimal] = {"false": Decimal(0), "true": Decimal(1)}

LabelsAre = Literal["auto", "names", "numbers"]


@dataclass(frozen=True)
class Classes:
    numbers: list[int]  # One a row.
    spellings: list[str]  # One a class: how the file writes it, or would.
    as_sets: bool = False  # Whether each number is a set of those, by its bits.

    def spell(self, number: int) -> str:
        if not self.as_sets:
            return self.spellings[number]
        names = [name for bit, name in enumerate(self.spellings) if number >> bit & 1]
        return SEPARATOR.join(names) or NO_LABEL


def number_in(label: str) -> Decimal | None:
    label = unicodedata.normalize("NFKC", label).strip()
    if _DECIMAL_COMMA.fullmatch(label):
        label = label.replace(",", ".")
    return Decimal(label) if NUMBER.fullmatch(label) else None


def meaning(label: str) -> str | Decimal:
    """Equal for labels that differ only in letter case, spaces, a full stop or a number's form.

    A fraction keeps its last zeros: 1,2 and 1,20 may be two sets, and 1.1 and 1.10 two codes.
    """
    if (number := number_in(label)) is not None:
        return number if number == number.to_integral() else str(number)
    return " ".join(unicodedata.normalize("NFKC", label).split()).casefold().removesuffix(".")


def meanings(labels: Iterable[str]) -> dict[str, str | Decimal]:
    """Of a column's labels. No writer spells one number as both 1 and 1,0, so that is a set."""
    keys = {label: meaning(label) for label in dict.fromkeys(labels)}
    whole = {key for label, key in keys.items() if isinstance(key, Decimal) and "," not in label}
    return {label: label if "," in label and key in whole else key for label, key in keys.items()}


def count_classes(labels: Sequence[str]) -> dict[str, int]:
    """Each class under its commonest spelling: numbers in order, then names."""
    keys = meanings(labels)
    spellings: dict[str | Decimal, str] = {}
    counts: Counter[str | Decimal] = Counter()
    for label, count in Counter(labels).most_common():
        spellings.setdefault(keys[label], label)
        counts[keys[label]] += count
    numbers = {key: number_in(label) for key, label in spellings.items()}
    ordered = sorted(counts, key=lambda key: (numbers[key] is None, numbers[key] or 0, str(key)))
    return {spellings[key]: counts[key] for key in ordered}


def read_grades(data: Labelled) -> list[float]:
    grades = []
    for label, place in zip(data.labels, data.places, strict=True):
        if (number := number_in(label)) is None:
            raise data.source.fault(
                f"the label {quote(label)} is not a number such as 3 or 2.5: correct it, or "
                f"choose another column with {data.source.option('label_column')}",
                place,
            )
        grades.append(float(number))
    return grades


def match_sets(data: Labelled, names: Sequence[str]) -> Classes:
    """Read each label as some of a multi-label model's `names`, with `|`, `,` or `;` between."""
    bits = {meaning(NO_LABEL): 0} | {meaning(name): 1 << bit for bit, name in enumerate(names)}
    numbers = {}
    for label in dict.fromkeys(data.labels):
        is_one = meaning(label) in bits and number_in(label) is None
        parts = [label] if is_one else re.split(r"[|,;]", label)
        if unknown := [part for part in parts if meaning(part) not in bits]:
            raise data.source.fault(
                f"the label {quote(unknown[0])} is unknown. Use the model's ({quote(*names)}) with "
                f"{SEPARATOR} between, or {NO_LABEL}, or else set --no-labels",
                data.places[data.labels.index(label)],
            )
        numbers[label] = sum({bits[meaning(part)] for part in parts})
    return Classes([numbers[label] for label in data.labels], list(names), as_sets=True)


def match_classes(data: Labelled, names: Sequence[str], labels_are: LabelsAre = "auto") -> Classes:
    """Read each label as one of `names`, or as a place among them, counted from 0."""
    if data.sets:
        raise data.source.fault(
            "the label is a list of several or of none, where each text needs one class: keep one, "
            "or delete the row",
            data.sets[0],
        )
    if data.classes:
        return _match_listed(data, names, labels_are)
    named = meanings(names)
    keys = [named[name] for name in names]
    repeats = Counter(keys)
    by_name = {key: number for number, key in enumerate(keys) if repeats[key] == 1}
    by_number: dict[str | Decimal, int] = {Decimal(number): number for number in range(len(names))}
    readings = {"names": by_name, "numbers": by_number}
    if labels_are != "auto":
        readings = {labels_are: readings[labels_are]}
    elif all(by_number.get(key, number) == number for key, number in by_name.items()):
        readings = {"either": by_name | by_number}

    labels = {label: named.get(label, key) for label, key in meanings(data.labels).items()}
    truths = len(names) == 2 and _TRUTHS.keys().isdisjoint(keys)
    if truths := truths and all(key in _TRUTHS for key in labels.values()):
        labels = {label: _TRUTHS[key] for label, key in labels.items()}
    found = {
        kind: {label: reading[key] for label, key in labels.items() if key in reading}
        for kind, reading in readings.items()
    }
    kind = max(found, key=lambda kind: len(found[kind]))
    numbers = found[kind]
    as_names, as_numbers = f"names ({quote(*names)})", f"numbers (0 to {len(names) - 1})"
    if unknown := [label for label in labels if label not in numbers]:
        either = f"{as_names} or their {as_numbers}"
        allowed = {"names": as_names, "numbers": as_numbers, "auto": either}[labels_are]
        cause = "the name of several classes" if repeats[labels[unknown[0]]] > 1 else "unknown"
        raise data.source.fault(
            f"the label {quote(unknown[0])} is {cause}: use the classes' {allowed}, or choose "
            f"another column with {data.source.option('label_column')}",
            data.places[data.labels.index(unknown[0])],
        )
    if any(len(other) == len(labels) and other != numbers for other in found.values()):
        raise data.source.fault(
            f"the labels could be the classes' {as_names} or their {as_numbers}, which differ: "
            f"set {data.source.option('labels_are')} to names or numbers"
        )
    if len(found) > 1:
        logger.warning("%s: read the labels as the classes' %s", data.source.path, kind)

    spellings = list(names)
    if kind == "numbers" or (kind == "either" and all(key in by_number for key in labels.values())):
        point = next((end for end in (".0", ",0") if all(x.endswith(end) for x in labels)), "")
        spellings = ["false", "true"] if truths else [f"{n}{point}" for n in range(len(names))]
    cases = (str, str.lower, str.upper, str.capitalize)
    fits = (c for c in cases if all(c(spellings[n]) == label for label, n in numbers.items()))
    spellings = list(map(next(fits, str), spellings))
    for label in count_classes(data.labels):
        spellings[numbers[label]] = label
    return Classes([numbers[label] for label in data.labels], spellings)


def _match_listed(data: Labelled, names: Sequence[str], labels_are: LabelsAre) -> Classes:
    """The file names its classes. Their order counts only where the two lists cannot disagree."""
    listed = data.classes
    if labels_are != "numbers" and set(map(meaning, set(data.labels))) <= set(map(meaning, names)):
        return match_classes(replace(data, classes=[]), names, "names")
    agree = len(listed) == len(names) and all(map(_may_be_one, range(len(names)), listed, names))
    if not agree and labels_are != "numbers":
        raise data.source.fault(
            f"its metadata names the classes {quote(*listed)}, and they should be {quote(*names)}: "
            f"rename them, or if both count alike from 0, set {data.source.option('labels_are')} "
            "to numbers"
        )
    places = {name: str(number) for number, name in enumerate(listed)}
    counted = replace(data, labels=[places.get(one, one) for one in data.labels], classes=[])
    numbers = match_classes(counted, names, "numbers").numbers
    return Classes(numbers, [*listed, *names[len(listed) :]][: len(names)])


def _may_be_one(number: int, *names: str) -> bool:
    """One name is short for the other, as in neg and negative, or is only the class's number."""
    short, long = sorted((name.casefold() for name in names), key=len)
    is_short_for = long.startswith(short) and short.isalpha()
    return short == long or is_short_for or bool({short, long} & {f"{number}", f"label_{number}"})
