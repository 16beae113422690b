"""Every attack, by its public name."""

from collections.abc import Mapping
from typing import Any

from residue.core.registry import Registry

ATTACKS = Registry(
    "attack",
    "residue.attacks.base:Attack",
    {
        "saliency": "residue.attacks.saliency:Saliency",
        "saliency_constrained": "residue.attacks.saliency_constrained:SaliencyConstrained",
        "saliency_pieces": "residue.attacks.saliency_pieces:SaliencyPieces",
        "pwws": "residue.attacks.pwws:PWWS",
        "pwws_confident": "residue.attacks.pwws_confident:PWWSConfident",
        "greedy": "residue.attacks.greedy:Greedy",
        "neighbours": "residue.attacks.neighbours:Neighbours",
        "typos": "residue.attacks.characters:Typos",
        "spaced": "residue.attacks.characters:Spaced",
        "leet": "residue.attacks.characters:Leet",
        "full_width": "residue.attacks.characters:FullWidth",
        "look_alikes": "residue.attacks.characters:LookAlikes",
        "invisible": "residue.attacks.characters:Invisible",
        "disguises": "residue.attacks.characters:Disguises",
        "concatenation": "residue.attacks.concatenation:Concatenation",
        "universal_concatenation": "residue.attacks.universal_concatenation:UniversalConcatenation",
        "random_synonyms": "residue.attacks.random_synonyms:RandomSynonyms",
        "embedding_pgd": "residue.attacks.pgd:EmbeddingPGD",
        "embedding_pgd_sign": "residue.attacks.pgd:EmbeddingPGDSign",
        "pixel_pgd": "residue.attacks.pgd:PixelPGD",
        "pixel_pgd_sign": "residue.attacks.pgd:PixelPGDSign",
        "pixel_substitution": "residue.attacks.pixel_substitution:PixelSubstitution",
        "textfooler": "residue.attacks.textfooler:TextFooler",
        "textfooler_confident": "residue.attacks.textfooler:TextFoolerConfident",
        "bae": "residue.attacks.bae:BAE",
        "bae_insert": "residue.attacks.bae:BAEInsert",
        "textattack": "residue.attacks.textattack.recipes:Recipe",
        "textattack_log": "residue.attacks.textattack.log:TextAttackLog",
    },
)


def attack_spec(kind: str, settings: Mapping[str, Any]) -> dict[str, Any]:
    """The class that runs, and its settings. `unchanged` hands an attack over to TextAttack."""
    if kind not in ("textfooler", "bae", "bae_insert") or not settings["unchanged"]:
        return {"entry": ATTACKS.entry(kind), "settings": settings}
    own = {"max_queries": settings["max_queries"]}
    if kind == "textfooler":
        return attack_spec("textattack", {"recipe": kind, **own})
    own |= {"language_model": settings["language_model"], "inserts": kind == "bae_insert"}
    return {"entry": "residue.attacks.textattack.recipes:BAERecipe", "settings": own}
