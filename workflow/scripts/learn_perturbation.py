from job import running

from residue.study.jobs.attacking import LEARNED, training_sample

with running(snakemake) as job:
    train, victim = training_sample(job), job.load_victim()
    found = job.build("attack").learn(victim, victim.inputs_of(train), train.label.to_numpy())
    LEARNED.write(job.output["learned"], found)
    job.record.update(precision=victim.search_precision)
