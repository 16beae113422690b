"""How a victim is built and trained. The defaults are those of the paper's Table A.1."""

from typing import Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, field_validator

from residue.core.settings import Settings


class TrainingSettings(Settings):
    learning_rate: PositiveFloat = 1e-5
    batch_size: PositiveInt = 8
    epochs: PositiveInt = 2
    schedule: Literal["constant", "linear"] = "constant"
    weight_decay: NonNegativeFloat = 0.01
    dropout: bool = True


class ImageSettings(Settings):
    width: float = Field(1, gt=0, le=1)
    weights: str | None = None
    levels: int | None = Field(None, ge=2)
    shift: int = Field(4, ge=0, le=16)
    flip: bool = True

    @field_validator("levels")
    @classmethod
    def _whole(cls, levels: int | None) -> int | None:
        if levels and 255 % (levels - 1):
            raise ValueError("should give whole values from 0 to 255, as 2, 4, 6 and 16 do")
        return levels
