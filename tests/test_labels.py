from pathlib import Path

import pytest

from residue.core.errors import ResidueError
from residue.tables.files import Labelled
from residue.tables.labels import count_classes, match_classes, read_grades
from residue.tables.source import FileOptions, Source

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


def test_grades_are_plain_numbers():
    assert read_grades(labelled(["3", "-.5", "1e-1", "2,5", "0,125"])) == [3, -0.5, 0.1, 2.5, 0.125]
    for label in ["2,500", "nan", "B1"]:
        with pytest.raises(ResidueError, match=f"line 3: the label '{label}' is not a number"):
            read_grades(labelled(["3", label]))
