import numpy as np
import pandas as pd
from job import build, running

from residue.detectors.instruments import Instruments
from residue.features import MEASURES_SCHEMA, at_budget
from residue.storage import read_table, write_table

with running(snakemake) as record:
    given, params = snakemake.input, snakemake.params
    originals = [read_table(given.fitting).iloc[: params.tuning], read_table(given.scored)]
    rows = pd.concat(originals).assign(budget=None)
    if given.get("attacked"):
        attacked = pd.concat(map(read_table, given.attacked), ignore_index=True)
        wanted = np.any([at_budget(attacked, budget) for budget in params.budgets], axis=0)
        rows = attacked[wanted & attacked.id.isin(rows.id)]

    detector = build(params.detector)
    instruments = Instruments(
        victim_folder=given.victim,
        inputs_file=given.inputs,
        wordnet_folder=given.wordnet,
        peer_folders=given.peers,
        model_folders=dict(zip(detector.models, given.models, strict=True)),
        device=snakemake.config["device"],
        seed=int(snakemake.wildcards.seed),
    )
    texts = rows.text.drop_duplicates().tolist()
    found = dict(zip(texts, detector.measure(texts, instruments), strict=True)) if texts else {}
    rows = rows.assign(values=np.fromiter((found[text] for text in rows.text), object))
    write_table(snakemake.output.measures, rows, MEASURES_SCHEMA)
    record.update(inputs=len(texts), precision="float32")
