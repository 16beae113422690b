from dataclasses import replace

from job import running

from residue.detectors.base import FittingData
from residue.detectors.features import Features
from residue.detectors.mix import MIX, Mix
from residue.study.evaluation import fitting
from residue.study.jobs.dumps import read_dump
from residue.study.jobs.measuring import instruments_of
from residue.study.jobs.pairs import read_clean

with running(snakemake) as job:
    inputs = Features(MIX.read(job.input["examples"]), read_dump(job.input["features"]))
    sources = dict(zip(inputs.rows.text, inputs.rows.original, strict=True))
    instruments = replace(instruments_of(job), sources=sources)
    data = FittingData(Mix(inputs), read_clean(job.input["clean_train"]), job.seed, instruments)
    fitting.fit_on_mix(job.build("detector"), data, job.output["fitted"])
    job.record.update(inputs=len(inputs))
