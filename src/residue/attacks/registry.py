"""Every attack, by its public name."""

from residue.core.registry import Registry

ATTACKS = Registry(
    "attack",
    "residue.attacks.base:Attack",
    {
        "saliency": "residue.attacks.saliency:Saliency",
        "saliency_constrained": "residue.attacks.saliency_constrained:SaliencyConstrained",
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
        "textfooler": "residue.attacks.textattack.recipes:TextFooler",
        "textfooler_confident": "residue.attacks.textattack.recipes:TextFoolerConfident",
        "bae": "residue.attacks.textattack.recipes:BAE",
        "bae_insert": "residue.attacks.textattack.recipes:BAEInsert",
        "textattack": "residue.attacks.textattack.recipes:NamedRecipe",
        "textattack_log": "residue.attacks.textattack.log:TextAttackLog",
    },
)
