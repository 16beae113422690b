# Attacks that TextAttack runs, in an environment of its own, and those read from its logs.

from residue.recipes.downloads import NEIGHBOURS_FILE, NLTK_FOLDER
from residue.recipes.environment import environment_name, pinned_lists

IMPORTED = TASK + "/imported/{attack}"
WORKER = "residue.recipes.worker"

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
        **{role: model_folder(*model) for role, model in attack.models.items()},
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


rule build_environment:
    output:
        environment=directory("resources/environments/{name}"),
    log:
        "resources/logs/environments/{name}.log",
    localrule: True
    conda:
        CORE_ENV
    params:
        code=code("build_environment"),
        lists=lambda wildcards: [file.name for file in ENVIRONMENTS[wildcards.name]],
    script:
        "../scripts/build_environment.py"


rule download_neighbours:
    output:
        neighbours=f"resources/{NEIGHBOURS_FILE}",
    log:
        "resources/logs/download_neighbours.log",
    localrule: True
    conda:
        CORE_ENV
    params:
        code=code("download_neighbours"),
    script:
        "../scripts/download_neighbours.py"


rule download_nltk_data:
    output:
        nltk_data=directory(f"resources/{NLTK_FOLDER}"),
    log:
        "resources/logs/download_nltk_data.log",
    localrule: True
    conda:
        CORE_ENV
    params:
        code=code("download_nltk_data"),
    script:
        "../scripts/download_nltk_data.py"


rule fill_recipe_cache:
    input:
        unpack(lambda wildcards: recipe_inputs(CACHES[wildcards.key]["attack"])),
    output:
        cache=directory("resources/textattack/{key}"),
    log:
        "resources/logs/textattack/{key}.log",
    localrule: True
    conda:
        CORE_ENV
    params:
        # Without the worker's code, whose every change would download gigabytes again.
        code=code("fill_recipe_cache"),
        attack=lambda wildcards: CACHES[wildcards.key]["spec"],
    script:
        "../scripts/fill_recipe_cache.py"


rule run_recipe:
    input:
        unpack(lambda wildcards: recipe_inputs(attack_of(wildcards))),
        cache=recipe_cache,
        inputs=rules.prepare_inputs.output.inputs,
        victim=rules.train_victim.output.victim,
    output:
        examples=SHARD + ".parquet",
        record=RUN + "/records/run_recipe/{attack}-{split}-{shard}.json",
    log:
        LOGS + "/run_recipe/{attack}-{split}-{shard}.log",
    wildcard_constraints:
        attack=attack_names("textattack"),
    conda:
        CORE_ENV
    threads: STUDY.threads
    params:
        code=lambda wildcards: code("run_recipe", WORKER, attack_params(wildcards)),
        attack=attack_params,
        size=sample_size,
        shards=shard_count,
        precision=STUDY.search_precision,
    script:
        "../scripts/run_recipe.py"


rule import_log:
    input:
        unpack(log_files),
        description=rules.prepare_inputs.output.description,
    output:
        inputs=IMPORTED + "/inputs.parquet",
        examples=IMPORTED + "/examples.parquet",
        record=TASK + "/records/import_log/{attack}.json",
    log:
        RESULTS + "/logs/{task}/import_log/{attack}.log",
    wildcard_constraints:
        attack=attack_names("log"),
    conda:
        CORE_ENV
    params:
        code=code("import_log"),
        encoding=lambda wildcards: attack_of(wildcards).encoding,
    script:
        "../scripts/import_log.py"


rule shard_log:
    input:
        inputs=rules.import_log.output.inputs,
        examples=rules.import_log.output.examples,
    output:
        examples=SHARD + ".parquet",
        record=RUN + "/records/shard_log/{attack}-{split}-{shard}.json",
    log:
        LOGS + "/shard_log/{attack}-{split}-{shard}.log",
    wildcard_constraints:
        attack=attack_names("log"),
    localrule: True
    conda:
        CORE_ENV
    params:
        code=code("shard_log"),
        size=sample_size,
        shards=shard_count,
    script:
        "../scripts/shard_log.py"
