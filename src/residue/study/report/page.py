"""`report.html`: every table and figure on one page that needs no other file."""

import base64
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import jinja2

from residue.core.atomic import write_text
from residue.study.report.differences import caveats, describe_differences
from residue.study.report.figures import FIGURES
from residue.study.report.headline import finding
from residue.study.report.results import Results, Searched
from residue.study.report.table import Heading
from residue.study.report.tables import TABLES

TEMPLATE = Path(__file__).with_name("page.html")
FOLDED = ("transfer",)  # Few readers want it at once, or the rows behind a table's opening.


def write_page(
    results: Results,
    path: Path,
    previews: Sequence[dict[str, Any]] = (),
    examples: Sequence[dict[str, Any]] = (),
    drawn: Mapping[str, bytes] = {},
) -> None:
    """An example's `lender` names the study that it comes from, if that is another.

    `drawn` has the PNG of each figure that has been drawn from these results already.
    """
    tables = {name: layout.fill(results) for name, layout in TABLES.items()}
    if len(results.text_tasks) == 1:
        del tables["tableA3"]  # It would repeat Table 6.
    figures = {
        name: (figure, base64.b64encode(drawn.get(name) or figure.render(results, "png")).decode())
        for name, figure in FIGURES.items()
        if figure.panels(results)
    }
    strips: dict[str, dict[str, Any]] = {}
    for preview in previews:
        strips.setdefault(preview["task"], {}).update(preview["strips"])
    attacks = (
        Searched(task, attack, "")
        for task in results.tasks
        for attack in results.settings(task)["attacks"]
    )
    differences = describe_differences(results, results.tasks, [*results.searches, *attacks])
    page = jinja2.Template(TEMPLATE.read_text(encoding="utf-8"), autoescape=True).render(
        results=results,
        finding=finding(results),
        folded=FOLDED,
        is_heading=lambda cell: isinstance(cell, Heading),
        differences=differences + caveats(results.values.values()),
        tables={name: table for name, table in tables.items() if table.rows},
        figures=figures,
        strips=strips,
        examples=[one for one in examples if one["texts"]],
        config=json.dumps(results.config, indent=2, ensure_ascii=False),
    )
    write_text(path, page + "\n")
