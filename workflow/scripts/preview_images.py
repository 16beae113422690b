import base64

import numpy as np
from job import running

from residue.attacks.tensor.perturbing import perturb
from residue.study.datasets.images import encode_png
from residue.study.datasets.samples import sample_inputs
from residue.study.datasets.splits import DESCRIPTION, INPUTS
from residue.study.evaluation.estimates import (
    cell_name,
)
from residue.study.jobs.attacking import (
    learned,
)
from residue.study.report.examples import SHOWN

IMAGES = 8

with running(snakemake) as job:
    rows = sample_inputs(INPUTS.read(job.input["inputs"]), job.settings["split"], IMAGES)
    classes, victim = DESCRIPTION.read(job.input["description"])["classes"], job.load_victim("cpu")
    originals, labels = victim.inputs_of(rows), rows.label.to_numpy()

    def strip(images: list[np.ndarray]) -> list[dict[str, str]]:
        predictions = victim.outputs(images).predictions
        return [
            {"png": base64.b64encode(encode_png(image)).decode(), "prediction": classes[number]}
            for image, number in zip(images, predictions, strict=True)
        ]

    strips = {"original": strip(originals)}
    for name, budgets in job.settings["budgets"].items():
        attack, known = job.build(f"attack_{name}"), learned(job, f"learned_{name}")
        for budget in budgets:
            [(_, _, images)] = perturb(attack, victim, originals, labels, budget, known)
            strips[cell_name(name, budget)] = strip(images)
    SHOWN.write(job.output["previews"], {"task": job.wildcards["task"], "strips": strips})
