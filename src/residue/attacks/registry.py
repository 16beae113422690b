"""Every attack, by its public name."""

from residue.core.registry import Registry

ATTACKS = Registry(
    "attack",
    "residue.attacks.base:Attack",
    {
        "saliency": "residue.attacks.search.saliency:Saliency",
        "saliency_constrained": "residue.attacks.search.constrained:SaliencyConstrained",
        "pwws": "residue.attacks.search.pwws:PWWS",
        "pwws_confident": "residue.attacks.search.confident:PWWSConfident",
        "greedy": "residue.attacks.search.greedy:Greedy",
        "neighbours": "residue.attacks.search.neighbours:Neighbours",
        "typos": "residue.attacks.search.characters:Typos",
        "spaced": "residue.attacks.search.characters:Spaced",
        "leet": "residue.attacks.search.characters:Leet",
        "full_width": "residue.attacks.search.characters:FullWidth",
        "look_alikes": "residue.attacks.search.characters:LookAlikes",
        "invisible": "residue.attacks.search.characters:Invisible",
        "disguises": "residue.attacks.search.characters:Disguises",
        "concatenation": "residue.attacks.search.concatenation:Concatenation",
        "universal_concatenation": "residue.attacks.search.universal:UniversalConcatenation",
        "random_synonyms": "residue.attacks.search.random_synonyms:RandomSynonyms",
        "embedding_pgd": "residue.attacks.tensor.pgd:EmbeddingPGD",
        "embedding_pgd_sign": "residue.attacks.tensor.pgd:EmbeddingPGDSign",
        "pixel_pgd": "residue.attacks.tensor.pgd:PixelPGD",
        "pixel_pgd_sign": "residue.attacks.tensor.pgd:PixelPGDSign",
        "pixel_substitution": "residue.attacks.tensor.pixel_substitution:PixelSubstitution",
        "textfooler": "residue.attacks.textattack.recipes:TextFooler",
        "textfooler_confident": "residue.attacks.textattack.recipes:TextFoolerConfident",
        "bae": "residue.attacks.textattack.recipes:BAE",
        "bae_insert": "residue.attacks.textattack.recipes:BAEInsert",
        "textattack": "residue.attacks.textattack.recipes:NamedRecipe",
        "textattack_log": "residue.attacks.textattack.log:TextAttackLog",
    },
)
