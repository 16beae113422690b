"""The probe that the authors' code has an attacker avoid: one on the first principal components."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from residue.attacks.base import EngineAttack, Guide, Tools, make_examples
from residue.attacks.search.runner import run_attack
from residue.detectors.base import CannotFit, FittingData
from residue.detectors.features import Features, Pairs
from residue.detectors.residue import Residue
from residue.stats.bootstrap import Bootstrap
from residue.study.analysis.pca import Components
from residue.study.evaluation.estimates import Estimate
from residue.victims.outputs import Outputs

COMPONENTS = 100
METRICS = ("fooling_rate_reduced", "reduced_flagged")


def fit_reduced(probe: Residue, pairs: Pairs, clean: Features, seed: int) -> Guide:
    """As weights on the whole embedding. It flags from a probability of a half."""
    components = Components.fit(clean.outputs.embeddings)

    def reduced(inputs: Features) -> Features:
        kept = components.coordinates(inputs.outputs.embeddings)[:, :COMPONENTS]
        return Features(inputs.rows, Outputs(kept, inputs.outputs.logits))

    probe.fit(FittingData(Pairs(reduced(pairs.originals), reduced(pairs.attacked)), clean, seed))
    weight, bias = probe.linear()
    weight = components.directions[:, :COMPONENTS] @ weight
    return Guide(weight, bias - components.mean @ weight, threshold=0)


def avoid_reduced(
    attack: EngineAttack,
    tools: Tools,
    probe: Residue,
    fitting: Pairs,
    clean: Features,
    scored: Features,
    boot: Bootstrap,
) -> Iterator[Estimate]:
    """The attack's fooling rate when it discards what that probe flags, and the false alarms."""
    right = scored[scored.correct]
    try:
        guide = fit_reduced(probe, fitting[fitting.successful], clean, tools.seed)
    except CannotFit as error:
        yield from (Estimate(metric, note=str(error)) for metric in METRICS)
        return

    def flags(outputs: Outputs) -> np.ndarray:
        return np.asarray(outputs.embeddings) @ guide.weight + guide.bias >= guide.threshold

    records = run_attack(attack, make_examples(right.rows), replace(tools, guide=guide), flags)
    after = tools.victim.outputs(records.text.tolist())
    fooled = Pairs.match(right, Features(records, after)).successful
    yield Estimate(METRICS[0], boot.mean(fooled, right.ids), len(right))
    yield Estimate(METRICS[1], boot.mean(flags(scored.outputs), scored.ids), len(scored))
