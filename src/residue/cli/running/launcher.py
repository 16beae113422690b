"""Run Snakemake on the packaged workflow, with the current folder as its working folder."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from snakemake.cli import get_argument_parser, get_profile_dir, main, parse_config

from residue.cli.running.following import follow
from residue.core.errors import ResidueError

OWN_OUTPUT = "--snakemake-output"


def launch(arguments: Sequence[str], root: Path) -> None:
    """In this process, so that signals reach Snakemake and its exit code is ours."""
    # Jobs must find this environment's programs even when it was never activated.
    os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
    theirs = snakemake_arguments([one for one in arguments if one != OWN_OUTPUT], root)
    given, _ = get_argument_parser().parse_known_args(theirs)
    if OWN_OUTPUT in arguments or given.dryrun or given.verbose or given.logger:
        main(theirs)
    with follow(given.targets) as logger:
        main(["--logger", logger, *theirs])


def snakemake_arguments(arguments: Sequence[str], root: Path) -> list[str]:
    """Ours go first and take one value each, so that they swallow no target."""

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
        elif value and option in ("--config", "-C"):
            value = _setting(value)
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


def _setting(entry: str) -> str:
    """Snakemake takes a nested key only as `a={b: 1}`, so `a.b=1` is spelled that way."""
    key, equals, value = entry.partition("=")
    first, *nested = key.split(".")
    opening = "".join(f"{{{name}: " for name in nested)
    spelled = f"{first}{equals}{opening}{value}{'}' * len(nested)}"
    try:
        parse_config([spelled])
    except (ValueError, AssertionError) as error:
        raise ResidueError(
            f"--config takes KEY=VALUE with a key of config.yaml, and not {entry!r}. Any targets "
            "go before --config"
        ) from error
    return spelled


def _profile(name: str, root: Path) -> str:

    # The user's own come first, whether here or in Snakemake's folders of settings.
    if get_profile_dir(name) is None:
        for folder in (root / "profiles" / name, root / name):
            if folder.is_dir():
                return str(folder)
    return name
