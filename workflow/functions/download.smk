# What the rules of download.smk read.

DATASETS = {}


def dataset_folder(dataset):
    """Where a dataset will be once it is downloaded."""
    keys = {"repository", "subset", "revision", "url", "text_column", "image_column", "label_column"}
    origin = dataset.model_dump(include=keys)
    key = download_key(dataset.name, origin)
    DATASETS[key] = origin
    return f"resources/{'nict_jle' if dataset.source == 'nict_jle' else 'datasets'}/{key}"
