import io
import zipfile
from datetime import date, datetime

import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from test_files import CLEAN, ROWS, pairs

from residue.core.errors import ResidueError
from residue.user_files import source
from residue.user_files.files import read_labelled
from residue.user_files.source import FileOptions
from residue.user_files.stream import stream_texts

HEADER = ("text", "label")
TABLE = [HEADER, *ROWS]
NOTES = [["Collected in May"], ["column", "meaning"], ["text", "the review"], ["label", "mood"]]
SHEET = "xl/worksheets/sheet1.xml"
MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"


def workbook(hidden=(), change=None, **tables):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in tables.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for row in rows:
            sheet.append(row)
    if change:
        change(sheet)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def edited(content, changes):
    """With each named part passed through a function, which may also add or drop it."""
    with zipfile.ZipFile(io.BytesIO(content)) as old:
        parts = {name: old.read(name).decode() for name in old.namelist()}
    parts |= {name: change(parts.get(name)) for name, change in changes.items()}
    with zipfile.ZipFile(saved := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as new:
        for name, part in parts.items():
            if part is not None:
                new.writestr(name, part)
    return saved.getvalue()


def with_cell(cell, shared=""):
    """A row whose text is this XML, for what openpyxl does not write."""
    row = f'<row r="2">{cell}<c r="B2"><v>1.0</v></c></row></sheetData>'
    kind = "application/vnd.openxmlformats-officedocument.spreadsheetml.sharedStrings+xml"
    listed = f'<Override PartName="/xl/strings.xml" ContentType="{kind}"/><Override'
    inline = '<c t="inlineStr"><is><t>text</t></is></c><c t="inlineStr"><is><t>label</t></is></c>'
    return edited(
        workbook(data=[]),
        {
            SHEET: lambda _: (
                f'<worksheet xmlns="{MAIN}"><sheetData><row>{inline}</row>{row}</worksheet>'
            ),
            "[Content_Types].xml": lambda part: part.replace("<Override", listed, 1),
            "xl/strings.xml": lambda _: f'<sst xmlns="{MAIN}"><si>{shared}</si></sst>',
        },
    )


def stating(dimensions):
    return edited(workbook(data=TABLE), {SHEET: lambda part: part.replace("A1:B5", dimensions)})


@pytest.fixture
def save(tmp_path):
    def write(content):
        (tmp_path / "a.xlsx").write_bytes(content)
        return tmp_path / "a.xlsx"

    return write


SAME_AS_CLEAN = {
    "clean": workbook(data=TABLE),
    "empty sheet first": workbook(empty=[], data=TABLE),
    "notes first": workbook(notes=NOTES, data=TABLE),
    "empty template first": workbook(template=[HEADER], data=TABLE),
    "hidden copy": workbook(data=TABLE, old=TABLE[:2], hidden=["old"]),
    "not at A1": workbook(data=[["Title"], [], *([None, None, *row] for row in TABLE)]),
    "merged title": workbook(data=[["Title"], *TABLE], change=lambda s: s.merge_cells("A1:D1")),
    "empty rows": workbook(data=[*TABLE[:2], [], [" ", ""], *TABLE[2:]]),
    "index": workbook(data=[[None, "Review", "Mood"], *([n, *row] for n, row in enumerate(ROWS))]),
    "note far away": workbook(data=TABLE, change=lambda s: s.cell(3, 16384, "check")),
    "space in the last cell": workbook(data=TABLE, change=lambda s: s.cell(99_999, 16384, " ")),
    "bad cells elsewhere": workbook(
        data=[[*HEADER, "a", "b"], *([*r, "=1", "#N/A"] for r in ROWS)]
    ),
    "dimensions too small": stating("A1:A2"),
    "dimensions huge": stating("A1:XFD1048576"),
}


@pytest.mark.parametrize("content", SAME_AS_CLEAN.values(), ids=SAME_AS_CLEAN)
def test_a_workbook_as_people_keep_it_reads_like_a_clean_one(save, content):
    assert pairs(read_labelled(save(content))) == ROWS
    streamed = [text for text, _ in stream_texts(save(content)).rows if text.strip()]
    assert streamed == [text for text, _ in ROWS]


def test_whatever_is_skipped_gets_a_note(save, caplog):
    content = workbook(notes=NOTES, data=[["Title"], [], *TABLE], old=TABLE, hidden=["old"])
    assert read_labelled(save(content)).places[0] == "sheet 'data', row 4"
    for note in ("sheet 'notes' (4 rows)", "hidden sheet 'old' (5 rows)", "title 'Title'"):
        assert f"skipped the {note}" in caplog.text


def test_options_choose_the_sheet_or_number_the_columns(save):
    path = save(workbook(a=[HEADER, ["x", 1]], b=[["body", "label"], *ROWS]))
    assert pairs(read_labelled(path, FileOptions(text_column="body"))) == ROWS
    path = save(workbook(data=[[None, *row] for row in ROWS]))
    assert pairs(read_labelled(path, FileOptions(no_header=True, text_column="1"))) == ROWS


def test_a_sheet_of_texts_alone_streams(save):
    stream = stream_texts(save(workbook(data=[["Title"], [None, "Text"], [None, "a, b"]])))
    assert (stream.columns, list(stream.rows)) == (["Text"], [("a, b", ["a, b"])])
    assert not list(stream_texts(save(workbook(data=[["text"]]))).rows)


def test_typed_cells_are_spelled(save):
    def pad(sheet):
        sheet["A2"].number_format = "000"

    cells = [7, 1.0, 0.25, True, date(2024, 2, 1), datetime(2024, 2, 1, 9, 30)]
    path = save(workbook(data=[HEADER, *([cell, 0] for cell in cells)], change=pad))
    spelled = ["007", "1", "0.25", "true", "2024-02-01", "2024-02-01 09:30:00"]
    assert read_labelled(path).texts == spelled


@pytest.mark.parametrize(
    ("cell", "shared", "text"),
    [
        ('<c t="str"><f>UPPER("a")</f><v>A</v></c>', "", "A"),
        ('<c t="str"><f>""</f><v></v></c>', "", ""),
        ("<c><f>1+1</f><v>2</v></c>", "", "2"),
        ('<c t="s"><v>0</v></c>', "<t>a_x000D_\nb_xD83D__xDE00_</t>", "a\nb😀"),
        ('<c t="s"><v>0</v></c>', "<t>_x005F_x000D_</t>", "_x000D_"),
        ('<c t="s"><v>0</v></c>', "<r><t>so </t></r><r><rPr><b/></rPr><t>good</t></r>", "so good"),
    ],
)
def test_formulas_escapes_and_rich_text_read_as_they_are_shown(save, cell, shared, text):
    assert pairs(read_labelled(save(with_cell(cell, shared)))) == [(text, "1")]


FAULTS = [
    (workbook(train=TABLE, test=TABLE), "sheets 'train', 'test' could each be the data: hide"),
    (workbook(notes=NOTES, data=TABLE, hidden=["data"]), "hidden sheet 'data': unhide"),
    (workbook(data=ROWS), "If sheet 'data', row 1 is not a header, set --no-header"),
    (workbook(data=TABLE + TABLE), "row 6: the header is repeated"),
    (workbook(data=[*TABLE, ["x"]]), "row 6: the label .* missing"),
    (workbook(data=[*TABLE, ["x", "#DIV/0!"]]), "row 6: the label .* the error #DIV/0!"),
    (workbook(data=[*TABLE, ["=A2", "=B2"]]), "row 6: the text .* never computed"),
    (with_cell("<c><f>C2</f><v>0</v></c>"), "row 2: the text .* never computed"),
    (workbook(data=[]), "no rows"),
    (with_cell('<c r="C2"><v>1</v></c>'), "cells are out of order"),
    (edited(workbook(data=TABLE), {SHEET: lambda part: part.replace('r="3"', 'r="9"')}), "order"),
    (CLEAN.encode(), "not an XLSX workbook: if it is a CSV"),
    (bytes.fromhex("d0cf11e0a1b11ae1") + bytes(504), "password, or is an old .xls"),
    (workbook(data=TABLE)[:-200], "cannot read it as XLSX .*zip"),
    (edited(workbook(data=TABLE), {SHEET: lambda part: part[:-300]}), "cannot read it as XLSX"),
    (edited(workbook(a=TABLE, b=TABLE), {SHEET: lambda _: None}), "sheet 'a' is missing"),
]


@pytest.mark.parametrize(("content", "message"), FAULTS, ids=[f[1] for f in FAULTS])
def test_a_fault_gets_one_line_with_its_cause_and_place(save, content, message):
    with pytest.raises(ResidueError, match=message) as caught:
        read_labelled(save(content))
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize("read", [read_labelled, stream_texts])
def test_workbooks_beyond_the_limits_are_refused(save, monkeypatch, read):
    monkeypatch.setattr(source, "MAX_MEGABYTES", 1)
    packed = edited(workbook(data=TABLE), {SHEET: lambda part: part + " " * 10**6})
    many = '<c t="s"><v>0</v></c>' * 40 + "</row><row>"
    repeated = edited(
        with_cell(many, f"<t>{'x' * 30_000}</t>"), {SHEET: lambda part: part.replace("B2", "B3")}
    )
    for content in (packed, repeated):
        with pytest.raises(ResidueError, match="limit of 1 MB"):
            read(save(content))
    monkeypatch.setattr("residue.user_files.workbook.MAX_CELLS", 9)
    with pytest.raises(ResidueError, match="limit of 9"):
        read(save(workbook(data=TABLE)))


@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(
    rows=st.lists(
        st.tuples(st.text("ab0 ,;\t\n\"'<&é😀"), st.sampled_from([-1, 0.5, "NA", "x y"])),
        min_size=1,
        max_size=6,
    ),
    corner=st.integers(0, 3),
    index=st.booleans(),
)
def test_what_pandas_writes_is_read_back(tmp_path_factory, rows, corner, index):
    path = tmp_path_factory.mktemp("round-trip") / "a.xlsx"
    table = pd.DataFrame(rows, columns=HEADER, dtype=object)
    table.to_excel(path, startrow=corner, startcol=corner, index=index)
    assert pairs(read_labelled(path)) == [(text, str(label)) for text, label in rows]
