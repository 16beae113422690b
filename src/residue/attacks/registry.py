"""Every attack, by its public name."""

from residue.registry import Registry

ATTACKS = Registry(
    "attack",
    "residue.attacks.base:Attack",
    {
        "saliency": "residue.attacks.saliency:Saliency",
        "pwws": "residue.attacks.pwws:PWWS",
        "neighbours": "residue.attacks.neighbours:Neighbours",
        "concatenation": "residue.attacks.concatenation:Concatenation",
        "universal_concatenation": "residue.attacks.universal_concatenation:UniversalConcatenation",
        "random_synonyms": "residue.attacks.random_synonyms:RandomSynonyms",
        "embedding_pgd": "residue.attacks.pgd:EmbeddingPGD",
        "embedding_pgd_sign": "residue.attacks.pgd:EmbeddingPGDSign",
        "pixel_pgd": "residue.attacks.pgd:PixelPGD",
        "pixel_pgd_sign": "residue.attacks.pgd:PixelPGDSign",
        "pixel_substitution": "residue.attacks.pixel_substitution:PixelSubstitution",
        "textfooler": "residue.attacks.textattack:TextFooler",
        "bae": "residue.attacks.textattack:BAE",
        "bae_insert": "residue.attacks.textattack:BAEInsert",
        "textattack": "residue.attacks.textattack:NamedRecipe",
        "textattack_log": "residue.attacks.textattack_log:TextAttackLog",
    },
)
