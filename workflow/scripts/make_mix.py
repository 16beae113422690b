from job import running

from residue.detectors.mix import MIX, make_mix
from residue.study.jobs.dumps import write_dump
from residue.study.jobs.pairs import Dumps, read_clean

with running(snakemake) as job:
    pairs = {}
    for attack, budgets in job.settings["budgets"].items():
        dumps = Dumps(job, attack)
        pairs[attack] = [dumps.pairs(budget, edits=True) for budget in budgets]
    harmless, clean = pairs.pop(job.settings["harmless"]), read_clean(job.input["clean_train"])
    mixed = make_mix(clean, pairs, harmless, job.settings["texts"], job.seed).inputs
    write_dump(job.output["features"], mixed.outputs)
    MIX.write(job.output["examples"], mixed.rows)
    job.record.update(inputs=len(mixed))
