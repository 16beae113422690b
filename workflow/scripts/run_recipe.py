from job import running

from residue.attacks.base import make_examples
from residue.attacks.records import RECORDS
from residue.attacks.textattack.files import Files
from residue.attacks.textattack.launch import run_recipe
from residue.study.jobs.attacking import how_searched, tools
from residue.study.jobs.samples import own_sample

with running(snakemake) as job:
    recipe, files = job.build("attack"), Files.among({**job.input, "cache": job.one("cache")})
    examples = make_examples(own_sample(job))
    if recipe.needs_textattack:
        records, details = run_recipe(
            job.input["environment"],
            job.settings["attack"],
            files,
            job.input["victim"],
            examples,
            seed=job.seed,
            device=job.config["device"],
            precision=job.settings["precision"],
        )
    else:
        own = tools(job)
        search = recipe.search(own.victim, files)
        records, details = search.run(examples, own), how_searched(search, own)
    RECORDS.write(job.output["examples"], records)
    job.record.update(inputs=len(examples), **details)
