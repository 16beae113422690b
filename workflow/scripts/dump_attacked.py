from job import running

from residue.core.storage import read_table
from residue.victims.dumping import dump_features
from residue.victims.text import TextVictim

with running(snakemake) as record:
    texts = read_table(snakemake.input.examples).text.tolist()
    victim = TextVictim.load(snakemake.input.victim, snakemake.config["device"])
    dump_features(victim, texts, snakemake.output.features)
    record.update(inputs=len(set(texts)), precision="float32")
