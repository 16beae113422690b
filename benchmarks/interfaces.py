"""Each command and `Guard.scan` by the clock, beside a rival or a limit, and at two sizes."""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import cache, partial
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

import cases
import pandas as pd
import torch

from residue.study.lineage.machine import describe_hardware
from residue.user_files.spreadsheet import write_csv

HERE, BIN = Path(__file__).resolve().parent, Path(sys.executable).parent
COLUMNS = ["interface", "input", "seconds", "beside", "its seconds", "ratio"]
COLUMNS += ["time for ten times the input", "peak memory, MB"]
FITTED = 80  # A fit takes no fewer than 79 texts. The other cases read those after the large fit's.
ATTACKED_IN_FIT = 10  # The default of 40 would add a minute to the benchmark.
TRIVIAL_JOBS = """
rule all:
    input: expand("{number}.txt", number=range(config["jobs"] - 1))
rule one:
    output: touch("{number}.txt")
"""


class Run(NamedTuple):
    seconds: float
    megabytes: str
    printed: list[str]


class Row(NamedTuple):
    seconds: float
    beside: float
    megabytes: str


def run(*command: object) -> Run:
    # Started from here, a process would count this one's memory as its own first peak.
    measured = [sys.executable, HERE / "peak_memory.py", *map(str, command)]
    started = time.perf_counter()
    done = subprocess.run(measured, cwd=SCRATCH, capture_output=True, text=True)
    seconds = time.perf_counter() - started
    if done.returncode:
        sys.exit(done.stdout + done.stderr)
    *printed, megabytes = done.stdout.splitlines()
    return Run(seconds, megabytes, printed)


def part(name: str, *arguments: object) -> Run:
    return run(sys.executable, HERE / "interfaces_parts.py", name, *arguments)


@cache
def sentences() -> list[str]:
    return list(dict.fromkeys(cases.sentences(ASKED.sentences, 0).texts))


def model() -> Path:
    return cases.model(cases.SST2).resolve()


def file_of(count: int, start: int = 10 * FITTED) -> Path:
    """No text comes twice, since Residue keeps what it has worked out for a word."""
    if len(texts := sentences()[start : start + count]) < count:
        sys.exit(f"this case needs {start + count:,} distinct sentences")
    write_csv(file := SCRATCH / "texts.csv", ["text"], zip(texts))
    return file


def guard() -> Path:
    """The last that was fitted, or else a small one."""
    if not (folder := SCRATCH / "guard").exists():
        fit(FITTED)
    return folder


def inspect(count: int) -> Row:
    rows = islice(zip(cycle(sentences()), cycle(["negative", "positive"])), count)
    write_csv(file := SCRATCH / "labelled.csv", ["text", "label"], rows)
    ours = run(BIN / "residue", "inspect", file)
    return Row(ours.seconds, part("read_csv", file).seconds, ours.megabytes)


def beside_its_passes(command: str, file: Path, *flags: str) -> Row:
    ours = part("command", command, "--model", model(), "--data", file, "--no-labels", *flags)
    return Row(ours.seconds, float(ours.printed[-1]), ours.megabytes)


def attack(count: int) -> Row:
    return beside_its_passes("attack", file_of(count), "--out=attacked.csv")


def fit(count: int) -> Row:
    flags = "--out=guard", f"--attacked-texts={ATTACKED_IN_FIT}"
    return beside_its_passes("fit", file_of(count, 0), *flags)


def scan(count: int) -> Row:
    ours = run(BIN / "residue", "scan", guard(), file := file_of(count), "--out=scanned.csv")
    return Row(ours.seconds, part("classify", model(), file).seconds, ours.megabytes)


def guard_scan(count: int, together: bool) -> Row:
    done = part("serve", model(), guard(), file_of(count), count if together else 1)
    return Row(*json.loads(done.printed[-1]), done.megabytes)


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def report(interface: str, given: str, beside: str, row: Row, larger: Row | None = None) -> None:
    seconds = f"{row.seconds:.2f}", beside, f"{row.beside:.2f}", f"{row.seconds / row.beside:.1f}"
    growth = f"{larger.seconds / row.seconds:.1f}" if larger else ""
    print_row(interface, given, *seconds, growth, row.megabytes)


def at_two_sizes(interface: str, measure: Callable[[int], Row], count: int, beside: str) -> None:
    small, large = measure(count), None if ASKED.small else measure(10 * count)
    report(interface, f"{count:,} sentences", beside, small, large)
    if large:
        report(interface, f"{10 * count:,} sentences", beside, large)


def scans() -> None:
    beside = "a script with a pipeline"
    report("`residue scan`", "1 sentence", beside, scan(1))
    at_two_sizes("`residue scan`", scan, 30, beside)


def dry_runs(study: str, *flags: object) -> None:
    """In a folder without results, so that every job is planned."""
    snakemake = BIN / "snakemake", "--dry-run", "--cores=all"
    runs = {
        "`snakemake --dry-run`": run(*snakemake, "--snakefile", HERE.parent / "Snakefile", *flags),
        "`residue run --dry-run`": run(BIN / "residue", "run", "--dry-run", *flags),
    }
    printed = "\n".join(runs["`snakemake --dry-run`"].printed)
    jobs = int(re.findall(r"^total +(\d+)", printed, re.MULTILINE)[0])
    (trivial := SCRATCH / "trivial.smk").write_text(TRIVIAL_JOBS)
    limit = run(*snakemake, "--snakefile", trivial, "--config", f"jobs={jobs}")
    for interface, ours in runs.items():
        row = Row(ours.seconds, limit.seconds, ours.megabytes)
        report(interface, f"{study}, {jobs:,} jobs", "as many trivial jobs", row)


def quickstart() -> None:
    """From nothing. If jobs cost nothing to start, it would take their own time over the cores."""
    ours = run(BIN / "residue", "run")
    jobs = pd.read_csv(SCRATCH / "results/quickstart/timings.csv")
    limit = (jobs.seconds * jobs.threads).sum() / os.cpu_count()
    row = Row(ours.seconds, limit, ours.megabytes)
    report("`residue run`", "the quickstart", "its jobs' own time", row)


PASSES, PIPELINE = "its passes through models", "a loaded pipeline"
CASES = {
    "inspect": partial(at_two_sizes, "`residue inspect`", inspect, 50_000, "`pandas.read_csv`"),
    "attack": partial(at_two_sizes, "`residue attack`", attack, 10, PASSES),
    "fit": partial(
        at_two_sizes, f"`residue fit --attacked-texts {ATTACKED_IN_FIT}`", fit, FITTED, PASSES
    ),
    "scan": scans,
    "batch": partial(
        at_two_sizes, "`Guard.scan`, a batch", partial(guard_scan, together=True), 30, PIPELINE
    ),
    "single": partial(
        at_two_sizes, "`Guard.scan`, one a call", partial(guard_scan, together=False), 15, PIPELINE
    ),
    "planning": partial(dry_runs, "the quickstart"),
    "paper": partial(dry_runs, "`paper`", "--configfile", HERE.parent / "studies/paper.yaml"),
    "quickstart": quickstart,
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("cases", nargs="*", help=f"by default all of: {', '.join(CASES)}")
parser.add_argument("--sentences", type=Path, help="labelled sentences, in place of IMDB's")
parser.add_argument("--small", action="store_true", help="leave out the larger inputs")
ASKED = parser.parse_args()
if unknown := set(ASKED.cases) - set(CASES):
    parser.error(f"there is no case {min(unknown)}")
print(f"{describe_hardware()}, {torch.get_num_threads()} threads\n")
print_row(*COLUMNS)
print_row(*["---"] * len(COLUMNS))
with tempfile.TemporaryDirectory() as scratch:
    SCRATCH = Path(scratch)
    for name in ASKED.cases or CASES:
        CASES[name]()
