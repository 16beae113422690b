"""TextAttack's recipes, by their config keys.

Only `build` touches TextAttack, in its own environment. `search` gives the same on our engine.
"""

from typing import TYPE_CHECKING, Any, ClassVar, Literal

from pydantic import Field, PositiveInt, field_validator

from residue.attacks.base import Attack
from residue.attacks.textattack.files import Files, read_neighbours
from residue.core.names import short_name

if TYPE_CHECKING:
    from residue.attacks.search.constrained_swap import RecipeSearch
    from residue.attacks.search.constraints import Constraints
    from residue.attacks.textattack.wrapper import VictimWrapper
    from residue.victims.text.victim import TextVictim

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
    source = "textattack"
    needs_classes = True

    max_queries: int | None = Field(None, ge=2)

    @property
    def needs_textattack(self) -> bool:
        return True

    @property
    def needs_cache(self) -> bool:
        """Whether TextAttack may want downloads of its own, which a local job then makes."""
        raise NotImplementedError

    @property
    def needs_tensorflow(self) -> bool:
        return self.needs_cache

    @property
    def needs_neighbours(self) -> bool:
        return False

    @property
    def departures(self) -> list[str]:
        return [f"at most {self.max_queries} queries"] if self.max_queries else []

    @property
    def variant(self) -> str:
        return ", ".join(self.departures)

    def build(self, victim: "VictimWrapper", files: Files) -> Any:
        """The `textattack.Attack`."""
        raise NotImplementedError

    def search(self, victim: "TextVictim", files: Files) -> "RecipeSearch":
        """The attack on our engine, for one that does not need TextAttack."""
        raise NotImplementedError


class NamedRecipe(Recipe):
    """A recipe as TextAttack ships it, by the name that its command line takes."""

    recipe: str

    @field_validator("recipe")
    @classmethod
    def _usable(cls, recipe: str) -> str:
        if recipe in UNUSABLE_RECIPES:
            raise ValueError(f"should not be one that {UNUSABLE_RECIPES[recipe]}")
        if recipe not in (known := sorted(TENSORFLOW_RECIPES + OTHER_RECIPES)):
            raise ValueError(f"should be one of {', '.join(known)}")
        return recipe

    @property
    def needs_cache(self) -> bool:
        return True

    @property
    def needs_tensorflow(self) -> bool:
        return self.recipe in TENSORFLOW_RECIPES

    def build(self, victim: "VictimWrapper", files: Files) -> Any:
        from residue.attacks.textattack.builders import build_named

        return build_named(self.recipe, victim)


class _WithEncoder(Recipe):
    """A recipe whose Universal Sentence Encoder gives way to a PyTorch one, unless `unchanged`."""

    # Whether part of speech and similarity are checked against the original, or the last step.
    tags_original: ClassVar[bool] = True
    compares_original: ClassVar[bool] = False

    unchanged: bool = False
    engine: Literal["residue", "textattack"] = "residue"
    encoder: str = Field("sentence-transformers/all-MiniLM-L6-v2", min_length=1)
    similarity: float = Field(ge=-1, le=1)

    @property
    def needs_textattack(self) -> bool:
        return self.unchanged or self.engine == "textattack"

    @property
    def needs_cache(self) -> bool:
        return self.unchanged

    @property
    def models(self) -> dict[str, str]:
        return {} if self.unchanged else {"encoder": self.encoder}

    @property
    def departures(self) -> list[str]:
        own = f"{short_name(self.encoder)} at cosine {self.similarity:g} in place of USE"
        return [own] * (not self.unchanged) + super().departures

    def _constraints(self, victim: "TextVictim", files: Files) -> "Constraints":
        from residue.attacks.search.constraints import Constraints
        from residue.text.grammar import Grammar
        from residue.victims.text.companions import SentenceEncoder

        checkers = Grammar(files.nltk_data), SentenceEncoder(files.need("encoder"), victim)
        return Constraints(*checkers, self.similarity, self.tags_original, self.compares_original)


class TextFooler(_WithEncoder):
    # The recipe allows an angle of 0.5 radians.
    similarity: float = Field(0.878, ge=-1, le=1)

    @property
    def needs_neighbours(self) -> bool:
        return not self.unchanged

    @property
    def departures(self) -> list[str]:
        own = ["8 neighbours in place of 50", "NLTK's stop words"]
        return own * (not self.unchanged) + super().departures

    def build(self, victim: "VictimWrapper", files: Files) -> Any:
        from residue.attacks.textattack.builders import (
            build_named,
            build_textfooler,
            replace_encoder,
        )

        if self.unchanged:
            return build_named("textfooler", victim)
        attack = build_textfooler(victim, files.need("neighbours"))
        return replace_encoder(attack, victim, files.need("encoder"), self.similarity)

    def search(self, victim: "TextVictim", files: Files) -> "RecipeSearch":
        from residue.attacks.textfooler import TextFoolerSearch

        return TextFoolerSearch(
            constraints=self._constraints(victim, files),
            max_queries=self.max_queries,
            neighbours=read_neighbours(files.need("neighbours")),
        )


class TextFoolerConfident(TextFooler):
    """It goes on until the victim is sure of a wrong class (Yin et al. 2022)."""

    unchanged: Literal[False] = False
    engine: Literal["residue"] = "residue"
    confidence: float = Field(0.9, gt=0, lt=1)

    def search(self, victim: "TextVictim", files: Files) -> "RecipeSearch":
        return super().search(victim, files).model_copy(update={"confidence": self.confidence})


class BAE(_WithEncoder):
    """Garg and Ramakrishnan's BAE-R, which only replaces."""

    compares_original = True
    inserts: ClassVar[bool] = False

    similarity: float = Field(0.936, ge=-1, le=1)
    language_model: str = Field("google-bert/bert-base-uncased", min_length=1)
    window: PositiveInt | None = 40

    @property
    def models(self) -> dict[str, str]:
        return {"language_model": self.language_model, **super().models}

    @property
    def departures(self) -> list[str]:
        own = []
        if (model := short_name(self.language_model)) != "bert-base-uncased":
            own.append(f"{model} in place of BERT")
        if self.window and not self.unchanged:
            own.append(f"a window of {self.window} words")
        return own + super().departures

    def build(self, victim: "VictimWrapper", files: Files) -> Any:
        from residue.attacks.textattack.builders import build_bae, replace_encoder

        if self.unchanged:
            return build_bae(victim, files.need("language_model"), None)
        attack = build_bae(victim, files.need("language_model"), self.window)
        return replace_encoder(attack, victim, files.need("encoder"), self.similarity)

    def search(self, victim: "TextVictim", files: Files) -> "RecipeSearch":
        from residue.attacks.bae import PROPOSALS, BAESearch
        from residue.victims.text.companions import MaskedModel

        return BAESearch(
            constraints=self._constraints(victim, files),
            max_queries=self.max_queries,
            language_model=MaskedModel(files.need("language_model"), victim, PROPOSALS),
            window=self.window,
            inserts=self.inserts,
        )


class BAEInsert(BAE):
    """BAE-R/I: at each word, replace it or insert a word on either side, whichever does most."""

    tags_original = compares_original = False
    inserts = True

    def build(self, victim: "VictimWrapper", files: Files) -> Any:
        from residue.attacks.textattack.builders import add_insertions

        return add_insertions(super().build(victim, files))
