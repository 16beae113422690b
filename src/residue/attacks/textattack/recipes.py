"""TextAttack's recipes, by their config keys. Only `build` touches TextAttack."""

from typing import TYPE_CHECKING, Any

from pydantic import Field, field_validator

from residue.attacks.base import Attack
from residue.attacks.textattack.files import Files
from residue.core.names import short_name

if TYPE_CHECKING:
    from residue.attacks.textattack.wrapper import VictimWrapper

TENSORFLOW_RECIPES = ("alzantot", "bae", "bert-attack", "clare", "textbugger", "textfooler")
OTHER_RECIPES = (
    *("a2t", "checklist", "deepwordbug", "faster-alzantot", "iga", "input-reduction"),
    *("kuleshov", "leap", "pruthi", "pso", "pwws"),
)
UNUSABLE_RECIPES = {
    "bad-characters": "has no untargeted form",
    "hotflip": "attacks only TextAttack's own LSTM",
    "morpheus": "attacks translation, not a classifier",
    "seq2sick": "attacks text generation, not a classifier",
}


class Recipe(Attack):
    """One as TextAttack ships it, by the name that its command line takes."""

    source = "textattack"
    needs_classes = True

    recipe: str
    max_queries: int | None = Field(None, ge=2)

    @field_validator("recipe")
    @classmethod
    def _usable(cls, recipe: str) -> str:
        if recipe in UNUSABLE_RECIPES:
            raise ValueError(f"should not be one that {UNUSABLE_RECIPES[recipe]}")
        if recipe not in (known := sorted(TENSORFLOW_RECIPES + OTHER_RECIPES)):
            raise ValueError(f"should be one of {', '.join(known)}")
        return recipe

    @property
    def needs_tensorflow(self) -> bool:
        return self.recipe in TENSORFLOW_RECIPES

    @property
    def variant(self) -> str:
        return f"at most {self.max_queries} queries" if self.max_queries else ""

    def build(self, victim: "VictimWrapper", files: Files) -> Any:
        """The `textattack.Attack`."""
        from residue.attacks.textattack.builders import build_named

        return build_named(self.recipe, victim)


class BAERecipe(Recipe):
    """With a choice of language model, and with insertions if asked, which TextAttack lacks."""

    recipe: str = "bae"
    language_model: str
    inserts: bool = False

    @property
    def models(self) -> dict[str, str]:
        return {"language_model": self.language_model}

    @property
    def variant(self) -> str:
        model = short_name(self.language_model)
        own = f"{model} in place of BERT" * (model != "bert-base-uncased")
        return ", ".join(filter(None, [own, super().variant]))

    def build(self, victim: "VictimWrapper", files: Files) -> Any:
        from residue.attacks.textattack.builders import build_bae

        assert files.language_model
        return build_bae(victim, files.language_model, self.inserts)
