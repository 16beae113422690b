"""What the scripts that perturb embeddings or pixels share."""

from pkgutil import resolve_name
from typing import Any

from job import build

from residue.attacks.tensor.perturbing import Perturbation
from residue.core.storage import read_json


def set_up(snakemake: Any, device: str = "") -> tuple[Perturbation, Any, dict[str, Any]]:
    """The attack, the victim, and what the attack has learned."""
    given, params = snakemake.input, snakemake.params
    victim = resolve_name(params.victim).load(
        given.victim, device or snakemake.config["device"], params.precision
    )
    return build(params.attack), victim, read_json(given.learned) if given.get("learned") else {}
