import csv
import json
import tracemalloc

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from test_files import BODY, CLEAN, ROWS, SAME_AS_CLEAN, SUFFIXES, save

from residue.core.errors import ResidueError
from residue.user_files import source
from residue.user_files.files import read_labelled
from residue.user_files.quoting import Dialect, split_rows
from residue.user_files.source import FileOptions, Source
from residue.user_files.spreadsheet import write_csv
from residue.user_files.stream import stream_texts

LINES = [
    "Well, well, well",
    "one; two",
    '"Jaws" is fun',
    '"never closed',
    'a 12" disc',
    "NA",
    "a,b",
]


@pytest.fixture
def stream(tmp_path):
    def write_and_open(content, name="data.csv", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return stream_texts(path, FileOptions(**options))

    return write_and_open


def texts(opened):
    return [text for text, _ in opened.rows]


@pytest.mark.parametrize("content", SAME_AS_CLEAN.values(), ids=SAME_AS_CLEAN)
def test_a_labelled_file_streams_to_the_same_texts(stream, content):
    assert list(filter(str.strip, texts(stream(content)))) == [text for text, _ in ROWS]


@pytest.mark.parametrize("title", ["", "My reviews\n\n", "Reviews, sorted, 2024\n\n"])
@pytest.mark.parametrize("name", ["text", " Review", '"TEXT"'])
def test_in_a_single_column_nothing_splits_a_line(stream, title, name):
    lines = [*LINES, "text", "review, score", "a\uffffb"]
    asked = {"text_column": "review"} if title and "Review" in name else {}
    opened = stream("\n".join([title + name, *lines]), **asked)
    assert opened.columns == [opened.text_column] == [name.strip(' "')]
    assert list(opened.rows) == [(line, [line]) for line in lines]


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("names", [["text"], ["note", "text"]])
def test_every_record_is_a_row_though_it_is_empty(tmp_path, suffix, names):
    cells = ["", "good", None, "", "  ", "bad"]
    path = save(pd.DataFrame(dict.fromkeys(names, cells)), tmp_path / f"a{suffix}")
    assert list(map(str.strip, texts(stream_texts(path)))) == ["", "good", "", "", "", "bad"]


def test_in_one_column_an_empty_line_is_a_row_unless_it_ends_the_file(stream):
    assert texts(stream("text\n\na\n\n\nb\n\n")) == ["", "a", "", "", "b"]
    assert texts(stream("\na\n\nb\n", "a.txt", no_header=True)) == ["", "a", "", "b"]
    assert texts(stream("id,text\n1,a\n\n2,b\n")) == ["a", "b"]


@pytest.mark.parametrize("suffix", [".txt", ".csv", ".xlsx"])
@pytest.mark.parametrize(
    "lines",
    [["Superb", "I liked it"], ["ok", "fine"], ["I liked it", "So so", "", "comment", "no"]],
)
def test_a_plain_list_loses_no_line_to_a_header(tmp_path, suffix, lines):
    path = tmp_path / f"a{suffix}"
    if suffix == ".xlsx":
        pd.Series(lines).to_excel(path, header=False, index=False)
    else:
        path.write_text("\n".join(lines))
    with pytest.raises(ResidueError, match="--no-header"):
        stream_texts(path)
    assert texts(stream_texts(path, FileOptions(no_header=True))) == lines


@pytest.mark.parametrize("content", ["I liked it\n\ntext\nno", "No, thanks\nso very fine, good"])
def test_in_a_txt_even_less_makes_a_header(stream, content):
    with pytest.raises(ResidueError, match="--no-header"):
        stream(content, "a.txt")


CELLS = st.lists(st.text("a1 ,;\t\n\"'=+-@", max_size=8), min_size=1, max_size=5)


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(CELLS)
def test_our_own_csv_reads_back_as_it_was_written(tmp_path_factory, cells):
    path = tmp_path_factory.getbasetemp() / "ours.csv"
    names, rows = ["text", "@note", "repaired_prediction"], [[one, one, "-1"] for one in cells]
    write_csv(path, names, rows)
    opened = stream_texts(path)
    assert (opened.columns, [own for _, own in opened.rows]) == (names, rows)


def test_in_another_file_an_apostrophe_is_text(stream):
    assert texts(stream("text\n'- so he said\n")) == ["'- so he said"]


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(CELLS, st.sampled_from(",;\t"))
@example(["x", "a;=1+1;b"], ";")
@example(["x", "a\n=1+1;b"], ";")
def test_no_cell_is_a_formula_wherever_a_spreadsheet_splits(tmp_path_factory, cells, delimiter):
    path = tmp_path_factory.getbasetemp() / "split.csv"
    write_csv(path, ["text"], [[f"{cell}a" for cell in cells]])
    with path.open(newline="") as file:
        found = [cell for row in csv.reader(file, delimiter=delimiter) for cell in row]
    assert not any(cell.startswith(tuple("=+-@")) for cell in found)


def test_one_column_needs_a_sign_of_its_writer_or_a_flag_to_join_lines(stream):
    content = 'text\n"Bold start\na 30"\n'
    with pytest.raises(ResidueError, match=r"line 2: the quote .* --quotes"):
        stream(content)
    assert texts(stream(content, quotes="csv")) == ["Bold start\na 30"]
    assert texts(stream(content, quotes="literal")) == ['"Bold start', 'a 30"']
    assert texts(stream(content + '"Well, yes"\n')) == ["Bold start\na 30", "Well, yes"]


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
@pytest.mark.parametrize("word", ["Message", "Target", "review", "text", "label"])
@pytest.mark.parametrize(
    "names",
    [
        ["remark"],
        ["", "remark"],
        ["id", "remark"],
        ["id", "kind", "text", "shop"],
        ["body", "shop"],
    ],
)
def test_no_word_in_a_row_makes_it_the_header(tmp_path, suffix, word, names):
    rows = [
        ["a b"] * len(names),
        [word, "Topic", "comment", word][: len(names)],
        ["c"] * len(names),
    ]
    opened = stream_texts(save(pd.DataFrame(rows, columns=names), tmp_path / f"a{suffix}"))
    assert (opened.columns, [cells for _, cells in opened.rows]) == (names, rows)


@pytest.mark.parametrize(
    "lines",
    [
        LINES,
        ["I like it, thanks", "So good, thanks"],
        ["one"],
        ['"open', "text", 'shut"', '"whole"'],
    ],
)
def test_a_txt_without_a_header_is_one_text_a_line(stream, lines):
    opened = stream("\r\n".join(lines), "a.txt", no_header=True)
    assert (opened.columns, texts(opened)) == (["1"], lines)


@pytest.mark.parametrize(
    ("content", "options", "columns", "cells"),
    [
        ("id;Text;a;b\n1;x y;;\n", {}, ["id", "Text", "a", "b"], ["1", "x y", "", ""]),
        ("text,label\nx y,\n", {}, ["text", "label"], ["x y", ""]),
        ("Review\nid,review\n1,x y\n", {}, ["id", "review"], ["1", "x y"]),
        ("Topic, sorted\nid,text\n1,x y\n", {}, ["id", "text"], ["1", "x y"]),
        (",text\n0,x y\n", {}, ["", "text"], ["0", "x y"]),
        ("text,note\nx y\n", {}, ["text", "note"], ["x y", ""]),
        ("text,,\nx y,,\n", {}, ["text", "", ""], ["x y", "", ""]),
        ("Reviews, sorted, 2024\ntext\nx y\n", {}, ["text"], ["x y"]),
        ("# From: a shop\n# In: May\ntext\nx y\n", {}, ["text"], ["x y"]),
        ("id,prompt\n1,x y\n", {}, ["id", "prompt"], ["1", "x y"]),
        ("Title\nprompt\nx y\n", {"text_column": "prompt"}, ["prompt"], ["x y"]),
        ("x y, good\n", {"no_header": True}, ["1", "2"], ["x y", " good"]),
        ("1\tx y\n", {"no_header": True, "name": "a.txt"}, ["1", "2"], ["1", "x y"]),
        ('{"prompt": "x y"}', {"name": "a.jsonl"}, ["prompt"], ["x y"]),
    ],
)
def test_every_column_comes_back(stream, content, options, columns, cells):
    opened = stream(content, **options)
    assert (opened.columns, list(opened.rows)) == (columns, [("x y", cells)])


@pytest.mark.parametrize("content", ["text", "text,label\n", "Title\nid;text\n\n"])
def test_a_header_alone_gives_no_rows(stream, content):
    assert texts(stream(content)) == []


def test_jsonl_has_the_keys_of_all_its_lines(stream):
    more = {"a": [1, 0.5, "é", None]}
    opened = stream(
        '{"text": "a", "n": 0.50}\n\n' + json.dumps({"more": more, "cut": "\ud83d"}), "a.jsonl"
    )
    first, (text, cells) = opened.rows
    assert (opened.columns, first) == (["text", "n", "more", "cut"], ("a", ["a", "0.50", "", ""]))
    assert (text, json.loads(cells[2]), cells[3]) == ("", more, r"\ud83d")


def test_parquet_cells_of_any_type_are_spelled(tmp_path):
    table = pa.table({"text": ["a", None], "n": [1, None], "b": [b"\xff", None], "l": [[1], None]})
    pq.write_table(table, tmp_path / "a.parquet")
    rows = list(stream_texts(tmp_path / "a.parquet").rows)
    assert rows == [("a", ["a", "1", "ff", "[1]"]), ("", [""] * 4)]
    pq.write_table(table[:0], tmp_path / "a.parquet")
    assert texts(stream_texts(tmp_path / "a.parquet")) == []


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (BODY, "columns are 'A warm, fine film', 'good'. If line 1 .* --no-header"),
        ("No, thanks\nfine\n", "columns are 'No, thanks'. If line 1 .* --no-header"),
        ("a,b\nx,y\nz,comment\n", "set --text-column, .* The columns are 'a', 'b'"),
        ("A fine film\nMessage\n", "columns are 'A fine film'. If line 1 .* --no-header"),
    ],
)
def test_a_fault_in_the_header_is_raised_by_the_call(stream, content, message):
    with pytest.raises(ResidueError, match=message):
        stream(content)


LATER_FAULTS = [
    ("a.csv", CLEAN + "so, so,good\n", "line 7: 3 cells"),
    ("a.csv", CLEAN + CLEAN, "line 7: the header is repeated"),
    ("a.csv", "id,text\n1,broken\nline\n", "line 3: 1 cell"),
    ("a.jsonl", '{"text": "a"}\n{"text": ', "line 2: not JSON"),
]


@pytest.mark.parametrize(
    ("name", "content", "message"), LATER_FAULTS, ids=[f[2] for f in LATER_FAULTS]
)
def test_a_fault_in_a_row_names_its_line(stream, name, content, message):
    with pytest.raises(ResidueError, match=message):
        texts(stream(content, name))


@pytest.mark.parametrize(
    ("name", "first", "line"),
    [
        ("a.csv", 'text\n"a" b\n', "{}\n"),
        ("a.jsonl", '{"text": "a"}\n', '{{"text": "{}"}}\n'),
    ],
)
def test_a_long_file_is_never_held_whole(stream, monkeypatch, name, first, line):
    monkeypatch.setattr(source, "MAX_MEGABYTES", 1)
    monkeypatch.setattr(source, "MAX_ROWS", 10)
    monkeypatch.setattr(source, "ENCODING_BYTES", 10_000)
    monkeypatch.setattr(source, "MAX_ROW_CHARACTERS", 10_000)
    content = (first + line.format("x" * 2000) * 2000).encode()
    stream(first, name)  # What is imported or cached once does not count.
    tracemalloc.start()
    try:
        assert sum(1 for _ in stream(content, name).rows) == 2001
        assert tracemalloc.get_traced_memory()[1] < len(content) / 5
    finally:
        tracemalloc.stop()


def test_a_row_beyond_the_limit_is_refused_rather_than_split(stream, monkeypatch):
    monkeypatch.setattr(source, "MAX_ROW_CHARACTERS", 50)
    for name, content in [
        ("a.csv", 'text\n"' + "line\n" * 20 + '"\n'),
        ("a.csv", "text\n" + "x" * 60),
        ("a.jsonl", '{"text": "a"}\n' + "x" * 60),
    ]:
        with pytest.raises(ResidueError, match="line 2: this row is longer than the limit"):
            texts(stream(content, name))


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(st.text('a,"\n ', max_size=25))
def test_whatever_the_quotes_no_letter_is_lost_or_read_twice(tmp_path_factory, text):
    (path := tmp_path_factory.getbasetemp() / "quotes.csv").write_text(text)
    rows = list(split_rows(Source(path, FileOptions(encoding="utf-8")), Dialect(",")))
    assert sum(cell.count("a") for row, _ in rows for cell in row.cells) == text.count("a")
    for row, lines in rows:
        assert text.splitlines(keepends=True)[row.number - 1 :][: len(lines)] == lines


def test_quotes_that_always_reopen_do_not_make_lines_be_read_again_and_again(tmp_path, monkeypatch):
    (tmp_path / "a.csv").write_text('a","b\n' * 200)
    reader, fed = csv.reader, []
    monkeypatch.setattr(
        csv, "reader", lambda lines, **how: reader((fed.append(x) or x for x in lines), **how)
    )
    assert len(list(split_rows(Source(tmp_path / "a.csv", FileOptions()), Dialect(",")))) == 200
    assert len(fed) <= 400


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(
    cells=st.lists(st.text('ab ,;\t\n"é😀\u2028').filter(str.strip), min_size=1, max_size=6),
    names=st.sampled_from([["text"], ["text", "a", "b"]]),
    delimiter=st.sampled_from(",;\t"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_what_the_csv_module_writes_streams_back(
    tmp_path_factory, cells, names, delimiter, encoding
):
    path = tmp_path_factory.mktemp("stream") / "a.csv"
    rows = [[cell] * len(names) for cell in cells]
    with path.open("w", newline="", encoding=encoding) as file:
        csv.writer(file, delimiter=delimiter).writerows([names, *rows])
    opened = stream_texts(path, FileOptions(quotes="csv"))
    assert [cells for _, cells in opened.rows] == rows


def test_a_single_column_lacks_labels_whatever_its_texts_hold(tmp_path):
    (path := tmp_path / "texts.csv").write_text('text\n"Well, yes"\nFine ;) really ;)\n')
    with pytest.raises(ResidueError, match="label"):
        read_labelled(path, FileOptions())
