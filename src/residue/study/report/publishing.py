"""Copy a run's parts to the published folder, and draw everything there again from all parts."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from residue.core.atomic import atomic
from residue.core.errors import ResidueError
from residue.core.storage import read_json, write_json
from residue.study.provenance import first_conflict, without_paths
from residue.study.report.differences import describe_differences
from residue.study.report.figures import FIGURES
from residue.study.report.page import write_page
from residue.study.report.results import PART_FILES, Results, assemble
from residue.study.report.tables import TABLES


def publish(parts: Sequence[Path], published: Path) -> None:
    """Parts of other tasks and seeds stay as they are. Nothing is written unless all agree."""
    new = {
        published / "parts" / part.parent.name / part.name: without_paths(
            read_json(part / "provenance.json")
        )
        for part in parts
    }
    for place in _parts_in(published):
        old = read_json(place / "provenance.json")
        for about in new.values():
            key = first_conflict(old, about)
            # A part may be replaced by any other, except that dev never displaces test.
            displaced = (old["config"]["score_on"], about["config"]["score_on"]) == ("test", "dev")
            if key and (place not in new or displaced):
                raise ResidueError(
                    f"{place} was made with another {key}: "
                    "delete that part, or publish under another study's name"
                )
    for part, (place, about) in zip(parts, new.items(), strict=True):
        with atomic(place) as temporary:
            shutil.copytree(part, temporary, ignore=lambda _, names: set(names) - set(PART_FILES))
            write_json(temporary / "provenance.json", about)
    redraw(published)


def redraw(published: Path) -> None:
    if not (parts := _parts_in(published)):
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


def _parts_in(published: Path) -> list[Path]:
    return sorted(file.parent for file in published.glob("parts/*/seed-*/provenance.json"))
