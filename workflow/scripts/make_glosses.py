from pathlib import Path

from job import running

from residue.core.storage import write_dataset
from residue.study.datasets.glosses import make_glosses
from residue.text.wordnet import WordNet

with running(snakemake):
    glosses = make_glosses(WordNet(snakemake.input.wordnet))
    write_dataset(Path(snakemake.output.train).parent, glosses)
