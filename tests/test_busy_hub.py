"""A busy server is waited for, at any request of any download, and any other is not."""

import shutil
from itertools import count

import datasets
import pandas as pd
import pytest
from huggingface_hub import HfFileSystem
from tiny import make_rows

from residue.core.errors import ResidueError
from residue.core.fetching import fetch
from residue.core.hub import download_model, look_up
from residue.study.datasets.hub import download_dataset

ROWS = make_rows(3)
MODEL = {"config.json": b"{}", "model.safetensors": b"weights"}


def get_model(hub, folder):
    hub.files = MODEL
    download_model("a/b", "main", folder)
    assert {name: (folder / name).read_bytes() for name in MODEL} == MODEL


def get_dataset(hub, folder):
    hub.files = dict.fromkeys(["train.parquet", "test.parquet"], ROWS.to_parquet())
    download_dataset("a/b", None, "main", {"text": "text"}, folder)
    assert pd.read_parquet(folder / "test.parquet").text.tolist() == ROWS.text.tolist()


def get_file(hub, _):
    hub.files = {"corpus.zip": b"corpus"}
    assert fetch(f"{hub.address}/corpus.zip", "set data_dir") == b"corpus"


@pytest.fixture(params=[get_model, get_dataset, get_file])
def get(request, hub, tmp_path, monkeypatch):
    monkeypatch.setattr(datasets.config, "HF_ENDPOINT", hub.address)
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(datasets.config, "HF_UPDATE_DOWNLOAD_COUNTS", False)
    monkeypatch.setattr(datasets.config, "USE_PARQUET_EXPORT", False)  # It asks another host.
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "datasets")
    files = hub.address + "/datasets/{repo_id}/resolve/{revision}/{path}"
    monkeypatch.setattr(datasets.config, "HUB_DATASETS_URL", files)

    def afresh():
        """But for the cache of `datasets`, which must not stand in for an answer."""
        HfFileSystem.clear_instance_cache()
        for name in ("cache", "downloaded"):
            shutil.rmtree(tmp_path / name, ignore_errors=True)
        request.param(hub, tmp_path / "downloaded")

    return afresh


def limit(hub, answered, headers):
    """After so many requests it refuses all, until 100 seconds have been waited."""
    asked = []

    def refusal(request):
        asked.append(request)
        return (429, headers) if len(asked) > answered and sum(hub.waits) < 100 else None

    hub.refusal = refusal
    hub.waits.clear()
    return asked


@pytest.mark.parametrize("headers", [{"Retry-After": 100}, {"RateLimit": '"api";r=0;t=100'}])
def test_a_limit_is_waited_out_wherever_it_strikes(hub, get, headers):
    for answered in count():
        asked = limit(hub, answered, headers)
        get()
        if len(asked) <= answered:
            break
        assert 100 <= sum(hub.waits) < 105, asked[answered]
    assert answered


@pytest.mark.parametrize("answer", [(429, {"Retry-After": 9}), (429, {}), (503, {})])
def test_a_server_that_stays_busy_is_no_reason_to_go_offline(hub, get, answer):
    hub.refusal = lambda _: answer
    with pytest.raises(ResidueError, match="busy: try again later") as raised:
        get()
    assert "data_dir" not in str(raised.value)
    assert 20 < sum(hub.waits) < 60


def test_a_wait_of_a_day_is_not_begun(hub):
    hub.refusal = lambda _: (429, {"Retry-After": 86400})
    with pytest.raises(ResidueError, match="busy: try again later"):
        look_up("a/b", "main", "model")
    assert not hub.waits


def test_a_refusal_for_good_is_not_waited_for(hub, get):
    hub.refusal = lambda _: (404, {})
    with pytest.raises(ResidueError, match="data_dir"):
        get()
    assert not hub.waits
