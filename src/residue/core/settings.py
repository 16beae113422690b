"""The base of every group of config keys.

Each stage declares its own keys beside its code, and the study's config puts them together. So a
new key for one stage does not change the fingerprint of another.
"""

from pydantic import BaseModel, ConfigDict


class Settings(BaseModel):
    """Refuses unknown keys, and reads the strings that `--config` delivers as their real types."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True
    )
