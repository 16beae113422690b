"""`residue scan`."""

from pathlib import Path
from typing import Annotated

import typer

from residue.cli import options as flags
from residue.user_files.source import FileOptions


@flags.with_file_flags
def scan(
    guard: Annotated[Path, typer.Argument(metavar="GUARD", help="A folder from `residue fit`.")],
    file: Annotated[Path, typer.Argument(metavar="FILE", help=f"Texts: {flags.FORMATS}.")],
    out: flags.CsvOut,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="A page with suspect words marked.")
    ] = None,
    model: Annotated[
        str | None, typer.Option(metavar="NAME", help="Where the guard's model is, if it moved.")
    ] = None,
    language_model: Annotated[
        str | None, typer.Option(metavar="NAME", help="The same for its language model.")
    ] = None,
    false_alarms: Annotated[
        float | None, typer.Option(metavar="RATE", help="In place of the guard's own rate.")
    ] = None,
    options: FileOptions = flags.FILE_FLAGS,
    device: flags.Device = "auto",
) -> None:
    """Flag the texts in a file that look attacked. It needs no labels."""
    from residue.guard import Guard
    from residue.guard.folder import check_outside
    from residue.guard.scanning import count_rows, scan_file
    from residue.user_files.stream import stream_texts
    from residue.victims.loading.importing import import_transformers

    flags.check_file_output("--out", out, file, ".csv")
    check_outside(out)
    if html:
        flags.check_file_output("--html", html, file, ".html", ".htm")
        check_outside(html)
    count = count_rows(file, options)
    import_transformers()
    loaded = Guard.load(guard, model, device, language_model=language_model)
    if false_alarms is not None:
        loaded = loaded.with_false_alarms(false_alarms)
    findings = scan_file(loaded, stream_texts(file, options), count, out)
    if html:
        findings.write_page(html, file, loaded)
    typer.echo(f"{findings.summary(loaded)}\nWrote {out}" + f" and {html}" * bool(html))
