"""What a plan is made of: rules, jobs and the files between them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from residue.study.config import Config, Task

Stage = Literal["Data", "Training", "Attacks", "Embeddings", "Detectors", "Estimates", "Report"]
# On the machine that starts the workflow, on any core, or on a GPU if there is one.
Place = Literal["local", "cpu", "model"]

# Paths are patterns over a job's wildcards. `{results}` is results/<study>.
TASK = "{results}/work/{task}"
RUN = TASK + "/seed-{seed}"


@dataclass(frozen=True, eq=False)
class Rule:
    """A kind of job. Its script is workflow/scripts/<name>.py, unless `script` names another."""

    name: str
    stage: Stage
    place: Place
    outputs: Mapping[str, str]  # A pattern that ends in a slash is a folder.
    script: str = ""
    follows_code: bool = True  # Whether a change to its code runs it again.
    pinned: bool = False  # Its path decides its content, so making it again re-runs no other job.


@dataclass(frozen=True)
class File:
    path: str
    maker: "Job | None" = None  # None for a file or folder of the user's.


Inputs = Mapping[str, File | Sequence[File]]


@dataclass(frozen=True, eq=False)
class Job:
    rule: Rule
    results: str = ""
    wildcards: Mapping[str, str] = field(default_factory=dict)
    inputs: Inputs = field(default_factory=dict)
    # Plain JSON values. The job runs again when one changes, so each holds no more than it reads.
    settings: Mapping[str, Any] = field(default_factory=dict)

    def __getitem__(self, output: str) -> File:
        return File(self.fill(self.rule.outputs[output]).removesuffix("/"), self)

    def __repr__(self) -> str:
        return " ".join([self.rule.name, *self.wildcards.values()])

    def fill(self, pattern: str) -> str:
        return pattern.format(results=self.results, **self.wildcards)

    @cached_property
    def files(self) -> list[File]:
        """All of its inputs."""
        groups = ([own] if isinstance(own, File) else own for own in self.inputs.values())
        return [file for group in groups for file in group]

    @property
    def sources(self) -> list[str]:
        """The inputs that are the user's."""
        return [file.path for file in self.files if not file.maker]

    @property
    def classes(self) -> list[str]:
        """The attacks, detectors and engines that it loads by name, as `module:Class`."""
        specs = (own for own in self.settings.values() if isinstance(own, dict))
        return [spec["entry"] for spec in specs if ":" in str(spec.get("entry"))]

    @property
    def log(self) -> str:
        """A pattern, which all jobs of a rule share. So are the next two."""
        return f"{self._folder('logs')}/{self._own_name}.log"

    @property
    def digest(self) -> str:
        return f"{self._folder('digests')}/{self._own_name}.txt"

    @property
    def record(self) -> str | None:
        """Says what a task's job cost. A part gathers these."""
        if "task" not in self.wildcards or self.rule.stage == "Report":
            return None
        return f"{RUN if 'seed' in self.wildcards else TASK}/records/{self._own_name}.json"

    def _folder(self, kind: str) -> str:
        below = {"task": "/{task}", "seed": "/seed-{seed}"}
        own = "".join(below[name] for name in below if name in self.wildcards)
        return f"{'{results}' if self.results else 'resources'}/{kind}{own}"

    @property
    def _own_name(self) -> str:
        others = "-".join(f"{{{name}}}" for name in self.wildcards if name not in ("task", "seed"))
        return f"{self.rule.name}/{others}" if others else self.rule.name


@dataclass(frozen=True, eq=False)
class Run:
    """One task of a study under one seed."""

    config: Config
    name: str
    seed: int

    @property
    def task(self) -> Task:
        return self.config.task_settings[self.name]

    def job(self, rule: Rule, inputs: Inputs, settings: Mapping[str, Any], **own: object) -> Job:
        """A rule that makes nothing under a seed's folder gets a job that all seeds share."""
        seeded = any("{seed}" in pattern for pattern in rule.outputs.values())
        wildcards = {"task": self.name, **({"seed": self.seed} if seeded else {}), **own}
        named = {name: str(value) for name, value in wildcards.items()}
        return Job(rule, results_folder(self.config), named, inputs, settings)


def results_folder(config: Config) -> str:
    return f"results/{config.study}"


def source(path: str | Path) -> File:
    return File(str(path))


def behind(files: Iterable[File]) -> Iterator[Job]:
    """Every job that it takes to make `files`, once each."""
    seen, pending = set(), list(files)
    while pending:
        if (job := pending.pop().maker) and (key := repr(job)) not in seen:
            seen.add(key)
            pending += job.files
            yield job
