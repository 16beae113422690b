# What the rules of download.smk read.

from residue.core.hub import model_files

DATASETS = {}


def dataset_folder(dataset):
    """Where a dataset will be once it is downloaded."""
    keys = {
        "repository",
        "subset",
        "revision",
        "url",
        "text_column",
        "image_column",
        "label_column",
    }
    origin = dataset.model_dump(include=keys)
    key = download_key(dataset.name, origin)
    DATASETS[key] = origin
    return f"resources/{'nict_jle' if dataset.source == 'nict_jle' else 'datasets'}/{key}"


def own_model_files(wildcards):
    folder = MODELS[wildcards.key]["folder"]
    return [folder / name for name in model_files(sorted(file.name for file in folder.iterdir()))]
