"""`residue run`."""

from typing import Any

import typer
from typer.core import TyperCommand


class PassThrough(TyperCommand):
    """Keeps the arguments as they were typed. The usual parser would drop a `--`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        super().parse_args(ctx, args if args == ["--help"] else [])
        ctx.args = args
        return args


def run(context: typer.Context) -> None:
    """Run the study's workflow in this folder.

    With no arguments, that is the quickstart on all cores. `residue run -h` lists Snakemake's.
    """
    from residue.study.launcher import find_workflow, launch

    launch(context.args, find_workflow())
