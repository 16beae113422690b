"""The page that a fit writes for the model's owner to hand on."""

from pathlib import Path

from residue.core.atomic import write_text
from residue.core.errors import ResidueError
from residue.guard.assessment import Assessment, Case
from residue.guard.folder import check_outside
from residue.stats.shares import share
from residue.text.marking import mark_edits

TEMPLATE = Path(__file__).with_name("report.html")
MARK = b'<meta name="generator" content="residue fit">'
CAUGHT_SHOWN, MISSED_SHOWN = 2, 1


def check_report(path: Path, guard: Path, is_asked: bool) -> None:
    """A page that the user did not name may replace only an earlier report."""
    check_outside(path, guard)
    if not is_asked and path.exists() and MARK not in path.read_bytes():
        raise ResidueError(f"{path} would be replaced by the report: name another file with --html")


def write_report(path: Path, assessment: Assessment, model: str) -> None:
    import jinja2

    check_outside(path)
    template = jinja2.Template(TEMPLATE.read_text(encoding="utf-8"), autoescape=True)
    page = template.render(
        assessment=assessment,
        model=Path(model).name if Path(model).is_absolute() else model or "your model",
        examples={name: _shown(trial.cases) for name, trial in assessment.trials.items()},
        mark_edits=mark_edits,
        share=share,
    )
    write_text(path, page.encode(errors="replace").decode() + "\n")


def _shown(cases: list[Case]) -> list[Case]:
    """The first in the texts' random order, so that they are typical."""
    caught, missed = ([one for one in cases if one.flagged == own] for own in (True, False))
    return caught[:CAUGHT_SHOWN] + missed[:MISSED_SHOWN]
