import numpy as np
import pandas as pd
from dumps import read_clean
from job import build, running
from measuring import equip

from residue.attacks.base import Tools, make_examples
from residue.attacks.search.adaptive import SCHEMA, Defence, evade
from residue.core.storage import read_json, read_table, write_table
from residue.study.evaluation.protocols import adaptive_threshold
from residue.study.evaluation.scoring import clean_scores
from residue.victims.text import TextVictim

with running(snakemake) as record:
    given, params = snakemake.input, snakemake.params
    attack, (detector, instruments) = build(params.attack), equip(snakemake)
    evasions = SCHEMA.empty_table().to_pandas()
    if fitted := detector.load_at(given.fitted, attack.budgets[-1]):
        scores = clean_scores(read_table(given.scores), attack.budgets[-1]).to_numpy()
        defence = Defence(
            lambda texts, outputs: fitted.screen(texts, instruments, outputs),
            adaptive_threshold(scores),
            float(np.median(scores)),
        )
        plain, clean = (
            pd.concat(map(read_table, given.scored_examples)),
            read_clean(given.scored_clean),
        )
        right = clean.rows[clean.correct & clean.rows.id.isin(plain.id)].iloc[: params.texts]
        victim = TextVictim.load(given.victim, instruments.device, params.precision)
        learned = read_json(given.learned) if given.learned else {}
        tools = Tools(victim, instruments.wordnet, instruments.seed, learned)
        evasions = evade(attack, make_examples(right), plain, tools, defence, params.weights)
        record.update(inputs=len(right), precision=victim.search_precision)
    write_table(snakemake.output.evasions, evasions, SCHEMA)
