# What the rules of train.smk read.

PEER = RUN / "peers/{member}"
DIGITS = Path("resources/digits")
VGG_WEIGHTS = "resources/vgg16/imagenet.pth"


def pretrained_model(wildcards):
    return model_folder(task_of(wildcards).victim.model)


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
    return spelled_once(weights) if weights else []
