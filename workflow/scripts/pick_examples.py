from dumps import Dumps
from job import running

from residue.core.storage import read_json, write_json
from residue.study.evaluation.estimates import cell_name
from residue.study.report.examples import pick_examples

with running(snakemake):
    cell = snakemake.params.cell
    pairs = Dumps(snakemake.input, "scored").pairs(cell["budget"], edits=True)
    examples = pick_examples(pairs, read_json(snakemake.input.description)["classes"])
    content = {"task": snakemake.wildcards.task, "attack": cell_name(**cell), "texts": examples}
    write_json(snakemake.output.examples, content)
