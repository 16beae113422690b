"""Read the dumps that `needs.attack.pairs` names as a job's inputs."""

from collections.abc import Iterable, Sequence

import pandas as pd

from residue.attacks.records import RECORDS
from residue.core.storage import TableFormat
from residue.detectors.features import Features, Pairs, at_budget
from residue.study.datasets.splits import INPUTS
from residue.study.evaluation.fitting import Trial
from residue.study.evaluation.measures import MEASURES
from residue.study.jobs.context import Context
from residue.study.jobs.dumps import read_dump


def read_all(form: TableFormat, files: Iterable[str], without: Sequence[str] = ()) -> pd.DataFrame:
    return pd.concat([form.read(file, without) for file in files], ignore_index=True)


def read_clean(files: Sequence[str]) -> Features:
    """From each block's table and dump."""
    tables, dumps = map(INPUTS.read, files[::2]), map(read_dump, files[1::2])
    return Features.join(list(map(Features, tables, dumps)))


def measured_clean(job: Context, role: str = "scored") -> Features:
    clean, files = read_clean(job.input[f"{role}_clean"]), job.input.get(f"{role}_clean_measures")
    return clean.with_measures(read_all(MEASURES, files)) if files else clean


class Dumps:
    """One split of one attack. With a detector's measures, only the inputs that it measured."""

    def __init__(self, job: Context, role: str = "scored") -> None:
        given = job.input
        self.tables, self.dumps = given[f"{role}_attacked"][::2], given[f"{role}_attacked"][1::2]
        self.clean, files = measured_clean(job, role), given.get(f"{role}_attacked_measures")
        self.measures = read_all(MEASURES, files) if files else None

    def pairs(self, budget: float | None, edits: bool = False) -> Pairs:
        """An attack's edits stay on disk, unless they are asked for."""
        blocks = (
            Features(RECORDS.read(table, [] if edits else ["edits"]), read_dump(dump))
            for table, dump in zip(self.tables, self.dumps, strict=True)
        )
        attacked = Features.join([block[at_budget(block.rows, budget)] for block in blocks])
        if self.measures is not None:
            attacked = attacked.with_measures(self.measures[at_budget(self.measures, budget)])
        return Pairs.match(self.clean, attacked)


class Trials:
    def __init__(self, job: Context) -> None:
        self.fitting, self.scored = Dumps(job, "fitting"), Dumps(job)
        self.clean_train, self.seed = read_clean(job.input["clean_train"]), job.seed

    def at(self, budget: float | None) -> Trial:
        fitting, scored = self.fitting.pairs(budget), self.scored.pairs(budget)
        return Trial(fitting, scored, self.clean_train, self.scored.clean, self.seed)
