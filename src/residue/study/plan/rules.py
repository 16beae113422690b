"""Every kind of job: its stage, where it runs, and the files that it makes."""

from residue.attacks.textattack.downloads import NEIGHBOURS_FILE, NLTK_FOLDER
from residue.study.plan.graph import RUN, TASK, Rule


def _splits(folder: str, *others: str) -> dict[str, str]:
    files = ["train.parquet", "test.parquet", *others]
    return {name.partition(".")[0]: f"{folder}/{name}" for name in files}


def _dump(stem: str) -> dict[str, str]:
    return {"examples": f"{stem}.parquet", "features": f"{stem}.safetensors"}


def _estimates(name: str) -> dict[str, str]:
    return {"estimates": f"{RUN}/estimates/{name}.parquet"}


def _fetched(name: str, outputs: dict[str, str], pinned: bool = False) -> Rule:
    """Local, since compute nodes are often offline."""
    return Rule(name, "Data", "local", outputs, follows_code=False, pinned=pinned)


# Under resources/, which all studies share. No other rule uses the network.
_NEIGHBOURS, _NLTK = f"resources/{NEIGHBOURS_FILE}", f"resources/{NLTK_FOLDER}/"
DOWNLOAD_MODEL = _fetched("download_model", {"model": "resources/models/{key}/"})
DOWNLOAD_DATASET = _fetched("download_dataset", _splits("resources/datasets/{key}", "source.json"))
DOWNLOAD_NEIGHBOURS = _fetched("download_neighbours", {"words": _NEIGHBOURS}, pinned=True)
DOWNLOAD_NLTK_DATA = _fetched("download_nltk_data", {"words": _NLTK}, pinned=True)
BUILD_ENVIRONMENT = _fetched(
    "build_environment", {"folder": "resources/environments/{name}/"}, pinned=True
)
FILL_RECIPE_CACHE = _fetched(
    "fill_recipe_cache", {"cache": "resources/textattack/{key}/"}, pinned=True
)
DOWNLOAD_NICT_JLE = Rule(
    "download_nict_jle", "Data", "local", _splits("resources/nict_jle/{key}", "source.json")
)
COPY_MODEL = _fetched("copy_model", {"model": "resources/own_models/{key}/"})
PREPARE_WORDNET = Rule("prepare_wordnet", "Data", "local", {"wordnet": "resources/wordnet/{key}/"})
MAKE_GLOSSES = Rule("make_glosses", "Data", "cpu", _splits("resources/wordnet/{key}-glosses"))
MAKE_DIGITS = Rule("make_digits", "Data", "cpu", _splits("resources/digits"))

# A task's inputs.
_INPUTS = {"inputs": f"{TASK}/inputs.parquet", "description": f"{TASK}/inputs.json"}
_IMPORTED = {name: f"{TASK}/imported/{{attack}}/{name}.parquet" for name in ("inputs", "examples")}
IMPORT_FILES = Rule("import_files", "Data", "cpu", _splits(f"{TASK}/files", "source.json"))
PREPARE_INPUTS = Rule("prepare_inputs", "Data", "cpu", _INPUTS)
PREPARE_IMAGES = Rule("prepare_images", "Data", "cpu", _INPUTS)
IMPORT_LOG = Rule("import_log", "Data", "cpu", _IMPORTED)

# Victims, and their peers in an ensemble.
_VICTIM, _PEER = {"victim": f"{RUN}/victim/"}, {"victim": RUN + "/peers/{member}/"}
TRAIN_VICTIM = Rule("train_victim", "Training", "model", _VICTIM)
TRAIN_PEER = Rule("train_peer", "Training", "model", _PEER, script="train_victim")
TRAIN_VGG = Rule("train_vgg", "Training", "model", _VICTIM)
TRAIN_VGG_PEER = Rule("train_vgg_peer", "Training", "model", _PEER, script="train_vgg")
ADOPT_VICTIM = Rule("adopt_victim", "Training", "cpu", _VICTIM)

# Attacks. One job covers every budget, and one that holds the victim also dumps what it made.
_LEARNED = {"learned": RUN + "/attacks/{attack}/learned.json"}
_SHARD = _dump(RUN + "/attacks/{attack}/{split}-{shard}")
LEARN_ATTACK = Rule("learn_attack", "Attacks", "model", _LEARNED)
LEARN_PERTURBATION = Rule("learn_perturbation", "Attacks", "model", _LEARNED)
MATCH_STRENGTH = Rule("match_strength", "Attacks", "model", _LEARNED)
ATTACK_SHARD = Rule("attack_shard", "Attacks", "model", _SHARD)
PERTURB_SHARD = Rule("perturb_shard", "Attacks", "model", _SHARD)
RUN_RECIPE = Rule("run_recipe", "Attacks", "model", {"examples": _SHARD["examples"]})
SHARD_LOG = Rule("shard_log", "Attacks", "local", {"examples": _SHARD["examples"]})
EVADE_DETECTOR = Rule(
    "evade_detector",
    "Attacks",
    "model",
    {"evasions": RUN + "/evasions/{attack}/{detector}.parquet"},
)

# Dumps. The origin of clean texts is `task`, or `log-<attack>` for those of a log of attacks.
_CLEAN = _dump(RUN + "/clean/{origin}/{split}-{shard}")
DUMP_CLEAN = Rule("dump_clean", "Embeddings", "model", _CLEAN)
DUMP_ATTACKED = Rule("dump_attacked", "Embeddings", "model", {"features": _SHARD["features"]})
DUMP_HEAD = Rule("dump_head", "Embeddings", "cpu", {"head": f"{RUN}/head.safetensors"})

# Detectors.
_OF_CLEAN = {"measures": RUN + "/measures/{detector}/clean/{origin}-{shard}.parquet"}
_OF_ATTACKS = {"measures": RUN + "/measures/{detector}/attacks/{attack}-{shard}.parquet"}
_DETECTION = RUN + "/detection/{attack}/{detector}"
_JUDGED = {name: f"{_DETECTION}/{name}.parquet" for name in ("scores", "estimates")}
MEASURE_CLEAN = Rule("measure_clean", "Detectors", "model", _OF_CLEAN, script="measure")
MEASURE_ATTACKED = Rule("measure_attacked", "Detectors", "model", _OF_ATTACKS, script="measure")
MEASURE_PERTURBED = Rule("measure_perturbed", "Detectors", "model", _OF_ATTACKS)
MAKE_MIX = Rule("make_mix", "Detectors", "cpu", _dump(f"{RUN}/mix/examples"))
FIT_ON_MIX = Rule("fit_on_mix", "Detectors", "model", {"fitted": RUN + "/mix/fitted/{detector}/"})
FIT_DETECTOR = Rule("fit_detector", "Detectors", "cpu", {"fits": f"{_DETECTION}/fits/", **_JUDGED})
FIT_DEFENCE = Rule("fit_defence", "Detectors", "cpu", {"fitted": f"{_DETECTION}/fitted/"})
TIME_DETECTOR = Rule(
    "time_detector",
    "Detectors",
    "model",
    {"record": RUN + "/records/time_detector/{detector}.json"},
)

# Estimates and curves, besides those of `fit_detector`.
_WINDOWS = {"curves": f"{RUN}/curves/windows.parquet", **_estimates("windows")}
EVALUATE_VICTIM = Rule("evaluate_victim", "Estimates", "cpu", _estimates("performance"))
EVALUATE_ATTACK = Rule("evaluate_attack", "Estimates", "cpu", _estimates("impact/{attack}"))
EVALUATE_EVASIONS = Rule(
    "evaluate_evasions", "Estimates", "local", _estimates("evasions/{attack}/{detector}")
)
EVALUATE_TRANSFER = Rule("evaluate_transfer", "Estimates", "cpu", _estimates("transfer"))
EVALUATE_SIZES = Rule("evaluate_sizes", "Estimates", "cpu", _estimates("sizes"))
EVALUATE_MATCHED = Rule("evaluate_matched", "Estimates", "cpu", _estimates("matched/{attack}"))
EVALUATE_VALIDITY = Rule("evaluate_validity", "Estimates", "model", _estimates("validity"))
COMPARE_SUBSPACES = Rule("compare_subspaces", "Estimates", "cpu", _estimates("subspaces"))
TRACE_LEARNING = Rule(
    "trace_learning", "Estimates", "cpu", {"curves": RUN + "/curves/learning/{detector}.parquet"}
)
FLAG_HARMLESS = Rule("flag_harmless", "Estimates", "cpu", _estimates("harmless/{detector}"))
SWEEP_WINDOWS = Rule("sweep_windows", "Estimates", "cpu", _WINDOWS)
TRACE_RESIDUE = Rule(
    "trace_residue", "Estimates", "cpu", {"curves": f"{RUN}/curves/residue.parquet"}
)

# Views, and what only the report and publishing need.
_PART = {
    name.partition(".")[0]: "{results}/parts/{task}/seed-{seed}/" + name
    for name in ("estimates.parquet", "curves.parquet", "provenance.json")
}
_SUMMARY = {
    name.partition(".")[0]: "{results}/" + name
    for name in ("metrics.csv", "curves.csv", "timings.csv", "provenance.json")
}
_TABLE = {kind: "{results}/tables/{name}." + kind for kind in ("md", "csv", "tex")}
_FIGURE = {kind: "{results}/figures/{name}." + kind for kind in ("pdf", "png")}
DRAW_TABLE = Rule("draw_table", "Report", "local", _TABLE)
DRAW_FIGURE = Rule("draw_figure", "Report", "local", _FIGURE)
PICK_EXAMPLES = Rule("pick_examples", "Report", "cpu", {"examples": f"{RUN}/examples.json"})
PREVIEW_IMAGES = Rule("preview_images", "Report", "cpu", {"previews": f"{RUN}/previews.json"})
GATHER_PART = Rule("gather_part", "Report", "local", _PART)
ASSEMBLE = Rule("assemble", "Report", "local", _SUMMARY)
REPORT = Rule("report", "Report", "local", {"page": "{results}/report.html"})
# These declare no output, so they always run, and Snakemake never deletes a published file.
PUBLISH = Rule("publish", "Report", "local", {})
REDRAW_PUBLISHED = Rule("redraw_published", "Report", "local", {}, script="publish")
