"""What the rules ask about a table or a figure, given its name."""

from residue.study.claims.recorded import RecordedConfig
from residue.study.needs import estimates, stored
from residue.study.needs.job import Job, Settings
from residue.study.needs.report import part
from residue.study.report.figures import FIGURES
from residue.study.report.tables import TABLES

VIEWS = {**TABLES, **FIGURES}


def shown(job: Job) -> list[str]:
    """The results that a view shows, with the inputs of each task that they are of."""
    view, files = VIEWS[job.view], []
    tasks = view.tasks(RecordedConfig(job.config.model_dump(mode="json")))
    for run in job.runs:
        if run.name in tasks and (own := view.shows(run)):
            files += estimates.inputs(run) + stored.untaken(run, own)
    return list(dict.fromkeys(files))


def view_settings(job: Job) -> Settings:
    return {"parts": list(map(part, job.runs)), "caption": VIEWS[job.view].caption}


def view_files(name: str) -> list[str]:
    if name in TABLES:
        return [f"<study>/tables/{name}.{kind}" for kind in ("md", "csv", "tex")]
    return [f"<study>/figures/{name}.{kind}" for kind in ("pdf", "png") if name in FIGURES]


def default_files(job: Job) -> list[str]:
    """The report and every view, but `validity`, with its downloads, only if a task asks for it."""
    is_asked = any(task.measure_validity for task in job.config.task_settings.values())
    names = [name for name in VIEWS if is_asked or name != "validity"]
    return [*(file for name in names for file in view_files(name)), "<study>/report.html"]
