from pkgutil import resolve_name

from job import running

from residue.data.samples import sample_inputs
from residue.progress import Progress
from residue.storage import read_schema, read_table, write_arrays, write_table

with running(snakemake) as record:
    given, params = snakemake.input, snakemake.params
    sample = sample_inputs(read_table(given.inputs), params.split, params.size)
    victim = resolve_name(params.victim).load(given.victim, snakemake.config["device"])
    outputs = victim.outputs(victim.inputs_of(sample), Progress("inputs embedded", len(sample)))
    write_arrays(snakemake.output.features, vars(outputs))
    write_table(snakemake.output.examples, sample, read_schema(given.inputs))
    record.update(inputs=len(sample), precision="float32")
