"""A table as LaTeX that goes into a two-column paper as it is: in 8 pt, and never past the page.

Cells wrap. Columns that still do not fit go into a further tabular, and rows into a further float.
"""

import re
import textwrap
from collections.abc import Iterator, Sequence

# In points. The page is a little narrower than ACL's. Characters are Computer Modern's.
PAGE_WIDTH, GAP, WIDEST_COLUMN = 450, 6, 120
CHARACTER_WIDTHS = (("[],.:;il'() ", 2.6), ("mwMW%", 7.9), ("ABCDEFGHKNOPQRUVXYZ", 6.7))
USUAL_CHARACTER = 4.6
LINES_A_FLOAT, FLOATS_TOGETHER = 54, 10
LONGEST_WORD = 20  # A longer one may be broken anywhere.
CAPTION_SENTENCES = 3

_ESCAPES = {
    **{character: "\\" + character for character in "&%$#{}"},
    "_": r"\_\allowbreak{}",
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "\u00a0": "~",
    "\u200b": r"\allowbreak{}",
}
_INTERVAL = re.compile(r"\[(-?[\d.]+), (-?[\d.]+)\]")

Rows = Sequence[Sequence[str]]


def latex_table(
    label: str, caption: str, header: Sequence[str], rows: Rows, keys: int, notes: Sequence[str]
) -> str:
    """The first `keys` columns say what a row is, and every tabular repeats them."""
    header, *rows = ([_prepared(cell) for cell in row] for row in (header, *rows))
    sentences = re.split(r"(?<=\.) (?=[A-Z])", caption)
    below = " ".join([*sentences[CAPTION_SENTENCES:], *notes])
    groups = list(_column_groups(header, rows, keys))
    floats, lines = list(_row_groups(header, rows, groups, below)), []
    for number, some in enumerate(floats, 1):
        lines += [r"\begin{table*}", r"\centering"]
        if number == 1:
            first = " ".join(sentences[:CAPTION_SENTENCES])
            lines += [rf"\caption{{{escape(first)}}}", rf"\label{{tab:{label}}}"]
        else:
            lines.append(rf"Table~\ref{{tab:{label}}}, continued.\par\smallskip")
        lines.append(rf"\fontsize{{8}}{{9.5}}\selectfont\setlength{{\tabcolsep}}{{{GAP / 2:g}pt}}")
        for widths in groups:
            lines += _tabular(header, some, widths)
        if below and number == len(floats):
            lines.append(rf"\parbox{{\linewidth}}{{{escape(below)}}}")
        lines.append(r"\end{table*}")
        lines += [r"\clearpage"] * (number % FLOATS_TOGETHER == 0)  # LaTeX holds only so many.
    return "\n".join(["% Needs the packages array and booktabs.", *lines]) + "\n"


def escape(text: str) -> str:
    return re.sub(r"[^\S\u00a0]+", " ", text).strip().translate(str.maketrans(_ESCAPES))


def _prepared(cell: str) -> str:
    """An interval stays on one line, and no word is wider than a column."""
    cell = _INTERVAL.sub("[\\1,\u00a0\\2]", cell)
    return re.sub(rf"[^\s_]{{{LONGEST_WORD}}}(?=\S)", "\\g<0>\u200b", cell)


def _width(text: str) -> float:
    """That of its longest line."""
    return max(
        sum(next((w for own, w in CHARACTER_WIDTHS if one in own), USUAL_CHARACTER) for one in line)
        for line in text.split("\n")
    )


def _pieces(cell: str) -> list[str]:
    return re.split(r"[ \n]|(?<=[_\u200b])", cell)


def _column_groups(header: Sequence[str], rows: Rows, keys: int) -> Iterator[dict[int, float]]:
    """For each tabular, its columns and their widths. Cells wrap only if the table needs it."""
    narrow, wide = [], []
    for title, *cells in zip(header, *rows, strict=True):
        whole = min(WIDEST_COLUMN, max(map(_width, cells), default=0))
        least = max(_width(piece) for cell in (title, *cells) for piece in _pieces(cell))
        narrow.append(max(least, whole) if whole == WIDEST_COLUMN else least)
        wide.append(max(least, whole))

    def fits(columns: Sequence[int], widths: Sequence[float]) -> bool:
        return sum(widths[at] + GAP for at in columns) <= PAGE_WIDTH

    while keys and not fits(
        [*range(keys), int(max(range(len(narrow)), key=narrow.__getitem__))], narrow
    ):
        keys -= 1
    left = list(range(keys, len(header)))
    while True:
        columns = list(range(keys))
        while left and (len(columns) == keys or fits([*columns, left[0]], narrow)):
            columns.append(left.pop(0))
        widths = list(narrow)
        for at in columns:  # What room is left unwraps columns, from the left.
            if fits(columns, [*widths[:at], wide[at], *widths[at + 1 :]]):
                widths[at] = wide[at]
        yield {at: widths[at] for at in columns}
        if not left:
            return


def _height(row: Sequence[str], groups: Sequence[dict[int, float]]) -> int:
    """In lines, over all of the tabulars."""

    def lines(cell: str, width: float) -> int:
        count, used = 1, 0.0
        for size in map(_width, _pieces(cell)):
            count, used = (
                (count + 1, size) if used and used + size > width else (count, used + size)
            )
        return count

    return sum(
        max(sum(lines(line, widths[at]) for line in row[at].split("\n")) for at in widths)
        for widths in groups
    )


def _row_groups(
    header: Sequence[str], rows: Rows, groups: Sequence[dict[int, float]], below: str
) -> Iterator[Rows]:
    fixed = _height(header, groups) + 2 * len(groups)
    some: list[Sequence[str]] = []
    used = fixed
    for number, row in enumerate(rows, 1):
        height = _height(row, groups) + len(textwrap.wrap(below, 110)) * (number == len(rows))
        if some and used + height > LINES_A_FLOAT:
            yield some
            some, used = [], fixed
        some.append(row)
        used += height
    yield some


def _tabular(header: Sequence[str], rows: Rows, widths: dict[int, float]) -> list[str]:
    def cell(text: str) -> str:
        return r"\newline{}".join(map(escape, text.split("\n")))

    # The braces keep a first cell such as "[x]" from being read as an option of the last \\.
    first, *body = (
        "{}" + " & ".join(cell(row[at]) for at in widths) + r" \\" for row in (header, *rows)
    )
    if any("\n" in one for row in rows for one in row):  # Or the rows would run together.
        body = [rf"{row} \addlinespace[2pt]" for row in body]
    columns = "".join(
        rf">{{\raggedright\arraybackslash}}p{{{one:.0f}pt}}" for one in widths.values()
    )
    return [
        rf"\begin{{tabular}}{{{columns}}}",
        *(r"\toprule", first, r"\midrule", *body, r"\bottomrule"),
        r"\end{tabular}\par\medskip",
    ]
