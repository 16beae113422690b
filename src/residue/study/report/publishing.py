"""Copy a run's parts to the published folder, and draw everything there again from all parts."""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from typing import Any

from residue.core.atomic import atomic
from residue.core.errors import ResidueError
from residue.study.lineage.conflicts import check_publishing, part_folder, part_folders
from residue.study.lineage.provenance import without_paths
from residue.study.report.examples import SHOWN
from residue.study.report.figures import FIGURES
from residue.study.report.page import write_page
from residue.study.report.parts import Part, Summary
from residue.study.report.readme import update_readme
from residue.study.report.results import Results
from residue.study.report.tables import TABLES
from residue.study.stored.formats import HASHES, HASHES_FILE, seal


def publish(
    folders: Sequence[Path],
    published: Path,
    examples: Sequence[dict[str, Any]] = (),
    packs: Sequence[Path] = (),
) -> None:
    """Parts of other tasks and seeds stay as they are. Nothing is written unless all agree.

    Each of `packs` has what its part stores for others to start from.
    `examples` must be of WordNet's texts. A study that has none borrows another published study's.
    """
    made = list(map(Part.read, folders))
    check_publishing([part.about for part in made], published)
    new = {
        part_folder(published, part.about): replace(part, about=without_paths(part.about))
        for part in made
    }
    kept = {place: Part.read(place) for place in part_folders(published)}
    if not (parts := kept | new):
        raise ResidueError(f"{published} holds no published part: run the target publish first")
    for (place, part), pack in zip_longest(new.items(), packs):
        with atomic(place) as temporary:
            part.write(temporary)
            if pack:
                shutil.copytree(
                    pack, temporary, ignore=shutil.ignore_patterns(".*"), dirs_exist_ok=True
                )
                seal(temporary, HASHES.read(pack / HASHES_FILE)["pretrained"])
    for own in examples:
        SHOWN.write(published / f"examples/{own['task']}.json", own)
    _draw(Summary.of([parts[place] for place in sorted(parts)]), published)


def _draw(summary: Summary, published: Path) -> None:
    summary.write(published)
    results = Results(summary)
    with atomic(published / "tables") as folder:
        for name, layout in TABLES.items():
            if (table := layout.fill(results)).rows:
                table.write(folder / name)
    with atomic(published / "figures") as folder:
        folder.mkdir()
        for name, figure in FIGURES.items():
            if figure.panels(results):
                figure.write(results, folder / name)
    update_readme(published.absolute().parent.parent.parent / "README.md", results)
    drawn = {file.stem: file.read_bytes() for file in published.glob("figures/*.png")}
    write_page(results, published / "report.html", examples=_examples_for(published), drawn=drawn)


def _examples_for(published: Path) -> list[dict[str, Any]]:
    if own := sorted(published.glob("examples/*.json")):
        return list(map(SHOWN.read, own))
    others = sorted(published.parent.glob("*/examples/*.json"))
    return [SHOWN.read(file) | {"lender": file.parts[-3]} for file in others[:1]]
