"""Flag what an ensemble is unsure of, by the best of the paper's six measures."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from pydantic import Field

from residue.core.progress import Progress
from residue.detectors.base import FittingData, MeasuredDetector
from residue.detectors.features import Features
from residue.detectors.instruments import Instruments
from residue.stats.roc import best_column


class Uncertainty(MeasuredDetector):
    needs = ()

    source: Literal["dropout", "ensemble"] = "dropout"
    members: int = Field(10, ge=2)

    @property
    def peers(self) -> int:
        """The attacked victim is a member too: an attack makes it disagree with the rest."""
        return self.members - 1 if self.source == "ensemble" else 0

    def measure(self, inputs: Sequence[Any], instruments: Instruments) -> np.ndarray:
        """Every member's logits, side by side. A perturbed input is the same for each."""
        from residue.core.devices import autocast
        from residue.victims.text.dropout import dropping

        victim = instruments.victim
        progress = Progress("inputs run through a member", self.members * len(inputs))

        def logits_of(member: Any) -> np.ndarray:
            with autocast(victim.device, victim.search_precision):
                return member.outputs(inputs, progress).logits

        if self.source == "ensemble":
            return np.hstack([logits_of(member) for member in (victim, *instruments.peers)])
        logits = []
        for member in range(self.members):
            with dropping(victim.model, instruments.seed, member):
                logits.append(logits_of(victim))
        return np.hstack(logits)

    def fit(self, data: FittingData) -> None:
        inputs, attacked = data.labelled()
        self.state["choice"] = np.array([best_column(self._columns(inputs), attacked)])

    def score(self, inputs: Features) -> np.ndarray:
        return self._columns(inputs)[:, self.state["choice"][0]]

    def side_scores(self, inputs: Features) -> dict[str, np.ndarray]:
        return uncertainties(inputs.measures.reshape(len(inputs), self.members, -1))

    def _columns(self, inputs: Features) -> np.ndarray:
        return np.stack(list(self.side_scores(inputs).values()), axis=1)


def uncertainties(logits: np.ndarray) -> dict[str, np.ndarray]:
    """Each measure of logits [inputs, members, classes], signed so that higher is less sure."""
    from scipy.special import log_softmax, logsumexp

    if logits.shape[2] == 1:
        return {"spread": logits[:, :, 0].std(axis=1)}
    logs = log_softmax(logits.astype(np.float64), axis=2)
    log_mean = logsumexp(logs, axis=1) - np.log(logs.shape[1])
    mean = np.exp(log_mean)
    entropy_of_expected = -(mean * log_mean).sum(1)
    expected_entropy = -(np.exp(logs) * logs).sum(2).mean(1)
    cross_entropy = -(mean * logs.mean(1)).sum(1)
    return {
        "confidence": -mean.max(1),
        "entropy_of_expected": entropy_of_expected,
        "expected_entropy": expected_entropy,
        "mutual_information": entropy_of_expected - expected_entropy,
        # The mean over all ordered pairs of members.
        "kl_divergence": cross_entropy - expected_entropy,
        "reverse_mutual_information": cross_entropy - entropy_of_expected,
    }
