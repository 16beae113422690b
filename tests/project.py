"""A copy of the project in which tests run Snakemake, and may edit the code."""

import compileall
import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from py_compile import PycInvalidationMode

import pandas as pd
import psutil
import yaml
from tiny import CLASSES, make_rows, save_classifier

ROOT = Path(__file__).parents[1]
BY_CONTENT = PycInvalidationMode.CHECKED_HASH  # A test may edit a file twice in a second.


class Project:
    def __init__(self, folder, overlay):
        self.folder = folder
        for name in ("src", "workflow", "profiles", "envs", "studies"):
            shutil.copytree(ROOT / name, folder / name)
        for name in ("Snakefile", "config.yaml", "slurm"):
            shutil.copy(ROOT / name, folder, follow_symlinks=False)
        # Under PYTHONDONTWRITEBYTECODE, each job would otherwise compile all that it imports.
        compileall.compile_dir(folder / "src", quiet=1, invalidation_mode=BY_CONTENT)
        (folder / "study.yaml").write_text(yaml.safe_dump(overlay))
        self.results = folder / "results" / overlay.get("study", "quickstart")

    def command(
        self, *targets, config=(), flags=(), study="study.yaml", env=None, cores=2, followed=False
    ):
        """As `subprocess` takes it. A run that is `followed` goes through `residue run`."""
        program = [Path(sys.executable).with_name("residue"), "run"]
        command = [
            *(program if followed else [sys.executable, "-m", "snakemake"]),
            "--configfile",
            study,
        ]
        command += ["--cores", str(cores)] if cores else []
        command += ["--config", "threads=1", *config, *flags, "--", *targets]
        env = {**os.environ, "PYTHONPATH": str(self.folder / "src"), **(env or {})}
        return {"args": command, "cwd": self.folder, "env": env}

    def snakemake(self, *targets, check=True, **options):
        command = self.command(*targets, **options)
        done = subprocess.run(
            **command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
        output = done.stdout
        assert (done.returncode == 0) == check, output[-6000:]
        return output

    @contextmanager
    def killed(self, *targets, **options):
        """Start a run and yield a way to wait on it. Then kill -9 all of it, and unlock."""
        log = self.folder / "killed.log"
        with log.open("w") as output:
            run = psutil.Popen(**self.command(*targets, **options), stdout=output, stderr=output)

        def wait_for(condition):
            while not (found := condition()):
                assert run.poll() is None, log.read_text()[-6000:]
                time.sleep(0.02)
            return found

        try:
            yield wait_for
        finally:
            for process in [run, *run.children(recursive=True)] if run.poll() is None else []:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            run.wait()
        flags = [*options.pop("flags", ()), "--unlock"]
        self.snakemake(*targets, flags=flags, **options)

    def planned(self, *targets, **options):
        """The jobs that a run would start, each as its rule and its wildcards' values, sorted."""
        output = self.snakemake(*targets, flags=["--dry-run"], **options)
        jobs = set()
        for rule, body in re.findall(r"^(?:local)?rule (\w+):\n((?:    .*\n)+)", output, re.M):
            line = re.search(r"wildcards: (.*)", body)
            jobs.add((rule, *sorted(re.findall(r"=([^,]+)", line[1] if line else ""))))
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


def tiny_study(folder):
    """Write a small classification task to `folder`, and return the config of its study."""
    (folder / "data/moods").mkdir(parents=True)
    make_rows(330).to_parquet(folder / "data/moods/train.parquet")
    make_rows(60, seed=1).to_parquet(folder / "data/moods/test.parquet")
    task = {
        "title": "Moods <b>& 100%</b>",
        "dataset": {"name": "moods", "classes": CLASSES},
        "victim": {"model": str(save_classifier(folder / "model", spread=0.05)), "max_tokens": 64},
        "training": {"learning_rate": 3e-3, "batch_size": 16, "epochs": 8},
        "sample": {"train": 60, "tuning": 30},
        "attack_samples": {"saliency": {"test": 60}},
        "attacks": ["saliency", "saliency_avoiding"],
        "attack_settings": {"saliency": {"budgets": [1, 3], "synonyms": 4}},
        "main_budget": 3,
    }
    return {
        "study": "tiny",
        "tasks": ["moods"],
        "data_dir": str(folder / "data"),
        "device": "cpu",
        "search_precision": "float32",
        "resamples": 100,
        "refits": 2,
        "detectors": ["residue", "fgws", "bag_of_words"],
        "task_settings": {"moods": task},
    }
