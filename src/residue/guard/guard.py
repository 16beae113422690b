"""A fitted guard: its folder, and its verdicts on texts."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from safetensors import SafetensorError

from residue.core.atomic import atomic
from residue.core.errors import ResidueError, first_line
from residue.core.settings import Settings
from residue.core.storage import read_json, write_json
from residue.detectors.deep_residue import DeepResidue, Reading
from residue.guard.identity import is_same
from residue.tables.source import MAX_CHARACTERS
from residue.text.words import Word

if TYPE_CHECKING:
    from residue.victims.text import TextVictim

CARD, DETECTOR = "guard.json", "detector"
FILES = {CARD, f"{DETECTOR}/settings.json", f"{DETECTOR}/state.safetensors"}
DECIMALS = 4


class Card(Settings):
    """The content of `guard.json`."""

    model: str  # A hub name, or an absolute path.
    model_digest: str
    model_logits: list[float]
    classes: list[str]  # As the labels that it was fitted from spell them.
    threshold: float
    false_alarms: float
    measured: dict[str, Any]  # What `residue fit` printed. Only people read it.


@dataclass(frozen=True)
class Verdict:
    prediction: str
    score: float  # Higher means attacked.
    flagged: bool
    suspect_words: list[str]  # The likeliest edits first. Empty unless flagged.
    truncated: bool  # Whether the text goes on past what the model, and so the guard, reads.
    suspect_spans: list[tuple[int, int]]  # Where each suspect word starts and ends.


class Guard:
    def __init__(self, card: Card, detector: DeepResidue, victim: "TextVictim") -> None:
        self._card, self._detector, self._victim = card, detector, victim

    @classmethod
    def load(
        cls, path: str | Path, model: str | Path | None = None, device: str = "auto"
    ) -> "Guard":
        """`model` says where the guard's own model is now, if it has moved."""
        card, detector = _read(Path(path).expanduser())

        from residue.victims.own_model import locate_model
        from residue.victims.text import TextVictim

        name = str(model or card.model)
        if not model and Path(name).is_absolute() and not Path(name).exists():
            raise ResidueError(f"the model of {path} is no longer at {name}: name it with --model")
        victim = TextVictim.load(locate_model(name), device, "float32")
        if not is_same(victim, card.model_digest, card.model_logits):
            raise ResidueError(
                f"the guard {path} was fitted for another model: the weights or settings of "
                f"{name} are not those that {card.model} had then. Name that model with --model, "
                "or fit a new guard"
            )
        return cls(card, detector, victim)

    @property
    def threshold(self) -> float:
        """Higher scores are flagged."""
        return self._card.threshold

    @property
    def false_alarms(self) -> float:
        """The rate that the threshold was set for."""
        return self._card.false_alarms

    def scan(self, texts: Iterable[str]) -> list[Verdict]:
        """One verdict a text, in order, from one pass through the model."""
        if isinstance(texts, str):
            raise ResidueError("scan takes a list of texts: for one text, call scan([text])")
        if hasattr(texts, "columns") or isinstance(texts, Mapping):
            raise ResidueError("scan takes a list of texts: give it one column, as table['text']")
        texts = [_checked(text, place) for place, text in enumerate(texts)]
        verdicts = []
        for text, found in zip(texts, self._detector.read(self._victim, texts), strict=True):
            score = round(found.score, DECIMALS)
            flagged = score > self.threshold
            words: list[Word] = found.suspects(text) if flagged else []
            verdicts.append(
                Verdict(
                    prediction=self._card.classes[found.prediction],
                    score=score,
                    flagged=flagged,
                    suspect_words=[word.text for word in words],
                    truncated=self._is_cut(text, found),
                    suspect_spans=[(word.start, word.end) for word in words],
                )
            )
        return verdicts

    def _is_cut(self, text: str, found: Reading) -> bool:
        if len(found.spans) < self._victim.max_tokens:
            return False
        tokens = self._victim.tokenizer(text, truncation=True, max_length=len(found.spans) + 1)
        return len(tokens.input_ids) > len(found.spans)


def check_replaceable(folder: Path) -> None:
    """Saving a guard replaces its whole folder."""
    if folder.resolve() == Path.cwd():
        raise ResidueError(f"--out {folder} is the working folder: name a new one, such as guard")
    files = (one for one in folder.rglob("*") if not one.is_dir() and one.name != ".DS_Store")
    if folder.is_file() or any(one.relative_to(folder).as_posix() not in FILES for one in files):
        raise ResidueError(f"--out {folder} holds something besides a guard: name a new folder")


def save_guard(folder: Path, card: Card, detector: DeepResidue) -> None:
    check_replaceable(folder)
    with atomic(folder) as temporary:
        write_json(temporary / CARD, card.model_dump())
        detector.save(temporary / DETECTOR)


def _read(folder: Path) -> tuple[Card, DeepResidue]:
    if not (folder / CARD).is_file():
        raise ResidueError(f"{folder} is not a guard: it has no {CARD}. `residue fit` makes one")
    try:
        return Card(**read_json(folder / CARD)), DeepResidue.load(folder / DETECTOR)
    except (FileNotFoundError, TypeError, ValueError, AttributeError, SafetensorError) as error:
        raise ResidueError(f"the guard {folder} is damaged ({first_line(error)})") from None


def _checked(text: object, place: int) -> str:
    if not isinstance(text, str):
        raise ResidueError(f"texts[{place}] is a {type(text).__name__}, not a string")
    if len(text) > MAX_CHARACTERS:
        raise ResidueError(f"texts[{place}] is over the limit of {MAX_CHARACTERS:,} characters")
    try:
        text.encode()
    except UnicodeError:
        raise ResidueError(f"texts[{place}] holds half of a character (a surrogate)") from None
    return text
