"""Plan a study, and run its jobs' scripts in this process, where none has to start Python."""

import runpy
import sys
from contextlib import chdir, contextmanager
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import yaml
from project import ROOT
from snakemake.utils import update_config

from residue.study.checks import load_config
from residue.study.jobs.context import RECORD, Context
from residue.study.machine import describe_hardware, describe_software
from residue.study.plan.graph import File
from residue.study.plan.targets import make_plan


def load(*overlays):
    """config.yaml under these overlays, each a dict, a line of YAML or a file."""
    config = yaml.load((ROOT / "config.yaml").read_text(), yaml.CSafeLoader)
    for overlay in overlays:
        text = overlay.read_text() if isinstance(overlay, Path) else overlay
        update_config(config, yaml.safe_load(text) if isinstance(text, str) else text)
    return load_config(config)


def script_of(job, root=ROOT):
    return root / f"workflow/scripts/{job.rule.script or job.rule.name}.py"


class Study:
    def __init__(self, folder, overlay):
        self.folder, self.done = folder, set()
        with chdir(folder):
            self.plan = make_plan(load(overlay))
        self.results = folder / "results" / self.plan.config.study

    def build(self, *targets):
        sys.modules["job"] = SimpleNamespace(running=self._running)
        with chdir(self.folder):
            for target in targets:
                self._make(self.plan.targets.get(target, target))
        return self

    def metrics(self):
        return pd.read_csv(self.results / "metrics.csv")

    def _make(self, job):
        if repr(job) not in self.done:
            for file in job.files:
                if file.maker:
                    self._make(file.maker)
            runpy.run_path(str(script_of(job)), {"snakemake": job})
            self.done.add(repr(job))

    @contextmanager
    def _running(self, job):
        inputs = {
            role: own.path if isinstance(own, File) else [file.path for file in own]
            for role, own in job.inputs.items()
        }
        outputs = {name: Path(job[name].path) for name in job.rule.outputs}
        context = Context(inputs, outputs, job.wildcards, job.settings, dict(self.plan.config))
        yield context
        if job.record:
            record = {"stage": job.rule.name, **job.wildcards, "seconds": 0, **context.record}
            machine = {"software": SOFTWARE, "hardware": describe_hardware()}
            RECORD.write(job.fill(job.record), {"job": record, **machine})


SOFTWARE = describe_software()
