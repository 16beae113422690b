"""The README's table of results, which stands between two markers that name its study."""

import re
from pathlib import Path

from residue.core.atomic import write_text
from residue.study.report.results import Results
from residue.study.report.tables import TABLES


def with_table(readme: str, results: Results) -> str:
    """A README with no markers for this study comes back as it is."""
    start, end = (
        f"<!-- {word} Table 4 of {results.config['study']} -->" for word in ("Start", "End")
    )
    if not (table := TABLES["table4"].fill(results).opening):
        return readme
    text = "\n\n".join([start, *table.markdown_grid(), end])
    return re.sub(f"{re.escape(start)}.*?{re.escape(end)}", lambda _: text, readme, flags=re.S)


def update_readme(path: Path, results: Results) -> None:
    if path.is_file():
        old = path.read_bytes().decode(errors="replace")
        if (new := with_table(old, results)) != old:
            write_text(path, new)
