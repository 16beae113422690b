from job import running

from residue.study.datasets.splits import DESCRIPTION
from residue.study.evaluation.estimates import cell_name
from residue.study.jobs.pairs import Dumps
from residue.study.report.examples import SHOWN, pick_examples

with running(snakemake) as job:
    cell, classes = job.settings["cell"], DESCRIPTION.read(job.input["description"])["classes"]
    texts = pick_examples(Dumps(job).pairs(cell["budget"], edits=True), classes)
    content = {"task": job.wildcards["task"], "attack": cell_name(**cell), "texts": texts}
    SHOWN.write(job.output["examples"], content)
