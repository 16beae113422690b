"""The study's config: its keys and their types. `config.yaml` explains each."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import (
    AfterValidator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
)

from residue.attacks.base import Attack, SearchKind
from residue.attacks.registry import attack_spec
from residue.core.names import canonical_path
from residue.core.registry import resolve
from residue.core.settings import Settings
from residue.detectors.base import Detector
from residue.detectors.registry import DETECTORS
from residue.study.analysis.settings import WindowSettings
from residue.study.datasets.splits import SplitSettings
from residue.victims.training.settings import ImageSettings, TrainingSettings

AVOIDING = "_avoiding"
ADAPTIVE = "_adaptive"
MATCHED = "_matched"
MIXED = "_mixed"
# The attack whose swaps count as harmless when they leave the prediction alone.
HARMLESS = "random_synonyms"
# The attack and the FGWS of the authors' code. A task that lists the first has the table `ladder`.
PIECES, UNTUNED_FGWS = "saliency_pieces", "fgws_untuned"
# The value of `vgg.weights` that asks for torchvision's weights, and timm's copy of them.
IMAGENET, IMAGENET_MODEL = "imagenet", "timm/vgg16.tv_in1k"
# The detector that `_avoiding` attacks know of, and that transfer and the window sweep are about.
PAPERS_DETECTOR = "residue"
CONVERGED, WORD_COUNTS = "residue_converged", "bag_of_words"

Item = TypeVar("Item")


def _distinct(items: list[Any]) -> list[Any]:
    if len(set(items)) < len(items):
        raise ValueError("has a repeated entry")
    return items


Choices = Annotated[list[Item], Field(min_length=1), AfterValidator(_distinct)]
# Names become parts of paths.
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$")]
UserPath = Annotated[Path, AfterValidator(canonical_path)]
AttackName = Annotated[str, Field(pattern=r"^[A-Za-z0-9_]+$")]


class Dataset(Settings):
    name: Name
    source: Literal["hub", "wordnet", "digits", "nict_jle", "files"] = "hub"
    repository: str | None = None
    subset: str | None = None
    revision: str = "main"
    url: str | None = None
    train: UserPath | None = None
    test: UserPath | None = None
    test_share: float | None = Field(None, gt=0, lt=1)
    text_column: str | None = None
    image_column: str | None = None
    label_column: str | None = None
    encoding: str | None = None
    no_header: bool = False
    quotes: Literal["auto", "csv", "literal"] = "auto"
    labels_are: Literal["auto", "names", "numbers"] = "auto"
    classes: Choices[str] | None = None
    grades: tuple[float, float] | None = None


class VictimSettings(Settings):
    model: str = Field(min_length=1)
    max_tokens: int = Field(512, ge=8)
    spare_tokens: NonNegativeInt = 16
    fine_tuned: bool = False
    rank: PositiveInt | None = None


class Sample(Settings):
    train: PositiveInt | None = None
    test: PositiveInt | None = None
    clean_train: PositiveInt | None = None
    tuning: PositiveInt | None = None
    block: PositiveInt = 250
    shards: PositiveInt = 1


class MixSettings(Settings):
    attacks: Choices[AttackName] | None = None
    texts: PositiveInt = 2000


class Adaptive(Settings):
    detectors: Choices[str] | None = None
    weights: Choices[PositiveFloat] = Field([0.3, 1, 3])
    texts: PositiveInt = 300


class Validity(Settings):
    encoder: str = Field("sentence-transformers/all-MiniLM-L12-v2", min_length=1)
    language_model: str = Field("distilbert/distilgpt2", min_length=1)
    pairs: PositiveInt = 300


class Task(Settings):
    title: str | None = None
    dataset: Dataset
    splits: SplitSettings = SplitSettings()
    victim: VictimSettings | None = None
    vgg: ImageSettings | None = None
    training: TrainingSettings = TrainingSettings()
    sample: Sample = Sample()
    attacks: Choices[AttackName] = Field(["saliency"])
    attack_settings: dict[AttackName, dict[str, Any]] = Field({})
    attack_samples: dict[AttackName, Sample] = Field({})
    main_attack: str = "saliency"
    main_budget: PositiveFloat | None = 6
    costly_budgets: dict[AttackName, list[float]] = Field({})
    skip_costly: list[AttackName] = Field([])
    search_exactly: list[AttackName] = Field([])
    detectors: Choices[str] | None = None
    attack_detectors: dict[AttackName, Choices[str]] = Field({})
    mix: MixSettings = MixSettings()
    adaptive: Adaptive = Adaptive()
    matching_inputs: PositiveInt = 100
    time_detectors: bool = False
    measure_validity: bool = False
    transfer: bool = True

    def attack_spec(self, name: str) -> dict[str, Any]:
        """All that a job needs to build an attack."""
        settings = dict(self.attack_settings[plain_name(name)])
        if is_avoiding(name):
            settings["budgets"] = [self.headline_budget(plain_name(name))]
        if is_adaptive(name):
            most = self.headline_budget(plain_name(name))
            settings["budgets"] = [budget for budget in settings["budgets"] if budget <= most]
        return attack_spec(settings.pop("kind"), settings)

    def attack(self, name: str) -> Attack:
        spec = self.attack_spec(name)
        return resolve(spec["entry"])(**spec["settings"])

    def sample_of(self, name: str) -> Sample:
        """The task's sample, cut to the attack's own. Other forms start from the plain form's.

        A matched PGD is set against the main attack, so its probe learns from as many texts.
        """
        plain = plain_name(name)
        whole = self.sample if name == plain else self.sample_of(plain)
        if is_matched(name):
            whole = whole.model_copy(update={"train": self.sample_of(self.main_attack).train})
        own = self.attack_samples.get(name, Sample())
        only_for_mix = None if plain in self.attacks else self.mix.texts
        sizes = {
            "train": min(filter(None, [own.train, whole.train, only_for_mix]), default=None),
            "test": min(filter(None, [own.test, whole.test]), default=None),
        }
        return whole.model_copy(update={**own.model_dump(exclude_unset=True), **sizes})

    @property
    def is_text(self) -> bool:
        return self.victim is not None

    @property
    def plain_attacks(self) -> list[str]:
        return [name for name in self.attacks if name == plain_name(name)]

    @property
    def mixed_attacks(self) -> list[str]:
        """Those that the mix draws on. They run on training texts even if `attacks` lacks them."""
        if self.vgg:
            return []
        usual = [self.main_attack] if self.dataset.grades else ["saliency", "neighbours"]
        return list(dict.fromkeys([*(self.mix.attacks or usual), HARMLESS]))

    def headline_budget(self, name: str) -> float | None:
        """The budget at which the tables show an attack."""
        return self.main_budget if name == self.main_attack else self.attack(name).all_budgets[-1]


class JobSize(Settings):
    partition: str | None = None
    memory_gb: PositiveFloat = 16
    minutes: PositiveInt = 240
    constraint: str | None = None
    qos: str | None = None


class GpuJobSize(JobSize):
    # Snakemake's plugin would refuse any other character, but only when it submits the job.
    type: str | None = Field(None, pattern=r"^\w+$")


class Cluster(Settings):
    # An account's name is often a number.
    account: Annotated[str, Field(coerce_numbers_to_str=True)] | None = None
    cpu: JobSize = JobSize()
    gpu: GpuJobSize = GpuJobSize()


class Config(Settings):
    study: Name
    tasks: Choices[Name]
    seeds: Choices[Annotated[NonNegativeInt, Field(lt=2**32)]] = Field([0])
    score_on: Literal["test", "dev"] = "test"
    start_from: UserPath | None = None
    run_again: Literal["nothing", "detectors", "attacks"] = "nothing"
    data_dir: UserPath | None = None
    wordnet_dir: UserPath | None = None
    model_revisions: dict[str, str] = Field({})
    device: Literal["auto", "cpu", "cuda"] = "auto"
    search: SearchKind = "screened"
    search_precision: Literal["auto", "float32", "bfloat16", "int8"] = "auto"
    threads: PositiveInt = 8
    cluster: Cluster = Cluster()
    checkpoint_minutes: NonNegativeFloat = 5
    resamples: int = Field(1000, ge=100, le=10_000)
    refits: int = Field(10, ge=0, le=100)
    window: WindowSettings = WindowSettings()
    validity: Validity = Validity()
    detectors: Choices[AttackName]
    detector_settings: dict[str, dict[str, Any]] = Field({})
    task_settings: dict[Name, Task]

    def detector_spec(self, name: str) -> dict[str, Any]:
        """All that a job needs to build a detector."""
        name = name.removesuffix(MIXED)
        settings = dict(self.detector_settings[name])
        return {"entry": DETECTORS.entry(settings.pop("kind", name)), "settings": settings}

    def search_of(self, task: str, attack: str) -> SearchKind:
        """An attack's other forms search as it does, so that they can be compared with it."""
        is_exact = plain_name(attack) in self.task_settings[task].search_exactly
        return "exact" if is_exact else self.search

    def detector(self, name: str) -> Detector:
        spec = self.detector_spec(name)
        return resolve(spec["entry"])(**spec["settings"])


def featured_task(text_tasks: Sequence[str]) -> list[str]:
    """The text task of the paper's main text, or else the first by name. Perhaps none."""
    return ["twitter"] if "twitter" in text_tasks else sorted(text_tasks)[:1]


def is_avoiding(attack: str) -> bool:
    return attack.endswith(AVOIDING)


def is_adaptive(attack: str) -> bool:
    return attack.endswith(ADAPTIVE)


def is_matched(attack: str) -> bool:
    return attack.endswith(MATCHED)


def plain_name(attack: str) -> str:
    return re.sub(f"({AVOIDING}|{ADAPTIVE}|{MATCHED})$", "", attack)
