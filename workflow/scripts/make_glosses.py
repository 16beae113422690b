from pathlib import Path

from job import running

from residue.data.glosses import make_glosses
from residue.data.wordnet import WordNet
from residue.storage import write_dataset

with running(snakemake):
    glosses = make_glosses(WordNet(snakemake.input.wordnet))
    write_dataset(Path(snakemake.output.train).parent, glosses)
