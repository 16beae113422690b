"""What the scripts in which a detector runs a model share."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas as pd

from residue.detectors.base import CannotFit, MeasuredDetector
from residue.detectors.instruments import Instruments
from residue.detectors.tuned import TunedDetector
from residue.study.datasets.splits import INPUTS
from residue.study.evaluation.fitting import load_all, load_mix_fit
from residue.study.evaluation.measures import MEASURES
from residue.study.jobs.context import Context
from residue.study.jobs.pairs import read_all
from residue.study.jobs.samples import training_sample


def instruments_of(job: Context) -> Instruments:
    job.record["precision"] = "float32"  # Unless the victim is loaded, and runs in another.
    given, names = job.input, getattr(job.build("detector"), "models", {})
    return Instruments(
        load=partial(_load_victim, job),
        victim_folder=given["victim"],
        training_texts=lambda: INPUTS.read(given["inputs"]).query("split == 'train'").text,
        wordnet_folder=given["wordnet"],
        peer_folders=given.get("peers", []),
        model_folders=dict(zip(names, given.get("models", []), strict=True)),
        device=job.config["device"],
        seed=job.seed,
        precision=job.settings["precision"],
    )


def _load_victim(job: Context, folder: str | Path, device: str, precision: str) -> Any:
    """Never in int8, which is coarser, as some detectors look for small changes."""
    from residue.core.devices import choose_device, gradient_precision
    from residue.victims.text.precision import bears

    victim_class = job.victim_class
    victim = victim_class.load(folder, device, gradient_precision(precision, choose_device(device)))
    chosen = victim.search_precision
    # Only a victim for texts meets models that we do not know.
    if chosen not in (precision, "float32") and hasattr(victim, "at_precision"):
        is_faithful = bears(victim, chosen, training_sample(job).text.tolist())
        victim = victim.at_precision(chosen if is_faithful else "float32")
    if folder == job.input["victim"]:  # Its peers are loaded in float32, but run as it does.
        job.record["precision"] = victim.search_precision
    return victim


def measuring_detector(job: Context) -> MeasuredDetector:
    detector = job.build("detector")
    if folder := job.one("mix_fit"):
        with suppress(CannotFit):  # The job that scores it says why.
            detector = load_mix_fit(detector, folder)
    return detector


def measure_texts(job: Context, rows: pd.DataFrame, given: pd.DataFrame | None = None) -> None:
    """Write the detector's measures of these clean or attacked inputs: stored, `given` or new."""
    detector, key, rows = measuring_detector(job), ["id", "budget"], rows.astype({"budget": float})
    columns = _needed_columns(job, detector)
    known = read_all(MEASURES, files) if (files := job.input.get("stored")) else rows[:0]
    known = pd.concat([known, given]).reindex(columns=MEASURES.columns)
    if columns is not None:  # They may have been measured for other fits.
        known = known.loc[[not np.isnan(own[columns]).any() for own in known["values"]]]
    known = rows[key].merge(known, on=key).drop_duplicates(key)
    rows = rows[~pd.MultiIndex.from_frame(rows[key]).isin(pd.MultiIndex.from_frame(known[key]))]

    # A log's originals have ids of their own, and were not trained on.
    trained = INPUTS.read(job.input["inputs"]).query("split == 'train'").set_index("id").text
    seen = rows[rows.id.isin(trained.index)]
    sources = dict(zip(seen.text, trained[seen.id], strict=True))
    instruments = replace(instruments_of(job), sources=sources)

    inputs = job.victim_class.inputs_of(rows)
    values = list(_measure(detector, inputs, instruments, columns)) if inputs else []
    measured = rows[key].assign(values=np.fromiter(values, object))
    MEASURES.write(job.output["measures"], pd.concat([known, measured]))
    job.record.update(inputs=len(inputs))


def _needed_columns(job: Context, detector: MeasuredDetector) -> list[int] | None:
    """Of a tuned detector: the settings that the job's fits chose, or without fits all of them."""
    if not isinstance(detector, TunedDetector):
        return None
    if not (folder := job.one("fits")):
        return list(detector.columns)
    return sorted({cast(TunedDetector, fit).choice for fit in load_all(detector, folder)})


def _measure(
    detector: MeasuredDetector, inputs: list, instruments: Instruments, columns: list[int] | None
) -> np.ndarray:
    if not isinstance(detector, TunedDetector) or columns == list(detector.columns):
        return detector.measure(inputs, instruments)
    values = np.full((len(inputs), len(detector.columns)), np.nan)
    if columns:
        values[:, columns] = detector.measure_at(inputs, instruments, columns)
    return values
