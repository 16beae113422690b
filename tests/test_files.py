import csv
import json
from unittest import mock

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from residue.core.errors import ResidueError
from residue.user_files import formats, quoting, source
from residue.user_files.files import read_labelled
from residue.user_files.source import FileOptions
from residue.user_files.stream import read_texts, stream_texts

ROWS = [("A warm, fine film", "good"), ("NA", "bad"), ("007", "good"), ("two\nlines; café", "bad")]
BODY = '"A warm, fine film",good\nNA,bad\n007,good\n"two\nlines; café",bad\n'
CLEAN = "text,label\n" + BODY
TABLE = pd.DataFrame(ROWS, columns=["text", "label"])


@pytest.fixture
def read(tmp_path):
    def write_and_read(content, name="data.csv", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_labelled(path, FileOptions(**options))

    return write_and_read


def pairs(data):
    return list(zip(data.texts, data.labels, strict=True))


SAME_AS_CLEAN = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "no last line end": CLEAN.rstrip(),
    "empty rows": "\n,\n" + CLEAN.replace("NA,", ' , \n\n"",""\nNA,') + ",\n,,,\n",
    "title": "My reviews\n\n" + CLEAN,
    "padded title": "My reviews,\n,\n" + CLEAN,
    "title with commas": "Reviews, sorted, 2024\nBy Ann\n" + CLEAN,
    "header of two rows": "What,How\n" + CLEAN,
    "facts above an empty row": "Shop,North\nDate,May\n\nReview,Sentiment\n" + BODY,
    "a fact with a usual name": "Topic,Films\n\n" + CLEAN,
    "note under no name": CLEAN.replace("label\n", "label,\n").replace("NA,bad", "NA,bad,see"),
    "header case and spaces": " Text , LABEL\n" + BODY,
    "Review and Liked": "Review,Liked\n" + BODY,
    "text and category": "text,category\n" + BODY,
    "sentence and label": "sentence,label\n" + BODY,
    "text and one other": "text,mood\n" + BODY,
    "trailing commas": CLEAN.replace("label\n", "label,\n").replace("good\n", "good,,\n"),
    "spaces around labels": CLEAN.replace(",good", ", good "),
    "index": pd.DataFrame(ROWS, columns=["text", "mood"]).to_csv(),
    "semicolons": "sep=;\n" + TABLE.to_csv(sep=";", index=False),
    "Windows-1252": CLEAN.encode("cp1252"),
    "UTF-16": TABLE.to_csv(sep="\t", index=False, lineterminator="\r\n").encode("utf-16"),
    "UTF-16 with no mark": CLEAN.encode("utf-16-be"),
    "last cells left out": "text,label,note\n" + BODY.replace("NA,bad", "NA,bad,checked"),
    "tabs": TABLE.to_csv(sep="\t", index=False),
}


@pytest.mark.parametrize("content", SAME_AS_CLEAN.values(), ids=SAME_AS_CLEAN)
def test_a_file_as_people_save_it_reads_like_a_clean_one(read, content):
    assert pairs(read(content, "DATA.CSV")) == ROWS


def test_places_are_the_lines_that_an_editor_shows(read):
    assert read('Title\n\ntext,label\n"a\nb",1\n\nc,0\n').places == ["line 4", "line 7"]


def test_a_skipped_title_and_an_empty_text_are_reported(read, caplog):
    assert pairs(read("My reviews\ntext,label\nfine,1\n,7\n")) == [("fine", "1"), ("", "7")]
    assert "line 1: skipped the title 'My reviews'" in caplog.text
    assert "line 4: kept an empty text" in caplog.text
    assert read("text,label\nfine,1\nTotal,1\n").texts == ["fine", "Total"]
    assert "line 3: kept 'Total' as a text" in caplog.text


@pytest.mark.parametrize("delimiter", ",;\t")
def test_stray_quotes_stay_in_the_text(read, delimiter):
    texts = ['a 12" disc', '"Jaws" is fun', '"never closed', "null", 'said "no" twice', '"last']
    lines = [f"{text}{delimiter}1" for text in texts]
    assert read("\n".join([f"text{delimiter}label", *lines])).texts == texts


def test_a_space_after_every_delimiter_is_not_part_of_the_text(read):
    assert read('label, text\n1, NA\n0, "a, b"\n0,"c"\n').texts == ["NA", "a, b", "c"]
    assert read("label,text\n1, NA\n").texts == [" NA"]


def test_commas_and_labels_in_a_text_of_several_lines_are_only_text(read):
    data = read('text,label\n"Well, no\nor, yes\nthanks",yes\nfine,no\n')
    assert data.texts == ["Well, no\nor, yes\nthanks", "fine"]


def test_options_choose_the_columns_and_the_encoding(read):
    content = "text,Note,stars\nx,café,5\n".encode("cp1252")
    data = read(content, text_column="note", label_column="stars", encoding="cp1252")
    assert (data.text_column, data.label_column, pairs(data)) == ("Note", "stars", [("café", "5")])
    assert pairs(read(CLEAN.encode("utf-16"), encoding="utf-16")) == ROWS
    assert pairs(read("\ufeff" + CLEAN, encoding="utf-8")) == ROWS


def test_without_a_header_columns_are_numbered(read):
    assert pairs(read(BODY, no_header=True, text_column="1", label_column="2")) == ROWS
    data = read("1\ta fine film\n0\ta dull film\n", no_header=True)
    assert (data.text_column, data.labels) == ("2", ["1", "0"])


FAULTS = [
    (BODY, {}, "columns are 'A warm, fine film', 'good'. If line 1 .* --no-header"),
    ("review,good\nnice,good\n", {}, "line 1: this looks like data.*--no-header"),
    ("review, good\nnice, good\n", {}, "line 1: this looks like data, not a header"),
    ("nice,good\nfine,bad\ntext,label\n", {}, "columns are 'nice', 'good'"),
    (CLEAN + CLEAN, {}, "line 7: the header is repeated"),
    (CLEAN.encode("cp1252"), {"encoding": "utf-8"}, "line 6: this is not utf-8.*--encoding"),
    (CLEAN, {"encoding": "utf-16"}, "line 1: this is not utf-16.*--encoding"),
    (bytes(range(256)), {}, "this is not utf-8 text.* renamed workbook"),
    (CLEAN, {"encoding": "klingon"}, "--encoding: 'klingon' is unknown"),
    (CLEAN + "so, so,good\n", {}, "line 7: 3 cells, where the table has 2"),
    (CLEAN + "broken\nline,good\n", {}, "line 7: 1 cell, where the table has 2"),
    ("Title\na b,1\nc d,0\n", {"no_header": True}, "line 1: 1 cell, where the table has 2"),
    (CLEAN + "fine, \n", {}, "line 7: the label in 'label' is missing.*--label-column"),
    (CLEAN + '"open,good\na 7" b,bad\n"open,bad\nshut",bad\n', {}, "line 9: the quote that opens"),
    (CLEAN, {"text_column": "3"}, "--text-column is '3', which is no column"),
    ('text\tlabel\n"open\t0.25\nshut"\t0.5\n', {}, "line 2: the quote .* --quotes to csv"),
    ("a,b,c\nx,y,z\n", {}, "--text-column and --label-column, .* The columns are 'a', 'b', 'c'"),
    ("text,rating,sentiment\nx,1,2\n", {}, "where the labels are: set --label-column"),
    ("id,text\n1,x\n", {}, "where the labels are"),
    ("text,text,label\nx,y,1\n", {}, "where the texts are"),
    (CLEAN, {"text_column": "body"}, "--text-column is 'body', which is no column"),
    (CLEAN, {"text_column": "text", "label_column": "text"}, "name the same column"),
    ("text,label\n", {}, "no rows"),
    ("", {}, "no rows"),
    (f"text,label\n{'x' * 100_001},1\n", {}, "line 2: .* limit of 100,000 characters"),
    (CLEAN, {"name": "a.xls"}, "save it as one of .csv.*xlsx"),
    (CLEAN, {"name": "a.parquet"}, "cannot read it as Parquet"),
    ('{"text": "a", "label": 1}\n{"text": "b",\n', {"name": "a.jsonl"}, "line 2: not JSON"),
    ('[{"text": "a", "label": 1}]', {"name": "a.jsonl"}, "line 1: not an object"),
    ('{"text": "a", "label": 1}\n{"text": "b"}', {"name": "a.jsonl"}, "line 2: the label .* miss"),
    ('{"text": "a", "label": NaN}', {"name": "a.jsonl"}, "line 1: the label .* missing"),
    ('{"text": "a", "label": [[1]]}', {"name": "a.jsonl"}, "line 1: the label .* a list"),
    (r'{"text": "\ud83d", "label": 1}', {"name": "a.jsonl"}, "line 1: .* half of a character"),
]


@pytest.mark.parametrize(("content", "options", "message"), FAULTS, ids=[f[2] for f in FAULTS])
def test_a_fault_gets_one_line_with_its_cause_and_place(read, content, options, message):
    with pytest.raises(ResidueError, match=message) as caught:
        read(content, **options)
    assert "\n" not in str(caught.value)


def test_messages_can_name_config_keys(tmp_path):
    (tmp_path / "a.csv").write_text("text,a,b\nx,y,z\n")
    with pytest.raises(ResidueError, match=r"set task\.dataset\.label_column, .*\.no_header"):
        read_labelled(tmp_path / "a.csv", config_key="task.dataset")


def test_files_beyond_the_limits_are_refused(read, tmp_path, monkeypatch):
    monkeypatch.setattr(source, "MAX_MEGABYTES", 1)
    with pytest.raises(ResidueError, match="limit of 1 MB"):
        read(CLEAN + "\n" * 10**6)
    pq.write_table(
        pa.table({"text": ["x" * 1000] * 2000, "label": [1] * 2000}), tmp_path / "a.parquet"
    )
    with pytest.raises(ResidueError, match="limit of 1 MB"):
        read_labelled(tmp_path / "a.parquet")


def test_jsonl_keeps_the_spelling_of_numbers(read):
    lines = ['{"text": "a\u2028b", "label": 0.50}', "", "{}", '{"label": true, "text": 7}']
    data = read("\ufeff" + "\r\n".join(lines), "a.jsonl")
    assert pairs(data) == [("a\u2028b", "0.50"), ("7", "true")]
    assert data.places == ["line 1", "line 4"]


def test_parquet_skips_only_rows_that_are_wholly_empty(tmp_path):
    path = tmp_path / "a.parquet"
    grades = pa.array([0.1, float("nan"), 2], pa.float32())
    texts = pa.array(["NA", None, "b"]).dictionary_encode()
    pq.write_table(pa.table({"text": texts, "label": grades, "more": [[1], None, None]}), path)
    assert pairs(read_labelled(path)) == [("NA", "0.1"), ("b", "2")]
    pq.write_table(pa.table({"text": texts, "label": grades, "more": [1, 2, 3]}), path)
    with pytest.raises(ResidueError, match="row 2: the text in 'text' is missing"):
        read_labelled(path)


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(
    rows=st.lists(
        st.tuples(
            st.text("ab ,;\t\n\"'\\é😀\u2028=#"), st.sampled_from(["-1", "0.5", "NA", "x y"])
        ),
        min_size=1,
        max_size=8,
    ),
    style=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_what_other_libraries_write_is_read_back(tmp_path_factory, rows, style):
    folder = tmp_path_factory.mktemp("round-trip")
    table = pd.DataFrame(rows, columns=["text", "label"])
    for name, delimiter in {"a.csv": ",", "b.csv": ";", "c.tsv": "\t"}.items():
        table.to_csv(folder / name, sep=delimiter, quoting=style, index=name == "b.csv")
    table.to_parquet(folder / "d.parquet")
    (folder / "e.jsonl").write_text("\n".join(map(json.dumps, table.to_dict("records"))))
    for path in folder.iterdir():
        options = FileOptions(quotes="csv" if path.suffix == ".tsv" else "auto")
        assert pairs(read_labelled(path, options)) == rows


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(st.lists(st.text('a ,"', min_size=1, max_size=5), min_size=1, max_size=6))
def test_plain_lines_are_never_merged_without_a_word(tmp_path_factory, texts):
    path = tmp_path_factory.getbasetemp() / "plain.tsv"
    path.write_text("label\ttext\n" + "".join(f"1\t{text}\n" for text in texts))
    assert read_labelled(path, FileOptions(quotes="literal")).texts == texts
    with mock.patch.object(quoting.logger, "warning") as note:
        try:
            said = len(read_labelled(path).texts) == len(texts) or note.called
        except ResidueError as error:
            said = "--quotes" in str(error)
    assert said


def test_quotes_that_no_writer_would_make_show_that_all_are_text(read, caplog):
    texts = ['"Bold start', "middle", 'a 30"', '"Whole, and ""quoted"""', 'the "end" came']
    assert read("text\tlabel\n" + "".join(f"{text}\t1\n" for text in texts)).texts == texts
    assert "line 2: read quotes as part of the text" in caplog.text


def test_between_tabs_a_comma_is_no_reason_for_quotes(read, caplog):
    content = 'text\tlabel\n"Well, no"\t0\n'
    assert read(content).texts == ["Well, no"]
    assert "line 2: read quotes as enclosing a cell (if that is wrong, set --quotes" in caplog.text
    with pytest.raises(ResidueError, match="line 3: the quote that opens"):
        read(content + '"Bold start\t1\na 30"\t0\n')


def test_quotes_escaped_as_r_and_spark_write_them(read):
    content = '"text"\t"label"\n"a \\"fine\\" day"\t1\n"C:\\"\t0\n'
    assert read(content).texts == ['a "fine" day', "C:\\"]


def test_a_space_may_stand_before_a_quoted_cell(read):
    assert read('label,text\n1, "so, so"\n0, "dull"\n').texts == ["so, so", "dull"]


def test_a_semicolon_in_prose_loses_a_tie(read):
    assert pairs(read("slow; too long,0\n", no_header=True)) == [("slow; too long", "0")]


def test_a_short_row_is_reported(read, caplog):
    assert read("text,label,note\na b,1,x\nc d,0\n").texts == ["a b", "c d"]
    assert "line 3: read missing cells as empty" in caplog.text


def test_where_both_readings_fit_a_flag_chooses(read):
    content = 'label\ttext\n1\t"Bold start\n0\ta 30"\n'
    assert read(content, quotes="csv").texts == ["Bold start\n0\ta 30"]
    assert read(content, quotes="literal").texts == ['"Bold start', 'a 30"']


@pytest.mark.parametrize("delimiter", ",;")
def test_valid_csv_is_read_though_a_cell_s_lines_look_like_rows(read, caplog, delimiter):
    content = 'text,label\n"from 1,1\nto 2,0\nat last",1\nfine,0\n'.replace(",", delimiter)
    assert read(content).texts == [f"from 1{delimiter}1\nto 2{delimiter}0\nat last", "fine"]
    assert "line 2: read several lines as one text" in caplog.text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-le"])
@pytest.mark.parametrize("text", ["déjà vu", "café €3", "it\u2019s", "£5", "Größe", "não é"])
def test_the_shortest_files_are_decoded_rightly(read, text, encoding):
    assert read(f"text,label\r\n{text},1\r\n".encode(encoding)).texts == [text]


CODE_PAGES = {
    "cp1250": ["Bardzo dobry film, gorąco polecam", "Słaba gra aktorów"],
    "cp1251": ["Прекрасная книга", "Скучный конец"],
    "cp1252": ["Très bon film, à voir", "Une soirée gâchée, déjà oubliée", "Ça coûte 3 € l’été"],
    "cp1253": ["Υπέροχη ταινία", "Απαίσιο τέλος"],
    "cp1254": ["Çok güzel bir film, bayıldım", "Berbat, hiç beğenmedim"],
    "cp1255": ["הסרט היה מצוין ונהניתי ממנו מאוד", "השירות היה איטי והאוכל היה קר"],
    "cp1256": ["فيلم رائع", "فيلم سيء"],
    "cp1257": ["Puikus filmas, ačiū", "Labai blogas įspūdis"],
    "cp874": ["หนังดีมาก", "หนังแย่มาก"],
    "cp932": ["とても良い映画", "ひどい映画でした"],
    "cp949": ["정말 좋은 영화", "끔찍한 영화"],
    "gbk": ["这本书非常好看", "服务态度很差"],
    "big5": ["這本書非常好看", "服務態度很差"],
}


@pytest.mark.parametrize("encoding", CODE_PAGES)
def test_the_code_pages_that_excel_saves_give_the_right_letters(read, encoding):
    table = pd.DataFrame({"text": CODE_PAGES[encoding], "label": 1})
    assert read(table.to_csv(index=False).encode(encoding)).texts == CODE_PAGES[encoding]


def test_a_late_letter_is_read_as_utf_8_or_refused_and_never_garbled(read, monkeypatch):
    monkeypatch.setattr(source, "ENCODING_BYTES", 100)
    content = "text,label\n" + "plain,1\n" * 50 + "café,0\n"
    assert read(content).texts[-1] == "café"
    with pytest.raises(ResidueError, match=r"line 52: this is not utf-8.*--encoding"):
        read(content.encode("cp1252"))
    content = "text,label\n" + "电" * 50 + ",1\n"  # The sample ends within a character.
    assert read(content).texts == ["电" * 50]


@pytest.mark.parametrize("start", ["label,text\n1,déjà vu\n", "\ufefflabel,text\n1,plain\n"])
@pytest.mark.parametrize("end", [b"d\xffj\xc3\xa0\n", b"caf\xe9 noir\n", b"cut \xe2\x80"])
def test_damaged_utf_8_is_refused_at_its_line(read, start, end):
    with pytest.raises(ResidueError, match=r"(?i)line 3: this is not utf-8"):
        read(start.encode() + b"0," + end)


def test_control_characters_do_not_make_a_short_file_binary(read):
    assert read("text,label\n\x1b[1m\x08\x08,1\n").texts == ["\x1b[1m\x08\x08"]


def test_a_named_encoding_wins_and_a_code_page_is_reported(read, caplog):
    content = "text,label\nфильм,1\n".encode("cp1251")
    assert (read(content, encoding="cp1251").texts, caplog.text) == (["фильм"], "")
    read(content)
    assert "read as Windows-1251 text (if that is wrong, set --encoding)" in caplog.text


@pytest.mark.parametrize("suffix", [".csv", ".jsonl", ".parquet", ".xlsx"])
@pytest.mark.parametrize("name", ["", "Unnamed: 2"])
def test_a_text_that_runs_on_into_an_unnamed_column_is_refused(tmp_path, suffix, name):
    table = pd.DataFrame({"label": [1, 0], "text": ["Fine", "Nice start"], name: [None, "bad end"]})
    path = save(table, tmp_path / f"a{suffix}")
    for read in (read_labelled, read_texts):
        with pytest.raises(ResidueError, match=r"(line|row) [23]: the text seems to run on"):
            read(path)


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("text,label,\nFine,1,\nNice start, bad end,0\n", {}),
        ("text,\nFine,\nNice start,bad end\n", {}),
        ("1,So fine,\n1,So good,\n0,Nice start, bad end\n", {"no_header": True}),
    ],
)
def test_so_is_one_that_pushes_its_label_along_or_has_no_header(tmp_path, content, options):
    (path := tmp_path / "a.csv").write_text(content)
    with pytest.raises(ResidueError, match="line 3: the text seems to run on"):
        read_texts(path, FileOptions(**options))


@pytest.mark.parametrize("no_header", [False, True])
@pytest.mark.parametrize(
    "line",
    ["__label__1 so, so", "__label__a __label__b fine", "fine __label__1", "__label__1 , a , b"],
)
def test_the_lines_of_fasttext_are_named_as_such(tmp_path, line, no_header):
    (path := tmp_path / "a.txt").write_text(f"{line}\n" * 3)
    for read in (read_labelled, read_texts):
        with pytest.raises(ResidueError, match="line 1: this is fastText's format"):
            read(path, FileOptions(no_header=no_header))


def test_such_labels_in_a_column_of_their_own_are_read(read):
    assert pairs(read("text,label\nso fine,__label__1\n")) == [("so fine", "__label__1")]
    assert pairs(read("__label__1\tso fine\n", no_header=True)) == [("so fine", "__label__1")]


@pytest.mark.parametrize("suffix", [".csv", ".jsonl", ".parquet", ".xlsx"])
def test_labels_may_be_in_lists(tmp_path, suffix):
    def read(labels):
        table = pd.DataFrame({"text": "a b", "label": labels})
        return read_labelled(save(table, tmp_path / f"a{suffix}"))

    assert read([["sad"], ["it's été"]]).labels == ["sad", "it's été"]
    assert read([[1], [20]]).labels == ["1", "20"]
    assert read([["b", "a"], ["a", "b"], [], ["a"]]).labels == ["a|b", "a|b", "none", "a"]
    assert read([[0, 1], [1, 0]]).labels == ["0|1", "1|0"]


def test_numpys_spelling_of_a_list_is_not_one_word(read):
    assert read("text,label\na,['x' 'y']\nb,[spam]\n").labels == ["x|y", "[spam]"]


def test_a_column_can_be_chosen_by_its_number(read):
    assert pairs(read("text,text,label\na,b,1\n", text_column="2")) == [("b", "1")]
    assert pairs(read("2,1\na,b\n", text_column="2", label_column="1")) == [("a", "b")]


def save(table, path):
    {
        ".csv": lambda: table.to_csv(path, index=False),
        ".jsonl": lambda: table.to_json(path, orient="records", lines=True),
        ".parquet": lambda: table.to_parquet(path),
        ".xlsx": lambda: table.to_excel(path, index=False),
    }[path.suffix]()
    return path


SUFFIXES = [".csv", ".jsonl", ".parquet", ".xlsx"]


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize(
    "names", ["text text_pair", "question sentence", "premise hypothesis", "Sentence1 Sentence2"]
)
def test_sentence_pairs_are_refused_unless_the_text_is_named(tmp_path, suffix, names):
    first, second = names.split()
    table = pd.DataFrame({first: ["It rains"], second: ["We get wet"], "label": [1]})
    path = save(table, tmp_path / f"a{suffix}")
    for read in (read_labelled, stream_texts):
        with pytest.raises(ResidueError, match=f"pairs .'{first}', '{second}'.*--text-column"):
            read(path)
    assert read_labelled(path, FileOptions(text_column=second)).texts == ["We get wet"]


@pytest.mark.parametrize(
    "names",
    ["#1 String,#2 String", "anchor,positive", "sentence,next_sentence", "sentence,sentence.1"],
)
def test_pairs_under_other_names_are_refused_with_the_cause(read, names):
    with pytest.raises(ResidueError, match="sentence pairs"):
        read(f"{names},label\nIt rains,We get wet,1\n")


@pytest.mark.parametrize(
    "other", ["adversarial_text,a b", "title,a b", "note,a b", "user,A B", "query,NONE", "q1,4"]
)
def test_another_column_of_words_makes_no_pair(read, other):
    name, cell = other.split(",")
    assert read(f"{name},text,label\n{cell},c d,1\n").texts == ["c d"]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_too_many_rows_are_refused_before_any_is_kept(tmp_path, monkeypatch, suffix):
    path = save(TABLE, tmp_path / f"a{suffix}")
    monkeypatch.setattr(source, "MAX_ROWS", 4)
    assert pairs(read_labelled(path)) == ROWS
    monkeypatch.setattr(source, "MAX_ROWS", 3)
    monkeypatch.delattr(formats, "choose_columns")
    with pytest.raises(ResidueError, match="limit of 3 rows"):
        read_labelled(path)
