"""A full disk or a cut download leaves no file that looks complete."""

import resource
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import torch
from tiny import CLASSES, make_rows

from residue.core.errors import ResidueError
from residue.core.fetching import fetch
from residue.core.hub import download_model
from residue.core.storage import ArrayFormat, JsonFormat, TableFormat
from residue.study.datasets.splits import write_dataset
from residue.text.wordnet import prepare_wordnet
from residue.user_files.spreadsheet import write_csv
from residue.victims.image.vgg import Vgg
from residue.victims.training.checkpoints import Checkpoint
from residue.victims.training.settings import TrainingSettings
from residue.victims.training.text import fine_tune

NOISE = np.random.default_rng(0).random(4000)
TABLE = pd.DataFrame({"noise": NOISE})


@contextmanager
def full_disk():
    """The system refuses every write past a file's first 2,000 bytes."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def save_checkpoint(path, _):
    model = torch.nn.Linear(50, 50)
    Checkpoint(path, [], "", 0).save_if_due(model, torch.optim.AdamW(model.parameters()), 1)


def save_victim(path, pretrained):
    rows = make_rows(3)
    options = {"classes": CLASSES, "max_tokens": 16, "seed": 0, "device": torch.device("cpu")}
    fine_tune(
        pretrained, rows.text, list(rows.label), settings=TrainingSettings(), out=path, **options
    )


WRITERS = {
    "json": lambda path, _: JsonFormat("noise", 1).write(path, {"noise": NOISE.tolist()}),
    "table": lambda path, _: TableFormat("noise", 1, pa.Schema.from_pandas(TABLE)).write(
        path, TABLE
    ),
    "arrays": lambda path, _: ArrayFormat("noise", 1).write(path, {"noise": NOISE}),
    "dataset": lambda path, _: write_dataset(path, {"train": TABLE}),
    "csv": lambda path, _: write_csv(path, ["noise"], NOISE[:, None]),
    "wordnet": lambda path, _: prepare_wordnet(path),
    "vgg": lambda path, _: Vgg(2, 0.03, False, None).save(path),
    "checkpoint": save_checkpoint,
    "victim": save_victim,
}


@pytest.mark.parametrize("kind", WRITERS)
def test_a_full_disk_names_its_cause_and_leaves_no_file(kind, tmp_path, classifier_folder):
    with pytest.raises(Exception, match="File too large"), full_disk():
        WRITERS[kind](tmp_path / "out", classifier_folder)
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_a_cut_download_is_an_error(hub):
    hub.files, hub.cuts = {"corpus.zip": bytes(1000)}, True
    with pytest.raises(ResidueError, match=r"cannot download .*1000 more expected"):
        fetch(f"{hub.address}/corpus.zip", "copy it")


def test_a_cut_model_leaves_no_folder(hub, tmp_path):
    hub.files, hub.cuts = {"model.safetensors": bytes(1000)}, True
    with pytest.raises(ResidueError, match=r"the download of a/b broke off: .*1000"):
        download_model("a/b", "main", tmp_path / "models/model")
    assert not list((tmp_path / "models").iterdir())
