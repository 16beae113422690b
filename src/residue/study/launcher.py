"""Start Snakemake on the packaged workflow, with the current folder as its working folder."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from residue.core.errors import ResidueError


def find_workflow() -> Path:
    """A wheel holds the workflow. An editable install leaves it in the checkout."""
    package = Path(__file__).resolve().parents[1]
    for root in (package / "_workflow", package.parents[1]):
        if (root / "Snakefile").is_file():
            return root
    raise ResidueError(f"there is no workflow in {package}: install Residue again")


def launch(arguments: Sequence[str], root: Path) -> NoReturn:
    """Become Snakemake, so that signals reach it and its exit code is ours."""
    # -P keeps a user's own random.py, or the like, from hiding a module.
    command = [sys.executable, "-P", "-m", "snakemake", *snakemake_arguments(arguments, root)]
    # Jobs must find this environment's programs even when it was never activated.
    path = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
    os.execve(sys.executable, command, {**os.environ, "PATH": path})


def snakemake_arguments(arguments: Sequence[str], root: Path) -> list[str]:
    """Ours go first and take one value each, so that they swallow no target."""
    from snakemake.cli import get_argument_parser

    # Its own parser knows the short forms, such as -nc4, and $SNAKEMAKE_PROFILE.
    given, _ = get_argument_parser().parse_known_args(list(arguments))
    ours = ["--snakefile", str(root / "Snakefile")]
    if given.workflow_profile is None:
        # Left to itself, Snakemake prefers any `default` or `profiles/default` in this folder.
        ours += ["--workflow-profile", str(root / "profiles/default")]
    if given.cores is None and given.jobs is None and given.profile in (None, ["none"]):
        ours += ["--cores", "all"]

    option = ""
    for argument in arguments:
        start, value = "", argument
        if argument.startswith("-"):
            option, equals, value = argument.partition("=")
            start = option + equals
        if value and option in ("--configfile", "--configfiles"):
            value = _config_file(value, root)
        elif value and option == "--profile":
            value, option = _profile(value, root), ""
        ours.append(start + value)
    return ours


def _config_file(name: str, root: Path) -> str:
    if Path(name).exists():
        return name
    if (root / name).is_file():
        return str(root / name)
    studies = ", ".join(f"studies/{path.name}" for path in sorted(root.glob("studies/*.yaml")))
    advice = f"Residue has {studies}" if Path(name).suffix else "put targets before --configfile"
    raise ResidueError(f"there is no config file {name}: {advice}")


def _profile(name: str, root: Path) -> str:
    from snakemake.cli import get_profile_dir

    # The user's own come first, whether here or in Snakemake's folders of settings.
    if get_profile_dir(name) is None:
        for folder in (root / "profiles" / name, root / name):
            if folder.is_dir():
                return str(folder)
    return name
