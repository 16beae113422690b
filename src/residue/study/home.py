"""Where the Snakefile, its profiles and its pinned lists are."""

from pathlib import Path

from residue.core.errors import ResidueError


def find_workflow() -> Path:
    """A wheel holds the workflow. An editable install leaves it in the checkout."""
    package = Path(__file__).resolve().parents[1]
    for root in (package / "_workflow", package.parents[1]):
        if (root / "Snakefile").is_file():
            return root
    raise ResidueError(f"there is no workflow in {package}: install Residue again")
