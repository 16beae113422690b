"""`report.html`: every table and figure on one page that needs no other file."""

import base64
import json
from pathlib import Path

import jinja2

from residue.report.differences import describe_differences
from residue.report.figures import FIGURES
from residue.report.results import Results
from residue.report.tables import TABLES
from residue.storage import write_text

TEMPLATE = Path(__file__).with_name("page.html")


def write_page(results: Results, path: Path) -> None:
    tables = {name: layout.fill(results) for name, layout in TABLES.items()}
    drawn = {name: figure.render(results, "png") for name, figure in FIGURES.items()}
    if len(results.tasks) == 1:
        del drawn["figureA2"]  # It would repeat Figure 1.
    page = jinja2.Template(TEMPLATE.read_text(encoding="utf-8"), autoescape=True).render(
        results=results,
        differences=describe_differences(results),
        tables={name: table for name, table in tables.items() if table.rows},
        figures={
            name: (FIGURES[name], base64.b64encode(png).decode()) for name, png in drawn.items()
        },
        config=json.dumps(results.config, indent=2, ensure_ascii=False),
    )
    write_text(path, page + "\n")
