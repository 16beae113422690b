"""Copy a run's parts to the published folder, and draw everything there again from all parts."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from residue.errors import ResidueError
from residue.provenance import without_paths
from residue.report.differences import describe_differences
from residue.report.figures import FIGURES
from residue.report.page import write_page
from residue.report.results import PART_FILES, Results, assemble
from residue.report.tables import TABLES
from residue.storage import atomic, read_json, write_json


def publish(parts: Sequence[Path], published: Path) -> None:
    """Parts of other tasks and seeds stay as they are."""
    for part in parts:
        with atomic(published / "parts" / part.parent.name / part.name) as temporary:
            temporary.mkdir()
            for name in PART_FILES:
                shutil.copyfile(part / name, temporary / name)
            provenance = temporary / "provenance.json"
            write_json(provenance, without_paths(read_json(provenance)))
    redraw(published)


def redraw(published: Path) -> None:
    parts = sorted(file.parent for file in published.glob("parts/*/seed-*/provenance.json"))
    if not parts:
        raise ResidueError(f"{published} holds no published part: run the target publish first")
    assemble(parts, published)
    results = Results(published)
    with atomic(published / "tables") as folder:
        for name, layout in TABLES.items():
            if (table := layout.fill(results)).rows:
                table.write(folder / name, describe_differences(results))
    with atomic(published / "figures") as folder:
        folder.mkdir()
        for name, figure in FIGURES.items():
            if figure.panels(results):
                figure.write(results, folder / name)
    write_page(results, published / "report.html")
