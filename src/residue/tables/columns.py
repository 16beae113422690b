"""Which column holds the texts, and which the labels."""

import re
from collections.abc import Sequence

from residue.tables.source import Source, quote

# The usual names. One from the first set wins over any from the second.
USUAL_NAMES = {
    "text_column": (
        {"text"},
        {"texts", "sentence", "review", "review text", "tweet", "comment", "comment text"}
        | {"content", "message", "body", "document", "utterance"},
    ),
    "label_column": (
        {"label"},
        {"labels", "class", "category", "sentiment", "target", "emotion", "intent", "topic"}
        | {"polarity", "liked", "rating", "stars", "score", "grade"},
    ),
}
_INDEX = re.compile(r"|#|(\w+ )?id|idx|index|row|no\.?|nr\.?|unnamed: \d+|(index )?level \d+")


def plain(name: str) -> str:
    return " ".join(name.replace("_", " ").casefold().split())


def matches(names: Sequence[str], role: str, source: Source) -> list[int]:
    """The columns whose names fit the role best."""
    asked = getattr(source.options, role)
    if asked in names:
        return [column for column, name in enumerate(names) if name == asked]
    for wanted in USUAL_NAMES[role] if asked is None else [{plain(asked)}]:
        if found := [column for column, name in enumerate(names) if plain(name) in wanted]:
            return found
    return []


def contents(names: Sequence[str]) -> list[int]:
    """The columns that are not an index or an id."""
    return [column for column, name in enumerate(names) if not _INDEX.fullmatch(plain(name))]


def choose_columns(
    names: Sequence[str], source: Source, advice: str = "", likely: Sequence[int] | None = None
) -> tuple[int, int | None]:
    """The text's and the label's. Where no name is known, the text's is among the `likely`."""
    listing = f"The columns are {quote(*names)}{advice}"
    found = {role: matches(names, role, source) for role in USUAL_NAMES}
    asked = [role for role in found if getattr(source.options, role) is not None]
    for role in asked:
        if not found[role]:
            name = quote(getattr(source.options, role))
            raise source.fault(f"{source.option(role)} is {name}, which is no column. {listing}")
    if not any(found.values()):
        found["text_column"] = list(contents(names) if likely is None else likely)

    pairs = [("text_column", "label_column"), ("label_column", "text_column")]
    for role, other in pairs:
        if other in asked and role not in asked:
            found[role] = [column for column in found[role] if column not in found[other]]
    # Once one is known, a single column beside it can only be the other.
    for role, other in pairs:
        rest = [column for column in contents(names) if column not in found[other][:1]]
        if not found[role] and len(found[other]) == len(rest) == 1:
            found[role] = rest

    needed = ["text_column"] if source.streamed else list(found)
    if unclear := [role for role in needed if len(found[role]) != 1]:
        what = " and ".join(role.replace("_column", "s") for role in unclear)
        options = " and ".join(map(source.option, unclear))
        raise source.fault(f"cannot tell where the {what} are: set {options}. {listing}")
    [text], labels = found.values()
    label = labels[0] if len(labels) == 1 else None
    if text == label:
        options = " and ".join(map(source.option, found))
        raise source.fault(f"{options} name the same column. {listing}")
    return text, label
