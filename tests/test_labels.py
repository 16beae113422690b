import json
from pathlib import Path

import datasets
import pytest

from residue.core.errors import ResidueError
from residue.study.datasets.own_files import import_files
from residue.user_files.files import Labelled, read_labelled
from residue.user_files.labels import count_classes, match_classes, match_sets, read_grades
from residue.user_files.source import FileOptions, Source

MOODS = ["NEGATIVE", "NEUTRAL", "POSITIVE"]
STARS = ["1", "2", "3"]


def labelled(labels):
    places = [f"line {number + 2}" for number in range(len(labels))]
    source = Source(Path("a.csv"), FileOptions())
    return Labelled(source, "text", "label", ["x"] * len(labels), labels, places)


def test_spellings_of_one_class_are_counted_together():
    counts = count_classes(["Good", "10", "good", "good", "good.", "2.0", "2", "2", "0.5"])
    assert list(counts.items()) == [("0.5", 1), ("2", 3), ("10", 1), ("good", 4)]


@pytest.mark.parametrize(
    ("labels", "names", "labels_are", "numbers", "spellings"),
    [
        (["2", "0"], MOODS, "auto", [2, 0], ["0", "1", "2"]),
        (["1.0", "0.0"], MOODS, "auto", [1, 0], ["0.0", "1.0", "2.0"]),
        (["positive", "negative"], MOODS, "auto", [2, 0], ["negative", "neutral", "positive"]),
        (["Positive", "0"], MOODS, "auto", [2, 0], ["0", "NEUTRAL", "Positive"]),
        (["3", "1"], STARS, "auto", [2, 0], STARS),
        (["0", "1"], STARS, "auto", [0, 1], ["0", "1", "2"]),
        (["1", "2"], STARS, "names", [0, 1], STARS),
        (["1", "2"], STARS, "numbers", [1, 2], ["0", "1", "2"]),
        (["1,0", "0,0"], MOODS, "auto", [1, 0], ["0,0", "1,0", "2,0"]),
        (["TRUE"], ["no", "yes"], "auto", [1], ["FALSE", "TRUE"]),
        (["False", "True"], ["no", "yes"], "auto", [0, 1], ["False", "True"]),
        (["false", "true"], ["TRUE", "FALSE"], "auto", [1, 0], ["true", "false"]),
        (["1", "-1"], ["-1", "1"], "auto", [1, 0], ["-1", "1"]),
    ],
)
def test_labels_are_names_or_numbers(labels, names, labels_are, numbers, spellings):
    classes = match_classes(labelled(labels), names, labels_are)
    assert (classes.numbers, classes.spellings) == (numbers, spellings)


@pytest.mark.parametrize(
    ("labels", "names", "message"),
    [
        (["positive", "great"], MOODS, "line 3: the label 'great' is unknown.*'NEUTRAL'.*0 to 2"),
        (["true"], MOODS, "'true' is unknown"),
        (["true", "false"], ["1", "0"], "set --labels-are"),
        (["3"], MOODS, "'3' is unknown"),
        (["-1"], MOODS, "'-1' is unknown"),
        (["0.5"], MOODS, "'0.5' is unknown"),
        (["1", "2"], STARS, "set --labels-are to names or numbers"),
        (["0", "1"], ["1", "0"], "set --labels-are"),
        (["1", "3", "0"], STARS, "line 4: the label '0' is unknown"),
        (["a"], ["a", "A"], "the name of several classes"),
    ],
)
def test_a_label_is_never_guessed(labels, names, message):
    with pytest.raises(ResidueError, match=message):
        match_classes(labelled(labels), names)


@pytest.mark.parametrize(
    "labels", [["1,2", "1,20", "3"], ["1.1", "1.10", "2"], ["0", "1", "1,0"], ["0.5", "2", "10.5"]]
)
def test_sets_and_codes_that_look_like_one_number_stay_apart(labels):
    assert list(count_classes(labels[::-1])) == labels
    assert match_classes(labelled(labels), labels, "names").numbers == [0, 1, 2]


def test_a_set_of_numbers_is_no_decimal():
    assert match_sets(labelled(["1,0", "1", "1,2"]), ["0", "1", "2"]).numbers == [3, 2, 6]


def test_a_list_of_several_labels_is_a_set_and_no_class(tmp_path):
    rows = [{"text": "x", "label": one} for one in (["neutral"], ["positive", "negative"], [])]
    (path := tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert match_sets(read_labelled(path), MOODS).numbers == [0b010, 0b101, 0]
    with pytest.raises(ResidueError, match="line 2: the label is a list of several"):
        import_files({"train": path}, FileOptions(), "dataset")


def with_metadata(path, numbers, names, wrap=lambda kind: kind):
    kinds = {"text": datasets.Value("string"), "label": wrap(datasets.ClassLabel(names=names))}
    table = {"text": ["x"] * len(numbers), "label": numbers}
    datasets.Dataset.from_dict(table, datasets.Features(kinds)).to_parquet(path)
    return path


@pytest.mark.parametrize(
    ("listed", "names", "labels_are", "numbers"),
    [
        (["positive", "negative"], MOODS, "auto", [2, 0]),
        (["2", "1"], STARS, "auto", [1, 0]),
        (["neg", "pos"], ["NEGATIVE", "POSITIVE"], "auto", [0, 1]),
        (["sad", "glad"], ["LABEL_0", "LABEL_1"], "auto", [0, 1]),
        (["sad", "glad"], ["NEGATIVE", "POSITIVE"], "numbers", [0, 1]),
        (["sad", "glad"], ["NEGATIVE", "POSITIVE"], "auto", None),
        (["pos", "neg"], ["NEGATIVE", "POSITIVE"], "auto", None),
        (["neg", "pos"], MOODS, "auto", None),
    ],
)
def test_the_names_in_parquets_metadata_decide(tmp_path, listed, names, labels_are, numbers):
    data = read_labelled(with_metadata(tmp_path / "a.parquet", [0, 1], listed))
    assert data.labels == listed
    if numbers:
        assert match_classes(data, names, labels_are).numbers == numbers
    else:
        with pytest.raises(ResidueError, match=r"metadata names the classes.*--labels-are"):
            match_classes(data, names, labels_are)


def test_metadata_names_the_labels_in_a_list_and_knows_no_class_below_zero(tmp_path):
    path = with_metadata(tmp_path / "a.parquet", [[0], [1, 2]], MOODS[::-1], datasets.List)
    assert match_sets(read_labelled(path), MOODS).numbers == [0b100, 0b011]
    with pytest.raises(ResidueError, match="row 2: the label -1 is none of the classes"):
        read_labelled(with_metadata(path, [0, -1], MOODS))


def test_a_study_takes_its_classes_from_the_metadata_of_each_file(tmp_path):
    files = {
        "train": with_metadata(tmp_path / "a.parquet", [0, 1, 2], MOODS[::-1]),
        "test": with_metadata(tmp_path / "b.parquet", [0, 1, 2], MOODS),
    }
    for given, classes, train in [(None, MOODS[::-1], [0, 1, 2]), (MOODS, MOODS, [2, 1, 0])]:
        tables, found = import_files(files, FileOptions(), "dataset", given)
        assert found == classes
        assert [table.label.tolist() for table in tables.values()] == [train, train[::-1]]


def test_grades_are_plain_numbers():
    assert read_grades(labelled(["3", "-.5", "1e-1", "2,5", "0,125"])) == [3, -0.5, 0.1, 2.5, 0.125]
    for label in ["2,500", "nan", "B1"]:
        with pytest.raises(ResidueError, match=f"line 3: the label '{label}' is not a number"):
            read_grades(labelled(["3", label]))
