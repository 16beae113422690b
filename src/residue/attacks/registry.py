"""Every attack, by its public name."""

from residue.registry import Registry

ATTACKS = Registry(
    "attack",
    {
        "saliency": "residue.attacks.saliency:Saliency",
    },
)
