# A rule of the plan and its jobs, in Snakemake's terms.

import re

from snakemake.settings.enums import RerunTrigger

from residue.study.digests import digest_file
from residue.study.fingerprint import code_of
from residue.study.plan.graph import File, results_folder

# The files that Snakemake's own report shows, with their categories there.
REPORTED = {("draw_table", "csv"): "Tables", ("draw_figure", "png"): "Figures"}


class Lookup:
    def __init__(self, kind, jobs):
        self.kind, self.sample = kind, jobs[0]
        self.jobs = {frozenset(job.wildcards.items()): job for job in jobs}
        self.script = Path(workflow.basedir, f"workflow/scripts/{kind.script or kind.name}.py")
        self.log = self.pattern(self.sample.log)

    def job(self, wildcards):
        if (key := frozenset(wildcards.items())) not in self.jobs:
            raise WorkflowError(f"this study has no job {self.kind.name} for {dict(key)}")
        return self.jobs[key]

    def pattern(self, path):
        return path.replace("{results}", results_folder(STUDY))

    def constraints(self):
        """Several rules make the same kind of file, each for its own tasks or attacks."""
        values = {name: set() for name in self.sample.wildcards}
        for key in self.jobs:
            for name, value in key:
                values[name].add(re.escape(value))
        return {name: "|".join(sorted(own)) for name, own in values.items()}

    def outputs(self):
        patterns = {"record": self.sample.record, **self.kind.outputs}
        return {name: self.output(name, path) for name, path in patterns.items() if path}

    def output(self, name, path):
        path = self.pattern(path)
        if category := REPORTED.get((self.kind.name, name)):
            return report(path, "../report/view.rst", category, labels={"name": "{name}"})
        return directory(path[:-1]) if path.endswith("/") else path

    def inputs(self, wildcards):
        job = self.job(wildcards)
        files = {
            role: self.input(own) if isinstance(own, File) else list(map(self.input, own))
            for role, own in job.inputs.items()
        }
        by_definition = RerunTrigger.PARAMS in workflow.rerun_triggers
        files["digest"] = digest_file(job, self.code(wildcards), by_definition)
        return files

    def input(self, file):
        """The time of a user's file says nothing: its digest stands in for it."""
        return file.path if file.maker and not file.maker.rule.pinned else ancient(file.path)

    def settings(self, wildcards):
        return self.job(wildcards).settings

    def code(self, wildcards):
        return code_of(self.job(wildcards), self.script)
