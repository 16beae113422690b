"""The line under each table that says how this study differs from the paper's."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from residue.core.names import short_name
from residue.study.config.keys import is_adaptive, is_avoiding, is_matched, plain_name
from residue.study.report import paper
from residue.study.report.results import Results, Searched, Value

# The copies of AG News and DBpedia that the published studies read, by their training files' hash.
PARTIAL_COPIES = ("e11bec98d81a4c6e", "8e076aaa27f61b04")


def describe_differences(
    results: Results, tasks: Iterable[str], shown: Collection[Searched | None]
) -> list[str]:
    """It names only the attacks `shown`, so it is the same whichever others have run."""
    lines = [_task_line(results, task, shown) for task in tasks]
    settings = results.config["detector_settings"]
    if "uncertainty" in settings:
        own = settings["uncertainty"]
        members = "dropout passes" if own["source"] == "dropout" else "separately trained victims"
        lines.append(f"Uncertainty is over {own['members']} {members}.")
    if "perplexity" in settings:
        lines.append(f"Perplexity is that of {short_name(settings['perplexity']['model'])}.")
    return lines


def caveats(shown: Iterable[Value]) -> list[str]:
    return list(dict.fromkeys(one.caveat for one in shown if one.caveat))


def _searches(results: Results, task: str, shown: Collection[Searched | None]) -> str:
    names = defaultdict(list)
    for one, search in sorted(results.searches.items()):
        if one.task == task and one in shown:
            names[search].append(one.attack + f" against {one.detector}" * bool(one.detector))
    kinds = "; and ".join(f"{search} for {', '.join(own)}" for search, own in names.items())
    return kinds and f" The search was {kinds}."


def _samples(
    results: Results, task: str, shown: Collection[Searched | None], scored: str
) -> tuple[str, str]:
    """How many inputs were attacked as a rule, and then how many by each attack that differs."""
    settings, own = results.settings(task), results.settings(task)["attack_samples"]
    train, test = (
        int(results.get(task, f"{split}_size").value or 0) for split in ("train", scored)
    )

    def sample(name: str) -> dict:
        return own.get(name) or own.get(plain_name(name)) or settings["sample"]

    def attacked(name: str) -> str:
        count = min(sample(name)["test"] or test, test)
        if is_adaptive(name):
            return f"up to {min(count, settings['adaptive']['texts']):,} {scored}"
        if is_avoiding(name):
            return f"{count:,} {scored}"
        follows_main = is_matched(name) and name not in own
        size = sample(settings["main_attack"] if follows_main else name)["train"]
        return f"{f'{size:,}' if size and size < train else 'all'} training and {count:,} {scored}"

    names, usual = {one.attack for one in shown if one and one.task == task}, attacked("")
    differing = (name for name in settings["attacks"] if name in names and attacked(name) != usual)
    others = "; ".join(f"{name}: {attacked(name)}" for name in differing)
    return usual, others and f" ({others})"


def _task_line(results: Results, task: str, shown: Collection[Searched | None]) -> str:
    settings = results.settings(task)
    parts = [part for part in results.provenance["parts"] if part["task"] == task]
    train = int(results.get(task, "train_size").value or 0)
    usual, others = _samples(results, task, shown, parts[0]["score_on"])
    rank = (settings["victim"] or {}).get("rank")
    inputs = "texts" if results.is_text(task) else "images"
    tokens = (settings["victim"] or {}).get("max_tokens", paper.MAX_TOKENS)
    cut = f" of at most {tokens} tokens" if tokens != paper.MAX_TOKENS else ""
    trained = (
        "already fine-tuned, reading" if results.is_fine_tuned(task) else f"trained on {train:,}"
    )
    line = (
        f"{results.title(task)}: {results.model_name(task)}, {trained} {inputs}{cut}, "
        f"with {len(parts)} seed{'s' * (len(parts) > 1)}. "
        f"{usual.capitalize()} {inputs} were attacked{others}.{_searches(results, task, shown)}"
    )
    if rank:
        line += f" The victim's difference from the pretrained model is cut to rank {rank}."
    if any(part["data"]["sha256"]["train"].startswith(PARTIAL_COPIES) for part in parts):
        line += " The texts come from a partial copy, whose training texts are no uniform sample."
    if lacking := max(part["data"].get("lacking", 0) for part in parts):
        line += (
            f" This copy of the data lacks {lacking:,} of the texts of the study that it starts "
            "from, so its own rows and the stored ones may rest on different texts."
        )
    if relabelled := max(part["data"].get("relabelled", 0) for part in parts):
        line += f" It has other labels for {relabelled:,} texts, and the stored labels are used."
    if task in paper.TOP5_ACCURACY:
        return f"{line} The paper: VGG-16 at full width."
    if not (theirs := paper.reported(task)):
        return f"{line} The paper has no such task."
    data = " of the private L-Bus" if task in paper.STAND_INS else ""
    return (
        f"{line} The paper: {theirs.model}, with all {theirs.sizes[0]:,} training and "
        f"{theirs.sizes[1]:,} test texts{data} attacked."
    )
