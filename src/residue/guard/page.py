"""What a scan found: in a sentence, and as a page with the suspect words marked."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from residue.core.atomic import write_text
from residue.guard.guard import Guard
from residue.guard.verdicts import UNREAD, Verdict
from residue.user_files.source import quote

TEMPLATE = Path(__file__).with_name("page.html")
# What a browser can still show. The CSV has everything.
MOST_ROWS, MOST_CHARACTERS = 2000, 5000
# Of texts like those of the fit, about 15% are unfamiliar, and a few more of their attacks.
MANY_UNFAMILIAR = 0.3


class Shown(NamedTuple):
    row: int
    verdict: Verdict
    pieces: list[tuple[str, bool]]  # The text in stretches, and whether each is a suspect word.


@dataclass
class Findings:
    column: str
    texts: int = 0
    flagged: int = 0
    truncated: int = 0
    unread: int = 0
    unfamiliar: int = 0
    shown: dict[bool, list[Shown]] = field(default_factory=lambda: {True: [], False: []})

    def add(self, text: str, verdict: Verdict) -> None:
        self.texts += 1
        self.flagged += verdict.flagged
        self.unfamiliar += verdict.unfamiliar
        self.unread += verdict.reason == UNREAD
        self.truncated += verdict.truncated and verdict.reason != UNREAD
        if len(kept := self.shown[verdict.flagged]) < MOST_ROWS:
            kept.append(Shown(self.texts, verdict, _pieces(text, verdict)))

    @property
    def are_unlike(self) -> bool:
        """Whether too many are unfamiliar, by two standard errors."""
        expected = MANY_UNFAMILIAR * self.texts
        return self.unfamiliar > expected + 2 * (expected * (1 - MANY_UNFAMILIAR)) ** 0.5

    def summary(self, guard: Guard) -> str:
        share = f" ({self.flagged / self.texts:.1%})" if self.texts else ""
        line = f"Flagged {self.flagged:,} of {self.texts:,} texts{share} in {quote(self.column)}. "
        rate = f"{100 * guard.false_alarms:g}%"
        if self.are_unlike:
            line += (
                f"These texts are unlike those that the guard was fitted on: {self.unfamiliar:,} "
                f"are longer or use other words. Its false-alarm rate of {rate} does not hold for "
                "them, so fit a guard on texts like these."
            )
        else:
            line += f"Expect about {rate} of clean texts to be flagged."
        cut = f" Truncated: {self.truncated:,}. The model read only a part of each."
        unread = f" Unread: {self.unread:,}. Each is flagged, and has no prediction."
        return line + cut * bool(self.truncated) + unread * bool(self.unread)

    def write_page(self, path: Path, source: Path, guard: Guard) -> None:
        import jinja2

        template = jinja2.Template(TEMPLATE.read_text(encoding="utf-8"), autoescape=True)
        page = template.render(findings=self, name=source.name, guard=guard)
        write_text(path, page.encode(errors="replace").decode() + "\n")


def _pieces(text: str, verdict: Verdict) -> list[tuple[str, bool]]:
    """Of a long text, the suspect words are shown with what stands on either side of each."""
    spans = sorted(verdict.suspect_spans)
    most = MOST_CHARACTERS // (len(spans) + 1) if len(text) > MOST_CHARACTERS else len(text)

    def plain(stretch: str) -> tuple[str, bool]:
        shortened = f"{stretch[: most // 2]} … {stretch[-most // 2 :]}"
        return shortened if len(stretch) > most else stretch, False

    pieces, done = [], 0
    for start, end in spans:
        pieces += [plain(text[done:start]), (text[start:end], True)]
        done = end
    return [*pieces, plain(text[done:])]
