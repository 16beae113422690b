"""Take a study's jobs from Snakemake, and run their scripts here, so that none starts Python."""

import runpy
import sys
from contextlib import chdir
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import yaml
from project import ROOT
from snakemake.api import SnakemakeApi
from snakemake.settings.enums import Quietness, RerunTrigger
from snakemake.settings.types import ConfigSettings, DAGSettings, OutputSettings, ResourceSettings
from snakemake.utils import update_config

from residue.study.config.checks import load_config
from residue.study.jobs.recording import recorded
from residue.study.lineage import fingerprint

PROFILE = yaml.safe_load((ROOT / "profiles/default/profile.yaml").read_text())


def merged(*overlays):
    """Each is a dict, a line of YAML or a file."""
    config = {}
    for overlay in overlays:
        text = overlay.read_text() if isinstance(overlay, Path) else overlay
        update_config(config, yaml.load(text, yaml.CSafeLoader) if isinstance(text, str) else text)
    return config


def load(*overlays):
    return load_config(merged(ROOT / "config.yaml", *overlays))


def forget_files():
    """A test may have edited the code, or moved to a folder with other files of the same names."""
    for name in ("script_code", "fingerprint", "_read", "_own_files"):
        getattr(fingerprint, name).cache_clear()


class Job(SimpleNamespace):
    """What a script is given as `snakemake`."""

    def __repr__(self):
        return " ".join([self.rule, *self.wildcards])

    @property
    def settings(self):
        return self.params.get("settings", {})


class Study:
    def __init__(self, folder, *overlays):
        self.folder, self.overlay = folder, merged(*overlays)
        self.results = folder / "results" / self.overlay.get("study", "quickstart")
        self.ran = []  # By the last build.

    def planned(self, *targets, triggers=PROFILE["rerun-triggers"]):
        """The jobs with a script that a run would start, in an order in which they can run."""
        forget_files()
        settings = DAGSettings(
            targets=set(targets), rerun_triggers=RerunTrigger.parse_choices_set(triggers)
        )
        with chdir(self.folder), SnakemakeApi(OutputSettings(quiet={Quietness.ALL})) as api:
            loaded = api.workflow(
                ResourceSettings(cores=1),
                ConfigSettings(config=self.overlay),
                snakefile=ROOT / "Snakefile",
            )
            loaded.dag(settings)
            workflow = loaded._workflow
            workflow._prepare_dag(forceall=False, ignore_incomplete=True, lock_warn_only=True)
            workflow._build_dag()
            jobs = (job for level in workflow.dag.toposorted() for job in level)
            return [_copy(job) for job in jobs if workflow.dag.needrun(job) and job.rule.script]

    def build(self, *targets):
        sys.modules["job"] = SimpleNamespace(running=recorded)
        self.ran = self.planned(*targets)
        with chdir(self.folder):
            for job in self.ran:
                runpy.run_path(str(job.script), {"snakemake": job})
        return self

    def metrics(self):
        return pd.read_csv(self.results / "metrics.csv")


def behind(jobs, last):
    """Those of `jobs` that it takes to run the `last` ones, these included."""
    makers = {file: job for job in jobs for file in job.output}
    found, pending = {}, list(last)
    while pending:
        if repr(job := pending.pop()) not in found:
            found[repr(job)] = job
            pending += [makers[file] for file in job.input if file in makers]
    return list(found.values())


def _copy(job):
    return Job(
        rule=job.rule.name,
        file=Path(job.rule.snakefile).stem,
        script=ROOT / "workflow/rules" / job.rule.script,
        input=job.input._plainstrings(),
        output=job.output._plainstrings(),
        log=job.log._plainstrings(),
        params=job.params,
        wildcards=job.wildcards,
        config=dict(job.rule.workflow.config),
        threads=1,
    )
