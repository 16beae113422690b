import csv
import io

import pytest

from residue.study.report import paper
from residue.study.report.results import Value
from residue.study.report.table import Table

TABLE = Table(
    "Table 9: Trial",
    "At 5%.",
    ["Name", "Ours", "Paper", "n"],
    [
        ["bag_of_words", Value(0.9, 0.8751, 0.925, 1200), 0.84, 1200],
        ["=A1 | *x* <b> \\input{y} [a](b)", Value(note="no successful attack"), None, 0],
    ],
    ["One seed."],
)


def test_markdown_shows_intervals_notes_and_text_as_text():
    assert TABLE.markdown().splitlines() == [
        "**Table 9: Trial.** At 5%.",
        "",
        "| Name | Ours | Paper | n |",
        "|---|---|---|---|",
        "| bag_of_words | 0.900 [0.875, 0.925] | 0.84 | 1,200 |",
        r"| =A1 \| \*x\* \<b\> \\input{y} \[a](b) | (1) |  | 0 |",
        "",
        "(1) no successful attack.",
        "",
        "One seed.",
    ]


def test_csv_has_plain_numbers_and_no_formula():
    assert list(csv.reader(io.StringIO(TABLE.csv()))) == [
        ["Name", "Ours", "Ours low", "Ours high", "Paper", "n", "Note"],
        ["bag_of_words", "0.9", "0.8751", "0.925", "0.84", "1200", ""],
        [f"'{TABLE.rows[1][0]}", "", "", "", "", "0", "no successful attack"],
    ]


def test_latex_keeps_text_as_text():
    latex = TABLE.latex()
    assert r"{}bag\_of\_words & 0.900 [0.875, 0.925] & 0.84 & 1,200 \\" in latex
    assert r"\textless{}b\textgreater{} \textbackslash{}input\{y\}" in latex
    assert r"\caption{Trial. At 5\%. (1) no successful attack. One seed.}" in latex


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        (("twitter", "best_f1", "saliency-6", "residue"), 0.84),
        (("twitter", "best_f1", "saliency-5", "residue"), None),
        (("twitter", "best_f1", "concatenation-3", "residue", "saliency-6"), 0.81),
        (("imdb", "fooling_rate", "saliency_avoiding-25"), 0.19),
        (("nict_jle", "pcc"), 0.749),
        (("glosses", "accuracy"), None),
    ],
)
def test_the_papers_number_is_given_only_for_the_papers_own_cell(cell, expected):
    assert paper.figure(*cell) == expected
