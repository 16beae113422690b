"""A copy of the project in which tests run Snakemake, and may edit the code."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import yaml

ROOT = Path(__file__).parents[1]


class Project:
    def __init__(self, folder, overlay):
        self.folder = folder
        for name in ("src", "workflow", "profiles", "envs", "studies"):
            shutil.copytree(ROOT / name, folder / name)
        for name in ("Snakefile", "config.yaml"):
            shutil.copy(ROOT / name, folder)
        (folder / "study.yaml").write_text(yaml.safe_dump(overlay))
        self.results = folder / "results" / overlay.get("study", "quickstart")

    def snakemake(self, *targets, config=(), flags=(), study="study.yaml", env=None, check=True):
        command = [sys.executable, "-m", "snakemake", "--cores", "2", "--configfile", study]
        command += ["--config", "threads=1", *config, *flags, "--", *targets]
        env = {**os.environ, "PYTHONPATH": str(self.folder / "src"), **(env or {})}
        done = subprocess.run(command, cwd=self.folder, env=env, capture_output=True, text=True)
        output = done.stdout + done.stderr
        assert (done.returncode == 0) == check, output[-6000:]
        return output

    def planned(self, *targets, **options):
        """The jobs that a run would start, each as its rule and its wildcards' values."""
        output = self.snakemake(*targets, flags=["--dry-run"], **options)
        jobs = set()
        for rule, body in re.findall(r"^(?:local)?rule (\w+):\n((?:    .*\n)+)", output, re.M):
            line = re.search(r"wildcards: (.*)", body)
            jobs.add((rule, *re.findall(r"=([^,]+)", line[1] if line else "")))
        return jobs - {("all",)}

    @contextmanager
    def edited(self, name, old, new):
        path = self.folder / name
        before = path.read_text()
        assert old in before
        path.write_text(before.replace(old, new))
        try:
            yield
        finally:
            path.write_text(before)

    def metrics(self):
        return pd.read_csv(self.results / "metrics.csv")


def rules(jobs):
    return {job[0] for job in jobs}
