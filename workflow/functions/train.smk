# What the rules of train.smk read.

PEER = RUN / "peers/{member}"
DIGITS = Path("resources/digits")
VGG_WEIGHTS = "resources/vgg16/imagenet.pth"


def pretrained_model(wildcards):
    return model_folder(task_of(wildcards).victim.model)


def text_task_names(fine_tuned):
    """A wildcard constraint for the tasks whose model is trained already, or for the others."""
    victims = {name: task.victim for name, task in STUDY.task_settings.items() if task.victim}
    names = [name for name, victim in victims.items() if victim.fine_tuned == fine_tuned]
    return "|".join(names) or "(?!)"


def model_with_classes(wildcards):
    """The labels in a user's files mean a fine-tuned model's classes, unless the task names them."""
    task = task_of(wildcards)
    named = task.dataset.classes or task.dataset.grades
    return pretrained_model(wildcards) if task.victim.fine_tuned and not named else []


def dataset_files(wildcards):
    dataset = task_of(wildcards).dataset
    if dataset.source == "wordnet":
        folder = f"{WORDNET}-glosses"
    elif dataset.source == "digits":
        folder = DIGITS
    elif dataset.source == "files":
        folder = TASK / "files"
    elif STUDY.data_dir:
        folder = STUDY.data_dir / dataset.name
    else:
        folder = dataset_folder(dataset)
    return {split: f"{folder}/{split}.parquet" for split in ("train", "test")}


def vgg_weights(wildcards):
    weights = task_of(wildcards).vgg.weights
    if weights == IMAGENET:
        return VGG_WEIGHTS
    return canonical_path(weights) if weights else []
