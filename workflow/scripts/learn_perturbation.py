from job import running
from perturbing import set_up

from residue.core.storage import read_table, write_json
from residue.study.datasets.samples import sample_inputs

with running(snakemake) as record:
    train = sample_inputs(read_table(snakemake.input.inputs), "train")
    attack, victim, _ = set_up(snakemake)
    learned = attack.learn(victim, victim.inputs_of(train), train.label.to_numpy())
    write_json(snakemake.output.learned, learned)
    record.update(precision=victim.search_precision)
