"""Attacks that go on until the victim is sure of a wrong class (Yin et al. 2022)."""

from pydantic import Field

from residue.attacks.pwws import PWWS


class PWWSConfident(PWWS):
    confidence: float = Field(0.9, gt=0, lt=1)

    @property
    def goal(self) -> float:
        return self.confidence
