"""The line under each table that says how this study differs from the paper's."""

from collections import defaultdict
from collections.abc import Container, Iterable

from residue.core.names import short_name
from residue.study.report import paper
from residue.study.report.results import Results, Searched


def describe_differences(
    results: Results, tasks: Iterable[str], shown: Container[Searched | None]
) -> list[str]:
    """It names only the searches `shown`, so it is the same whichever other attacks have run."""
    lines = [_task_line(results, task, _searches(results, task, shown)) for task in tasks]
    settings = results.config["detector_settings"]
    if "uncertainty" in settings:
        own = settings["uncertainty"]
        members = "dropout passes" if own["source"] == "dropout" else "separately trained victims"
        lines.append(f"Uncertainty is over {own['members']} {members}.")
    if "perplexity" in settings:
        lines.append(f"Perplexity is that of {short_name(settings['perplexity']['model'])}.")
    return lines


def _searches(results: Results, task: str, shown: Container[Searched | None]) -> str:
    names = defaultdict(list)
    for one, search in sorted(results.searches.items()):
        if one.task == task and one in shown:
            names[search].append(one.attack + f" against {one.detector}" * bool(one.detector))
    kinds = "; and ".join(f"{search} for {', '.join(own)}" for search, own in names.items())
    return kinds and f" The search was {kinds}."


def _task_line(results: Results, task: str, searches: str) -> str:
    settings = results.settings(task)
    parts = [part for part in results.provenance["parts"] if part["task"] == task]
    scored = parts[0]["score_on"]
    train, test = (
        int(results.get(task, f"{split}_size").value or 0) for split in ("train", scored)
    )

    def attacked(sample: dict) -> str:
        fitted = f"{sample['train']:,}" if sample["train"] and sample["train"] < train else "all"
        return f"{fitted} training and {min(sample['test'] or test, test):,} {scored}"

    inputs = "images" if results.is_images(task) else "texts"
    tokens = (settings["victim"] or {}).get("max_tokens", paper.MAX_TOKENS)
    cut = f" of at most {tokens} tokens" if tokens != paper.MAX_TOKENS else ""
    others = "; ".join(
        f"{name}: {attacked(own)}" for name, own in settings["attack_samples"].items()
    )
    others = others and f" ({others})"
    trained = (
        "already fine-tuned, reading" if results.is_fine_tuned(task) else f"trained on {train:,}"
    )
    line = (
        f"{results.title(task)}: {results.model_name(task)}, {trained} {inputs}{cut}, "
        f"with {len(parts)} seed{'s' * (len(parts) > 1)}. "
        f"{attacked(settings['sample']).capitalize()} {inputs} were attacked{others}.{searches}"
    )
    if task in paper.TOP5_ACCURACY:
        return f"{line} The paper: VGG-16 at full width."
    if not (theirs := paper.reported(task)):
        return f"{line} The paper has no such task."
    data = " of the private L-Bus" if task in paper.STAND_INS else ""
    return (
        f"{line} The paper: {theirs.model}, with all {theirs.sizes[0]:,} training and "
        f"{theirs.sizes[1]:,} test texts{data} attacked."
    )
