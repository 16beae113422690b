from dataclasses import replace
from pathlib import Path

import numpy as np
from job import running

from residue.stats.bootstrap import Bootstrap
from residue.study.analysis.validity import Readers, validity
from residue.study.evaluation.estimates import ESTIMATES, tabulate
from residue.study.jobs.pairs import Dumps
from residue.text.grammar import Grammar

with running(snakemake) as job:
    own, victim, boot = job.settings, job.load_victim(), Bootstrap(job.settings["resamples"])
    from residue.victims.text.companions import SentenceEncoder
    from residue.victims.text.language_model import mean_surprisal

    encoder, estimates = SentenceEncoder(Path(job.input["encoder"]), victim), []
    readers = Readers(
        lambda texts: encoder.embeddings([texts])[0],
        lambda texts: mean_surprisal(job.input["language_model"], texts, job.config["device"]),
        Grammar(Path(job.input["nltk_data"])),
    )
    for attack, budget in own["budgets"].items():
        pairs = Dumps(job, f"scored_{attack}").pairs(budget, edits=True)
        found = validity(pairs[np.flatnonzero(pairs.successful)[: own["pairs"]]], readers, boot)
        variant = own["variants"][attack]
        estimates += [replace(one.noting(variant), attack=attack, budget=budget) for one in found]
    ESTIMATES.write(job.output["estimates"], tabulate(estimates))
