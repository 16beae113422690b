"""What the parts, the report and publishing are made from. Each view names its own needs."""

from residue.core.names import short_name
from residue.study.config import selection
from residue.study.config.keys import Config
from residue.study.needs import data, embed, estimates, pca, stored
from residue.study.needs.job import Files, Job, Settings
from residue.study.needs.part import part_config

PART_FILES = ("estimates.parquet", "curves.parquet", "provenance.json")


def describe(config: Config) -> str:
    seeds = f"{len(config.seeds)} seed{'s' * (len(config.seeds) > 1)}"
    lines = [f"The study {config.study}, with {seeds}, scored on {config.score_on} data:"]
    for task in config.task_settings.values():
        model = short_name(task.victim.model) if task.victim else "VGG-16"
        lines.append(f"  {task.title}: {model}, against {', '.join(task.attacks)}")
    idle = selection.idle_detectors(config)
    lines.append(f"  Detectors: {', '.join(one for one in config.detectors if one not in idle)}")
    if idle:
        lines.append(f"  Kept for tasks that are not in this run: {', '.join(idle)}")
    return "\n".join(lines)


def results(run: Job) -> list[str]:
    return stored.untaken(run, estimates.everything(run))


def part(run: Job) -> Settings:
    return {"config": part_config(run), "taken": stored.taken(run)}


def victims_files(run: Job) -> Files:
    """A text victim is published. One for images is too large, and is trained again."""
    if not run.task.victim:
        return {}
    return {
        "victim": f"{run.run}/victim",
        "texts": f"{run.task_folder}/texts.parquet",
        "pretrained": data.pretrained(run),
        "clean": embed.clean_scored(run),
    }


def packs(job: Job) -> list[str]:
    return [f"{run.run}/packed" for run in job.runs]


def parts(job: Job) -> list[str]:
    folders = (f"<study>/parts/{run.name}/seed-{run.seed}" for run in job.runs)
    return [f"{folder}/{name}" for folder in folders for name in PART_FILES]


def previews(job: Job) -> list[str]:
    return [f"{run.run}/previews.json" for run in _of_first_seed(job) if run.task.vgg]


def examples(job: Job) -> list[str]:
    return _examples(_of_first_seed(job))


def free_examples(job: Job) -> list[str]:
    """Of all the datasets, only WordNet's terms let anyone show its texts."""
    return _examples([run for run in _of_first_seed(job) if run.task.dataset.source == "wordnet"])


def example_cell(job: Job) -> Settings:
    return {"cell": pca.main_cell(job)["cell"]}


def _examples(runs: list[Job]) -> list[str]:
    return [f"{run.run}/examples.json" for run in runs if run.main.kind.source != "perturbation"]


def _of_first_seed(job: Job) -> list[Job]:
    return [run for run in job.runs if run.seed == job.config.seeds[0]]
