# What the rules of textattack.smk read.

from residue.attacks.textattack.downloads import NEIGHBOURS_FILE, NLTK_FOLDER
from residue.attacks.textattack.environment import environment_name, pinned_lists
from residue.attacks.textattack.launch import WORKER

IMPORTED = f"{TASK}/imported/{{attack}}"

PINNED_LISTS = [pinned_lists(ROOT / "envs", tensorflow) for tensorflow in (False, True)]
ENVIRONMENTS = {environment_name(lists): lists for lists in PINNED_LISTS}
# Filled as rules ask for caches, and read by the rule that fills them.
CACHES = {}


def word_list(place):
    """From `data_dir` if it is there, and otherwise downloaded."""
    if STUDY.data_dir and (STUDY.data_dir / place).exists():
        return str(STUDY.data_dir / place)
    return ancient(f"resources/{place}")


def recipe_inputs(attack):
    """What building a recipe takes. Paths name their pins, so a mere rebuild re-runs nothing."""
    lists = pinned_lists(ROOT / "envs", attack.needs_tensorflow)
    inputs = {
        "environment": ancient(f"resources/environments/{environment_name(lists)}"),
        "wordnet": WORDNET,
        "nltk_data": word_list(NLTK_FOLDER),
        **{role: model_folder(model) for role, model in attack.models.items()},
    }
    if attack.needs_neighbours:
        inputs["neighbours"] = word_list(NEIGHBOURS_FILE)
    return inputs


def recipe_cache(wildcards):
    attack, spec = attack_of(wildcards), attack_params(wildcards)
    if not attack.needs_cache:
        return []
    key = download_key(wildcards.attack, spec, list(ENVIRONMENTS))
    CACHES[key] = {"attack": attack, "spec": spec}
    return ancient(f"resources/textattack/{key}")


def log_files(wildcards):
    attack = attack_of(wildcards)
    return {"path": attack.path, "train_path": attack.train_path or []}
