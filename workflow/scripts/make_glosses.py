from job import running

from residue.study.datasets.glosses import make_glosses
from residue.study.datasets.splits import write_dataset
from residue.text.wordnet import WordNet

with running(snakemake) as job:
    write_dataset(job.output["train"].parent, make_glosses(WordNet(job.input["wordnet"])))
