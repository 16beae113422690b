import numpy as np
from job import running

from residue.attacks.adaptive import EVASIONS, Defence, evade
from residue.attacks.base import make_examples
from residue.attacks.records import RECORDS
from residue.study.evaluation import fitting
from residue.study.evaluation.protocols import adaptive_threshold
from residue.study.jobs.attacking import how_searched, tools
from residue.study.jobs.measuring import instruments_of
from residue.study.jobs.pairs import measured_clean, read_all

with running(snakemake) as job:
    attack, instruments = job.build("attack"), instruments_of(job)
    evasions = EVASIONS.schema.empty_table().to_pandas()
    if fitted := fitting.load_at(job.build("detector"), job.input["fitted"], attack.budgets[-1]):
        clean, own = measured_clean(job), tools(job)
        scores = fitted.score(clean)
        defence = Defence(
            lambda texts, outputs: fitted.screen(texts, instruments, outputs),
            adaptive_threshold(scores),
            float(np.median(scores)),
            fitted.linear(),
        )
        plain = read_all(RECORDS, job.input["plain"])
        first = clean[np.arange(len(clean))[: job.settings["texts"]]]
        right = first.rows[first.correct & first.rows.id.isin(plain.id)]
        evasions = evade(attack, make_examples(right), plain, own, defence, job.settings["weights"])
        job.record.update(inputs=len(right), **how_searched(attack, defence.facing(own, 0)))
    EVASIONS.write(job.output["evasions"], evasions)
