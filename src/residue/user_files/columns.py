"""Which column holds the texts, and which the labels."""

import re
from collections import Counter
from collections.abc import Sequence

from residue.user_files.source import Grid, Row, Source, quote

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
# Names for one text of a pair. The second kind also serve for categories, so their cells decide.
_PAIRED = re.compile(
    r"(text|sentence|sent) ?([12ab]|pair)|(first|second) (text|sentence)"
    r"|premise|hypothesis|paraphrase"
)
_PAIRED_IF_PROSE = re.compile(
    r"(next )?(question|answer|query|context|passage|paragraph|claim|evidence|prompt|response"
    r"|sentence|document|text|s|q)([ .-]?(text|pair|[12]))?"
)
# What a column of texts may be called where it stands alone, beside the names above.
_LONE_NAME = re.compile(
    r"[a-z0-9]+(_[a-z0-9]+)+|(input|output|data|post|title|headline|description|summary|abstract"
    r"|feedback|remark|note|email|article|transcript|caption|phrase|prompt|question|response"
    r"|sentence|review|tweet|comment|message|document|utterance)s?"
)
# Chinese and Japanese have no spaces.
_WORDS = re.compile(r"\S +\S|[\u3040-\u9fff]{5}")


def plain(name: str) -> str:
    return " ".join(name.replace("_", " ").strip(' "').casefold().split())


def matches(names: Sequence[str], role: str, source: Source) -> tuple[int, list[int]]:
    """How surely a name fits the role, from 0 to 2, and the columns whose names fit it best."""
    asked = getattr(source.options, role)
    if asked in names:
        return 2, [column for column, name in enumerate(names) if name == asked]
    for rank, wanted in enumerate(USUAL_NAMES[role] if asked is None else [{plain(asked)}]):
        if found := [column for column, name in enumerate(names) if plain(name) in wanted]:
            return 2 - rank, found
    return 0, []


def fit(names: Sequence[str], source: Source) -> int:
    """How surely these are the names of columns, from 0 to 4."""
    return sum(matches(names, role, source)[0] for role in USUAL_NAMES)


def prose(sample: Sequence[Row]) -> list[int]:
    """The columns in which most cells have several words."""
    wordy = Counter(at for row in sample for at, c in enumerate(row.cells) if _WORDS.search(c))
    return sorted(column for column, count in wordy.items() if count > len(sample) / 2)


def choose_columns(grid: Grid, sample: Sequence[Row], source: Source) -> tuple[int, int | None]:
    """The text's and the label's. Only a streamed file may lack the label's."""
    names, listing = grid.names, f"The columns are {quote(*grid.names)}"
    if grid.header:
        listing += f". If {grid.header.place} is not a header, set {source.option('no_header')}"
    found = {role: matches(names, role, source)[1] for role in USUAL_NAMES}
    asked = {role: name for role in found if (name := getattr(source.options, role)) is not None}
    for role, name in asked.items():
        found[role] = found[role] or [at for at in range(len(names)) if name == str(at + 1)]
        if not found[role]:
            cause = f"{source.option(role)} is {quote(name)}, which is no column"
            raise source.fault(f"{cause}. {listing}")
    if len(asked) == 1:
        [role], [other] = asked, found.keys() - asked
        found[other] = [column for column in found[other] if column not in found[role]]

    texts, labels = found.values()
    rest = [at for at, name in enumerate(names) if not _INDEX.fullmatch(plain(name))]
    rest = [at for at in rest if at not in labels]
    if "text_column" not in asked:
        _refuse_pairs(names, rest, texts, sample, source)
    may_be_list = grid.header and (len(names) == 1 or source.is_txt)
    if not texts and source.options.no_header and not labels:
        texts = prose(sample) if len(names) > 1 else [0]
    elif not texts and (labels or not may_be_list or any(map(is_name, names))):
        texts = rest
    if not labels and len(texts) == 1 and not source.streamed:
        labels = [at for at in rest if at not in texts]

    needed = {"text_column": texts} | ({} if source.streamed else {"label_column": labels})
    if unclear := [role for role in needed if len(needed[role]) != 1]:
        what = " and ".join(role.replace("_column", "s") for role in unclear)
        options = " and ".join(map(source.option, unclear))
        advice = f"set {options}, by name or number"
        raise source.fault(f"cannot tell where the {what} are: {advice}. {listing}")
    if texts == labels:
        options = " and ".join(map(source.option, found))
        raise source.fault(f"{options} name the same column. {listing}")
    return texts[0], labels[0] if len(labels) == 1 else None


def is_name(cell: str) -> bool:
    """Whether a cell with nothing beside it is a header, rather than a title or the first text."""
    name = cell.strip().casefold()
    return bool(_LONE_NAME.fullmatch(name) or _PAIRED_IF_PROSE.fullmatch(name))


def _refuse_pairs(
    names: Sequence[str], rest: list[int], texts: list[int], sample: Sequence[Row], source: Source
) -> None:
    """A model that was trained on pairs would answer for one text alone too, and wrongly."""
    wordy = prose(sample)
    paired = [
        at
        for at, name in enumerate(map(plain, names))
        if _PAIRED.fullmatch(name) or (at in wordy and _PAIRED_IF_PROSE.fullmatch(name))
    ]
    # With no usual name to go by, any two columns of prose may be the pair.
    both = dict.fromkeys(names[at] for at in rest if at in paired + (texts[:1] or wordy))
    if len(both) > 1:
        raise source.fault(
            f"it looks like sentence pairs ({quote(*both)}), and Residue gives a model one text at "
            f"a time. If your model reads one of them alone, name it with "
            f"{source.option('text_column')}"
        )
