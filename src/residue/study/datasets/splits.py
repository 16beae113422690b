"""A task's inputs: each with a stable id, in `train`, `dev` or `test`, in a fixed random order."""

import hashlib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
from pydantic import NonNegativeInt, PositiveInt

from residue.core.atomic import atomic
from residue.core.errors import ResidueError
from residue.core.keyed import keyed_integer
from residue.core.settings import Settings
from residue.core.storage import JsonFormat, TableFormat, read_source

SCHEMA = pa.schema(
    [
        ("id", pa.string()),
        ("split", pa.string()),
        ("text", pa.string()),
        # A class number, or for regression a grade.
        ("label", pa.float64()),
    ]
)
INPUTS = TableFormat("a task's inputs", 1, SCHEMA)
IMAGE_INPUTS = replace(INPUTS, schema=SCHEMA.append(pa.field("image", pa.binary())))
DESCRIPTION = JsonFormat("a task's description", 1)

# Every regression is put on the scale of the paper's: from 0 to this.
TOP_GRADE = 6


class SplitSettings(Settings):
    train_size: PositiveInt | None = None
    test_size: PositiveInt | None = None
    test_start: NonNegativeInt = 0
    dev_limit: NonNegativeInt = 1000

    def most(self, split: str) -> int | None:
        """The most inputs that a split can have, if these keys limit it."""
        dev = min(self.train_size // 10, self.dev_limit) if self.train_size else self.dev_limit
        train = self.train_size and self.train_size - dev
        return {"train": train, "dev": dev, "test": self.test_size}[split]


def write_dataset(folder: Path, splits: Mapping[str, pd.DataFrame]) -> None:
    """As a folder of `data_dir` holds one: plain Parquet files of `text` and `label`."""
    for split, rows in splits.items():
        with atomic(folder / f"{split}.parquet") as temporary:
            rows.to_parquet(temporary, index=False)


def read_dataset(path: Path, grades: tuple[float, float] | None = None) -> pd.DataFrame:
    """Read one split: `text`, and `label` as a class number or, given their range, as a grade."""
    rows = read_columns(path, {"text": "text", "label": "label"})
    if not pd.api.types.is_string_dtype(rows.text):
        raise ResidueError(f"{path}: the column 'text' holds {rows.text.dtype}, not text")
    labels = _rescale(path, rows.label, *grades) if grades else class_numbers(path, rows)
    return rows.assign(label=labels)


def read_columns(path: Path, columns: dict[str, str]) -> pd.DataFrame:
    """Each of `columns`, with no gaps, under its value there. It may have that name already."""
    try:
        rows = pd.read_parquet(path)
    except pa.ArrowException as error:
        raise ResidueError(f"{path} is not a Parquet file: {error}") from error
    found = {}
    for column, name in columns.items():
        if (values := rows.get(column, rows.get(name))) is None:
            raise ResidueError(f"{path} has no column {column!r}, only {list(rows.columns)}")
        if values.isna().any():
            raise ResidueError(f"{path}, row {values.isna().argmax() + 1}: no {name}")
        found[name] = values
    if rows.empty:
        raise ResidueError(f"{path} has no rows")
    return pd.DataFrame(found).reset_index(drop=True)


def class_numbers(path: Path, rows: pd.DataFrame) -> pd.Series:
    if not pd.api.types.is_integer_dtype(rows.label) or rows.label.min() < 0:
        raise ResidueError(f"{path}: the labels must hold class numbers, from 0")
    return rows.label


def _rescale(path: Path, grades: pd.Series, lowest: float, highest: float) -> pd.Series:
    outside = ~pd.to_numeric(grades, errors="coerce").between(lowest, highest)
    if outside.any():
        raise ResidueError(
            f"{path}, row {outside.argmax() + 1}: the label {grades[outside].iloc[0]} is not a "
            f"grade from {lowest:g} to {highest:g}"
        )
    return (grades.astype(float) - lowest) * TOP_GRADE / (highest - lowest)


def describe_files(files: dict[str, Path]) -> dict[str, Any]:
    """Where a dataset came from, if we know, and the hash of each split."""
    hashes = {split: hashlib.sha256(file.read_bytes()).hexdigest() for split, file in files.items()}
    return {**read_source(files["train"].parent), "sha256": hashes}


def name_classes(train: pd.DataFrame, test: pd.DataFrame, names: list[str] | None) -> list[str]:
    """The given names, checked against the labels, or else the class numbers as names."""
    count = train.label.nunique()
    if count < 2:
        raise ResidueError("the training data has only one class")
    names = names or [str(number) for number in range(count)]
    if (highest := max(train.label.max(), test.label.max())) >= len(names):
        raise ResidueError(
            f"the data has the label {highest}, but its {len(names)} classes must be numbered "
            f"from 0 to {len(names) - 1}"
        )
    return names


def make_splits(train: pd.DataFrame, test: pd.DataFrame, settings: SplitSettings) -> pd.DataFrame:
    """Sample both files, and set a tenth of the training inputs aside as `dev`.

    The order depends on the ids alone. So the first n of a split are a uniform sample, a larger
    sample holds every smaller one, and all seeds share their inputs, as the bootstrap needs.
    Every test input is kept, so that a larger `test_size` trains and fits nothing again.
    Those before `test_start` come last.
    """
    train = _shuffled(train, "train").iloc[: settings.train_size]
    if settings.test_start >= len(test):
        raise ResidueError(
            f"splits.test_start passes over {settings.test_start:,} test inputs, and there are "
            f"only {len(test):,}: lower it"
        )
    test = _shuffled(test, "test")
    test = pd.concat([test.iloc[settings.test_start :], test.iloc[: settings.test_start]])
    dev_size = min(len(train) // 10, settings.dev_limit)
    parts = [train.iloc[dev_size:], train.iloc[:dev_size].assign(split="dev"), test]
    return pd.concat(parts, ignore_index=True)


def hold_out(rows: pd.DataFrame, share: float) -> dict[str, pd.DataFrame]:
    """Split one table by a hash of its texts, so that no text is on both sides."""
    texts = sorted(set(rows.text), key=lambda text: keyed_integer("hold out", text))
    is_held = rows.text.isin(texts[: max(1, round(share * len(texts)))])
    return {"train": rows[~is_held], "test": rows[is_held]}


def _shuffled(rows: pd.DataFrame, split: str) -> pd.DataFrame:
    rows = rows.assign(id=[f"{split}-{number}" for number in range(len(rows))], split=split)
    return rows.sort_values("id", key=lambda ids: ids.map(keyed_integer))


def cut_texts(texts: list[str], tokenizer: Any, max_tokens: int) -> list[str]:
    """Drop the words that the victim would never read, so that each text fits `max_tokens`."""
    room = max_tokens - tokenizer.num_special_tokens_to_add()
    cut = []
    for start in range(0, len(texts), 1000):
        chunk = texts[start : start + 1000]
        batch = tokenizer(chunk, add_special_tokens=False, truncation=True, max_length=room + 1)
        for text, encoding in zip(chunk, batch.encodings, strict=True):
            if len(encoding) > room:
                # Drop the word that does not fit, unless it is the only one.
                words, spans = encoding.word_ids, encoding.offsets
                if tokenizer.truncation_side == "left":
                    text = text[spans[words.count(words[0]) % len(words) or 1][0] :]
                else:
                    text = text[: spans[(words.index(words[room]) or room) - 1][1]]
            cut.append(text)
    return cut
