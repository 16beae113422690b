import csv

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tiny import CLASSES, make_rows

from residue.core.errors import ResidueError
from residue.study.datasets.attack_logs import import_log, read_log, remove_marks
from residue.text.diffs import find_edits
from residue.text.edits import Edit, apply_edits
from residue.user_files.source import FileOptions, Source

NEWER = ["original_text", "perturbed_text", "original_score", "perturbed_score"]
NEWER += [
    "original_output",
    "perturbed_output",
    "ground_truth_output",
    "num_queries",
    "result_type",
]
HEADER = "original_text,perturbed_text,ground_truth_output,result_type\n"


def row(original, perturbed, label=1, result="Successful"):
    return dict(
        zip(NEWER, [original, perturbed, 0.1, 0.9, label, 0, label, 7, result], strict=True)
    )


def write_log(path, rows, older=False, **dialect):
    """The older layout has its columns in alphabetical order, and every number as a float."""
    if older:
        rows = [{k: v if isinstance(v, str) else float(v) for k, v in r.items()} for r in rows]
    with path.open("w", newline="", encoding="utf-8") as file:
        columns = sorted(NEWER) if older else NEWER
        writer = csv.DictWriter(file, columns, quoting=csv.QUOTE_NONNUMERIC, **dialect)
        writer.writeheader()
        writer.writerows(rows)
    return path


def made_up_rows(count, seed=0):
    return [
        row(text.replace(" me ", " [[me]] "), text.replace(" me ", " [[us]] "), label)
        for text, label in make_rows(count, seed).itertuples(index=False)
    ]


def read(path):
    return read_log(Source(path, FileOptions()), CLASSES)


@pytest.mark.parametrize("layout", [{}, {"older": True}, {"delimiter": ";"}])
def test_each_layout_gives_every_row_and_only_successes_change(tmp_path, layout):
    rows = [
        row('a [[big]], "old"<SPLIT>car', 'a [[large]], "old"<SPLIT>car', 2),
        row("a [[sad]] film", "a [[sorry]] film", 0, "Failed"),
        row("NA", "NA", 1, "Skipped"),
    ]
    entries = read(write_log(tmp_path / "log.csv", rows, **layout))
    assert [(one.original, one.text, one.label, one.queries) for one in entries] == [
        ('a big, "old"\ncar', 'a large, "old"\ncar', 2, 7),
        ("a sad film", "a sad film", 0, 7),
        ("NA", "NA", 1, 7),
    ]


@pytest.mark.parametrize(
    ("marked", "plain"),
    [
        (("see [[[big]]] car", "see [[[large]]] car"), ("see [big] car", "see [large] car")),
        (("[[wiki]] [[big]]", "[[wiki]] [[large]]"), ("[[wiki]] big", "[[wiki]] large")),
        (("[[[[big]]]] x[y[0]]", "[[[[old]]]] x[y[0]]"), ("[[big]] x[y[0]]", "[[old]] x[y[0]]")),
        (("[[wiki]] car", "[[a]] [[wiki]] car"), ("[[wiki]] car", "a [[wiki]] car")),
        (("[[big]] [[old]] car", "[[old]] [[new]] car"), ("big old car", "old new car")),
        (("[[two words]] big", "[[two words]] old"), ("[[two words]] big", "[[two words]] old")),
        (("<font color = red>big</font>", "<font color = blue>old</font>"), ("big", "old")),
        (("\x1b[91mbig\x1b[0m car", "\x1b[92mold\x1b[0m car"), ("big car", "old car")),
    ],
)
def test_marks_go_and_real_brackets_stay(marked, plain):
    assert remove_marks(*marked) == plain


@pytest.mark.parametrize("label", ["2", "2.0", '"2,0"', "2.0E+00"])
def test_a_label_may_be_spelled_as_a_spreadsheet_would(tmp_path, label):
    (tmp_path / "log.csv").write_text(f"{HEADER}a,b,{label},Successful")
    assert [(one.label, one.queries) for one in read(tmp_path / "log.csv")] == [(2, None)]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_logs_that_were_joined_and_saved_by_excel_are_read(tmp_path, encoding):
    content = "My run\n" + (HEADER + "café,pub,1,Successful\n") * 2
    (tmp_path / "log.csv").write_text(content, encoding)
    entries = read(tmp_path / "log.csv")
    assert [(one.line, one.original) for one in entries] == [(3, "café"), (5, "café")]


def test_a_lone_log_is_halved_and_no_text_straddles_the_line(tmp_path):
    rows = made_up_rows(60)
    inputs, records = import_log("x", write_log(tmp_path / "a.csv", rows * 2), None, CLASSES)
    assert len(inputs) == inputs.id.nunique() == 120
    assert inputs.groupby("text").split.nunique().max() == 1
    assert 0.3 < (inputs.split == "train").mean() < 0.7
    assert records.id.tolist() == inputs.id.tolist()
    assert records.text.tolist() == inputs.text.str.replace(" me ", " us ").tolist()

    fewer, _ = import_log("x", write_log(tmp_path / "b.csv", rows[:9:-1]), None, CLASSES)
    assert set(zip(fewer.text, fewer.split, strict=True)) < set(
        zip(inputs.text, inputs.split, strict=True)
    )


def test_with_two_logs_one_is_fitted_on_and_the_other_scored(tmp_path):
    scored = write_log(tmp_path / "a.csv", made_up_rows(4))
    fitted = write_log(tmp_path / "b.csv", made_up_rows(6, seed=1))
    inputs, _ = import_log("x", scored, fitted, CLASSES)
    assert inputs.split.value_counts().to_dict() == {"train": 6, "test": 4}
    assert inputs.id.is_unique
    with pytest.raises(ResidueError, match="too few distinct texts"):
        import_log("x", scored, scored, CLASSES)


@pytest.mark.parametrize(
    ("content", "fault"),
    [
        ("", "it has no rows"),
        (HEADER, "it has no rows of data"),
        ("text,label\nbig,1\n", "line 1: this is not a TextAttack log"),
        (HEADER + "a,b,1,Successful\na,b,3,Failed\n", "line 3: ground_truth_output is '3'"),
        (HEADER + "a,b,0.5,Successful\n", "line 2: ground_truth_output is '0.5'"),
        (HEADER + "a,b,-1,Successful\n", "line 2: ground_truth_output is '-1'"),
        (HEADER + "a,b,1,Done\n", "line 2: result_type is 'Done'"),
        (HEADER + "a,,1,Successful\n", "line 2: .* a text is missing"),
        (HEADER + 'a,b,1,Successful\n"a","b\n', "line 3: 2 cells"),
        (HEADER + "[[[[Premise]]]]: a<SPLIT>[[[[Hypothesis]]]]: b,c,1,Failed\n", "several inputs"),
        (HEADER + "Question: a<SPLIT>Sentence: b,c,1,Failed\n", "line 2: .* several inputs"),
    ],
)
def test_a_bad_log_gets_one_line_that_names_the_place(tmp_path, content, fault):
    (tmp_path / "log.csv").write_bytes(content.encode())
    with pytest.raises(ResidueError, match=rf"^\S*log.csv.*{fault}[^\n]*$"):
        read(tmp_path / "log.csv")


@pytest.mark.parametrize(
    ("original", "text", "edits"),
    [
        ("sad sad sad", "sad blue sad", [Edit(4, 7, "blue")]),
        ("big old car", "large aged car", [Edit(0, 3, "large"), Edit(4, 7, "aged")]),
        ("a car", "a red car", [Edit(2, 2, "red ")]),
        ("a red car", "a car", [Edit(2, 6, "")]),
        ("Go. Now", "Go on. so Now", [Edit(2, 2, " on"), Edit(4, 4, "so ")]),
    ],
)
def test_edits_are_whole_words(original, text, edits):
    assert find_edits(original, text) == edits


TEXTS = st.lists(st.sampled_from([*"ab .'-\n😀", "<br />", "&amp;", "电影"])).map("".join)


@settings(deadline=None)
@given(TEXTS, TEXTS)
def test_the_edits_always_give_the_saved_text(original, text):
    assert apply_edits(original, find_edits(original, text)) == text
