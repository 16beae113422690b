from job import running
from measuring import equip

from residue.core.storage import read_table
from residue.study.datasets.samples import sample_inputs
from residue.study.evaluation.cost import TIMED_TEXTS, time_detector

with running(snakemake) as record:
    given, params = snakemake.input, snakemake.params
    detector, instruments = equip(snakemake)
    if fitted := detector.load_at(given.fitted, params.budget):
        texts = sample_inputs(read_table(given.inputs), params.split, TIMED_TEXTS).text.tolist()
        cost = time_detector(fitted, texts, instruments)
        record.update(inputs=len(texts), precision="float32", **cost._asdict())
