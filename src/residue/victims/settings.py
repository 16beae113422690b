"""How a victim is trained. The defaults are those of the paper's Table A.1."""

from typing import Literal

from pydantic import PositiveFloat, PositiveInt

from residue.settings import Settings


class TrainingSettings(Settings):
    learning_rate: PositiveFloat = 1e-5
    batch_size: PositiveInt = 8
    epochs: PositiveInt = 2
    schedule: Literal["constant", "linear"] = "constant"
