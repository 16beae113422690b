"""The config as the results of one task and seed record it."""

from residue.core.registry import is_own
from residue.study.config import selection
from residue.study.lineage.fingerprint import fingerprint
from residue.study.needs.job import Job, Settings


def part_config(run: Job) -> Settings:
    """The resolved config, cut down to one task and seed, and to the samples that it attacks."""
    task, config = run.task, run.config
    attacked = selection.attacks_run(config, run.name)
    samples = {name: task.sample_of(name) for name in task.attack_samples if name in attacked}
    own = {run.name: task.model_copy(update={"attack_samples": samples})}
    cut = config.model_copy(update={"tasks": [run.name], "seeds": [run.seed], "task_settings": own})
    # These change no result, and an account's name is not for publishing.
    dumped = cut.model_dump(mode="json", exclude={"cluster", "checkpoint_minutes"})
    return dumped | {"own_code": _own_code(run)}


def _own_code(run: Job) -> dict[str, str]:
    """The hash of each class of the user's own, under a key that says whose it is."""
    config, at = run.config, f"task_settings.{run.name}.attack_settings"
    specs = {
        f"detector_settings.{one}": config.detector_spec(one) for one in config.detector_settings
    }
    specs |= {f"{at}.{one}": run.task.attack_spec(one) for one in run.task.attack_settings}
    entries = {key: spec["entry"] for key, spec in specs.items() if is_own(spec["entry"])}
    return {f"{key}.file": fingerprint(one.rpartition(":")[0]) for key, one in entries.items()}
