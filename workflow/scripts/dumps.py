"""Read the dumps that `pair_dumps` and `trial_dumps` name as a rule's inputs."""

from collections.abc import Sequence
from typing import Any

from residue.core.storage import read_table
from residue.detectors.features import Features, Pairs, at_budget
from residue.study.evaluation.scoring import Trial


def read_clean(files: Sequence[str]) -> Features:
    """From `clean_dump`: each shard's table, and then each shard's dump."""
    shards = len(files) // 2
    return Features.join(list(map(Features.read, files[:shards], files[shards:])))


class Dumps:
    """One split of one attack. With a costly detector's measures, only the measured inputs."""

    def __init__(self, inputs: Any, role: str) -> None:
        self.shards = inputs[f"{role}_examples"], inputs[f"{role}_features"]
        self.everything = self.clean = read_clean(inputs[f"{role}_clean"])
        self.measures = None
        if files := inputs.get("measures"):
            of_clean, self.measures = map(read_table, files)
            self.clean = self.clean.with_measures(of_clean)

    def pairs(self, budget: float | None, edits: bool = False) -> Pairs:
        pairs = Pairs.read(self.everything, *self.shards, budget, edits)
        if self.measures is None:
            return pairs
        measures = self.measures[at_budget(self.measures, budget)]
        return Pairs.match(self.clean, pairs.attacked.with_measures(measures))


class Trials:
    def __init__(self, snakemake: Any) -> None:
        self.fitting = Dumps(snakemake.input, "fitting")
        self.scored = Dumps(snakemake.input, "scored")
        self.clean_train = read_clean(snakemake.input.clean_train)
        self.seed = int(snakemake.wildcards.seed)

    def at(self, budget: float | None) -> Trial:
        fitting, scored = self.fitting.pairs(budget), self.scored.pairs(budget)
        return Trial(fitting, scored, self.clean_train, self.scored.clean, self.seed)
