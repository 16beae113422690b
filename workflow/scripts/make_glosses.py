from job import running

from residue.data.glosses import make_glosses
from residue.data.wordnet import WordNet
from residue.storage import atomic

with running(snakemake):
    for split, rows in make_glosses(WordNet(snakemake.input.wordnet)).items():
        with atomic(snakemake.output[split]) as temporary:
            rows.to_parquet(temporary, index=False)
