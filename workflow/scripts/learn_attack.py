from attacking import set_up
from job import running

from residue.attacks.base import make_examples
from residue.core.storage import read_table, write_json
from residue.study.datasets.samples import sample_inputs

with running(snakemake) as record:
    examples = make_examples(sample_inputs(read_table(snakemake.input.inputs), "train"))
    attack, tools, flags = set_up(snakemake)
    write_json(snakemake.output.learned, attack.learn(examples, tools, flags))
    record.update(precision=tools.victim.search_precision)
