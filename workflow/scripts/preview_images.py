import base64

import numpy as np
from job import running
from perturbing import set_up

from residue.attacks.tensor.perturbing import perturb
from residue.core.storage import read_json, read_table, write_json
from residue.study.datasets.images import encode_png
from residue.study.datasets.samples import sample_inputs
from residue.study.evaluation.estimates import cell_name

IMAGES = 8

with running(snakemake):
    rows = sample_inputs(read_table(snakemake.input.inputs), snakemake.params.split, IMAGES)
    classes = read_json(snakemake.input.description)["classes"]
    attack, victim, learned = set_up(snakemake, "cpu")
    originals = victim.inputs_of(rows)

    def strip(images: list[np.ndarray]) -> list[dict[str, str]]:
        predictions = victim.outputs(images).predictions
        return [
            {"png": base64.b64encode(encode_png(image)).decode(), "prediction": classes[number]}
            for image, number in zip(images, predictions, strict=True)
        ]

    strips = {"original": strip(originals)}
    for budget in snakemake.params.budgets:
        ((_, _, images),) = perturb(
            attack, victim, originals, rows.label.to_numpy(), budget, learned
        )
        strips[cell_name(snakemake.wildcards.attack, budget)] = strip(images)
    write_json(snakemake.output.previews, {"task": snakemake.wildcards.task, "strips": strips})
