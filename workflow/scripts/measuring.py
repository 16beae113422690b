"""What the scripts that run a costly detector's models share."""

from collections.abc import Sequence
from contextlib import suppress
from pkgutil import resolve_name
from typing import Any

import pandas as pd
from job import build

from residue.core.storage import read_table
from residue.detectors.base import CannotFit, Detector
from residue.detectors.instruments import Instruments
from residue.detectors.mix import load_mix_fit


def equip(snakemake: Any) -> tuple[Detector, Instruments]:
    given, params = snakemake.input, snakemake.params
    detector = build(params.detector)
    instruments = Instruments(
        load=resolve_name(params.victim).load,
        victim_folder=given.victim,
        inputs_file=given.inputs,
        wordnet_folder=given.wordnet,
        peer_folders=given.peers,
        model_folders=dict(zip(detector.models, given.models, strict=True)),
        device=snakemake.config["device"],
        seed=int(snakemake.wildcards.seed),
    )
    return detector, instruments


def set_up(snakemake: Any) -> tuple[Detector, Instruments, pd.DataFrame]:
    """The detector, its instruments, and the clean inputs that are measured."""
    given, params = snakemake.input, snakemake.params
    detector, instruments = equip(snakemake)
    if given.get("mix_fit"):
        with suppress(CannotFit):  # The job that scores it says why.
            detector = load_mix_fit(detector, given.mix_fit)
    fitting = pd.concat(map(read_table, given.fitting)).iloc[: params.tuning]
    originals = pd.concat([fitting, *map(read_table, given.scored)], ignore_index=True)
    return detector, instruments, originals


def attacks_of(originals: pd.DataFrame, files: Sequence[str]) -> pd.DataFrame:
    shards = (read_table(file, without=["edits"]) for file in files)
    return pd.concat([shard[shard.id.isin(originals.id)] for shard in shards], ignore_index=True)
