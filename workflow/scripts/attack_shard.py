from pkgutil import resolve_name

from job import running

from residue.attacks.base import Example, Tools
from residue.attacks.records import SCHEMA
from residue.attacks.runner import run_attack
from residue.data.samples import sample_inputs
from residue.data.wordnet import WordNet
from residue.storage import read_table, write_table
from residue.victims.text import TextVictim

with running(snakemake) as record:
    params, wildcards = snakemake.params, snakemake.wildcards
    sample = sample_inputs(read_table(snakemake.input.inputs), wildcards.split, params.size)
    shard = sample.iloc[int(wildcards.shard) :: params.shards]
    examples = [Example(row.id, row.text, row.label) for row in shard.itertuples()]

    victim = TextVictim.load(snakemake.input.victim, snakemake.config["device"], params.precision)
    tools = Tools(victim, WordNet(snakemake.input.wordnet), int(wildcards.seed))
    attack = resolve_name(params.attack)(**params.settings)
    write_table(snakemake.output.examples, run_attack(attack, examples, tools), SCHEMA)
    record.update(inputs=len(examples), precision=victim.search_precision)
