"""The `residue` command. Each subcommand imports what it needs, so that light ones start fast."""

import gc
import logging
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from residue import __version__
from residue.cli import attack, fit, inspect, run, scan
from residue.core.errors import ResidueError
from residue.core.scratch import unwinding_on_signals
from residue.core.threads import wait_without_spinning

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"residue {__version__}")
        raise typer.Exit


@app.callback()
def residue(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Attack text classifiers, and detect the attacks."""


app.command(cls=run.PassThrough, options_metavar="[SNAKEMAKE ARGUMENTS]")(run.run)
for command in (inspect.inspect, attack.attack, fit.fit, scan.scan):
    app.command()(command)


def main(arguments: Sequence[str] | None = None) -> None:
    gc.set_threshold(50_000)  # Most of a short command is imports, which leave nothing to sweep.
    wait_without_spinning()
    logger, handler = logging.getLogger("residue"), logging.StreamHandler()
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        with unwinding_on_signals():
            app(arguments, prog_name="residue")
    except (ResidueError, OSError) as error:  # A full disk is not a bug of ours either.
        typer.echo(f"Error: {' '.join(str(error).splitlines())}", err=True)
        sys.exit(1)
    finally:
        logger.removeHandler(handler)
