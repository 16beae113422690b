import csv
import io
import re
from dataclasses import replace

import numpy as np
import pytest

from residue.study.report import paper
from residue.study.report.decimals import with_interval
from residue.study.report.results import Value
from residue.study.report.table import Beside, Table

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
        "| bag_of_words | 0.90 [0.88, 0.93] | 0.84 | 1,200 |",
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
    latex = TABLE.latex("trial")
    assert r"{}bag\_\allowbreak{}of\_\allowbreak{}words & 0.90 [0.88,~0.93] & 0.84 & 1,200" in latex
    assert r"\textless{}b\textgreater{} \textbackslash{}input\{y\}" in latex
    assert "\\caption{Trial. At 5\\%.}\n\\label{tab:trial}" in latex
    assert latex.startswith("% One seed.\n") and "{(1) no successful attack.}" in latex


def test_an_opening_comes_first_with_the_papers_value_in_each_cell_and_leaves_the_csv_alone():
    row = ["a\n<br>b", Beside(Value(0.9, 0.8, 1), 0.84), Beside(Value(), 0.7), Beside(12, None)]
    table = replace(TABLE, opening=Table("", "Short.", ["Name", "A", "B", "C"], [row]))
    lines = table.markdown().splitlines()
    assert lines[0] == "**Table 9: Trial.** Short."
    assert lines[4] == (
        r"| a \<br\>b | 0.90 [0.80, 1.00]<br>paper: 0.84 | not run<br>paper: 0.70 | 12 |"
    )
    assert lines[7:] == TABLE.markdown().splitlines()[1:]
    latex = table.latex("trial")
    assert re.findall(r"label{(.*?)}", latex) == ["tab:trial", "tab:trial-full"]
    assert r"0.90 [0.80,~1.00]\newline{}paper: 0.84" in latex
    assert table.csv() == TABLE.csv()


@pytest.mark.parametrize(
    ("numbers", "expected"),
    [
        ((0.8941, 0.8687, 0.9181), "0.89 [0.87, 0.92]"),
        ((0.9982, 0.9961, 0.9999), "0.998 [0.996, 1.000]"),
        ((72.31, 70.02, 74.44), "72 [70, 74]"),
        ((6.163, 6.012, 6.321), "6.2 [6.0, 6.3]"),
        ((0.049, 0.001, 0.094), "0.049 [0.001, 0.094]"),
    ],
)
def test_a_number_has_the_decimals_that_its_interval_earns(numbers, expected):
    assert with_interval(Value(*numbers)) == expected


def test_a_large_table_is_cut_to_fit_pages_and_loses_no_cell():
    numbers = np.arange(200 * 14).reshape(200, 14)
    rows = [[f"row{row[0]}", *(Value(n, n, n) for n in row.tolist())] for row in numbers]
    latex = Table("Table 9: Large", "", ["Name", *["Ours"] * 14], rows, []).latex("large")
    assert sorted(map(int, re.findall(r"& (\d+)\.000", latex))) == numbers.ravel().tolist()
    for columns in re.findall(r"begin{tabular}(.*)", latex):
        assert sum(int(width) + 6 for width in re.findall(r"(\d+)pt", columns)) <= 455
    assert max(float_.count("{}row") for float_ in latex.split("begin{table*}")) <= 54
    assert (latex.count("\\label"), latex.count("\\caption")) == (1, 1)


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
