"""Datasets from the Hugging Face hub."""

from pathlib import Path

from residue.core.atomic import atomic
from residue.core.errors import ResidueError
from residue.core.hub import download, look_up
from residue.core.scratch import scratch_folder
from residue.core.storage import SOURCE, SOURCE_FILE

SPLITS = ["train", "test"]


def download_dataset(
    name: str, subset: str | None, revision: str, columns: dict[str, str], folder: Path
) -> None:
    """Write `{train,test}.parquet`, keeping `columns` and renaming each to its value there."""
    info = look_up(name, revision, "dataset")

    import datasets

    # A cache of its own: when a request fails, `datasets` takes any revision that it finds there.
    with atomic(folder) as temporary, scratch_folder(folder.parent) as cache:
        options = {"revision": info.sha, "split": SPLITS, "cache_dir": str(cache)}
        found = download(datasets.load_dataset, name, subset, **options)
        for split, rows in zip(SPLITS, found, strict=True):
            if missing := sorted(set(columns) - set(rows.column_names)):
                raise ResidueError(f"{name} has no column {missing[0]!r}, only {rows.column_names}")
            renamed = {old: new for old, new in columns.items() if old != new}
            rows = rows.select_columns(list(columns)).rename_columns(renamed)
            rows.to_parquet(temporary / f"{split}.parquet")
        SOURCE.write(temporary / SOURCE_FILE, {"name": name, "revision": info.sha})
