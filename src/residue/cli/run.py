"""`residue run`."""

from importlib.util import find_spec
from typing import Any

import typer
from typer.core import TyperCommand

from residue.core.errors import ResidueError


class PassThrough(TyperCommand):
    """Keeps the arguments as they were typed. The usual parser would drop a `--`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        super().parse_args(ctx, args if args == ["--help"] else [])
        ctx.args = args
        return args


def run(context: typer.Context) -> None:
    """Run the study's workflow in this folder.

    With no arguments, that is the quickstart on all cores. `residue run -h` lists Snakemake's.
    --snakemake-output shows Snakemake's own output in place of a line for each stage.
    """
    if not find_spec("snakemake"):
        raise ResidueError(
            "the workflow needs the extra `study`: install Residue again with it, "
            'as in pip install ".[study]"'
        )

    from residue.cli.running.launcher import launch
    from residue.study.home import find_workflow

    launch(context.args, find_workflow())
