"""A task from a user's own training and test files."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from residue.user_files.files import Labelled, read_labelled
from residue.user_files.labels import LabelsAre, count_classes, match_classes, read_grades
from residue.user_files.source import FileOptions


def import_files(
    files: Mapping[str, Path],
    options: FileOptions,
    config_key: str,
    classes: Sequence[str] | None = None,
    grades: Sequence[float] | None = None,
    labels_are: LabelsAre = "auto",
) -> tuple[dict[str, pd.DataFrame], list[str] | None]:
    """Each split's `text` and `label`, and the classes: by default, those of the training file."""
    splits = {split: read_labelled(file, options, config_key) for split, file in files.items()}
    if not grades and not classes:
        train = splits["train"]
        classes = train.classes or list(count_classes(train.labels))
        labels_are = labels_are if train.classes else "names"

    def labels(data: Labelled) -> Sequence[float]:
        if grades:
            return _grades_within(data, *grades)
        return match_classes(data, classes or [], labels_are).numbers

    tables = {
        split: pd.DataFrame({"text": data.texts, "label": labels(data)})
        for split, data in splits.items()
    }
    return tables, list(classes) if classes else None


def _grades_within(data: Labelled, lowest: float, highest: float) -> list[float]:
    grades = read_grades(data)
    for grade, place in zip(grades, data.places, strict=True):
        if not lowest <= grade <= highest:
            scale = f"{data.source.option('grades')} is {lowest:g} to {highest:g}"
            raise data.source.fault(f"the grade is {grade:g}, but {scale}", place)
    return grades
