from dataclasses import replace

from dumps import read_clean
from job import running
from measuring import equip

from residue.detectors.base import FittingData
from residue.detectors.features import Features
from residue.detectors.mix import Mix, fit_on_mix

with running(snakemake) as record:
    given = snakemake.input
    detector, instruments = equip(snakemake)
    inputs = Features.read(given.examples, given.features, edits=True)
    sources = dict(zip(inputs.rows.text, inputs.rows.original, strict=True))
    instruments = replace(instruments, sources=sources)
    data = FittingData(Mix(inputs), read_clean(given.clean_train), instruments.seed, instruments)
    fit_on_mix(detector, data, snakemake.output.fitted)
    record.update(inputs=len(inputs), precision="float32")
