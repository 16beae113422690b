"""The quicker ways to run a detector's passes, against plain float32."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from tiny import make_rows, save_classifier
from torch.nn.functional import linear

from residue.core import devices
from residue.detectors.fgws import FGWS
from residue.detectors.gradmask import GradMask
from residue.detectors.uncertainty import Uncertainty
from residue.detectors.wdr import WDR
from residue.study.datasets.splits import INPUTS
from residue.study.jobs.context import Context
from residue.study.jobs.measuring import instruments_of
from residue.victims.products import ThroughOneDnn
from residue.victims.text import precision as quickest

needs_onednn = pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="no oneDNN")


def drawn(*shape):
    return torch.randn(shape, generator=torch.Generator().manual_seed(sum(shape)))


@needs_onednn
@pytest.mark.parametrize("inputs", [drawn(5), drawn(7, 5), drawn(2, 6, 5)[:, ::2], drawn(0, 5)])
@pytest.mark.parametrize("weight", [drawn(3, 5), drawn(5, 3).T])
@pytest.mark.parametrize("bias", [None, drawn(3), drawn(3, 2)[:, 0]])
def test_a_product_through_onednn_is_the_same_whatever_its_strides(inputs, weight, bias):
    with torch.no_grad(), ThroughOneDnn():
        found = linear(inputs, weight, bias)
    torch.testing.assert_close(found, inputs @ weight.T + (0 if bias is None else bias))


@needs_onednn
@pytest.mark.parametrize("added", [drawn(3), drawn(1), drawn(7, 3)])
@pytest.mark.parametrize("options", [{}, {"alpha": 2}])
def test_so_is_a_product_as_gpt2_writes_it(added, options):
    inputs, weight = drawn(7, 5), drawn(5, 3)
    with torch.no_grad(), ThroughOneDnn():
        found = torch.addmm(added, inputs, weight, **options)
    torch.testing.assert_close(found, added + options.get("alpha", 1) * inputs @ weight)


@needs_onednn
def test_onednn_leaves_gradients_and_autocast_alone():
    inputs, weight = drawn(7, 5).requires_grad_(), drawn(3, 5)
    with ThroughOneDnn():
        linear(inputs, weight).sum().backward()
        with torch.no_grad(), torch.autocast("cpu", torch.bfloat16):
            assert linear(inputs, weight).dtype == torch.bfloat16
    torch.testing.assert_close(inputs.grad, weight.sum(0).expand(7, 5))


@pytest.mark.parametrize(
    "detector", [FGWS(), GradMask(), WDR(), Uncertainty(members=2)], ids=lambda one: repr(one)[:4]
)
def test_a_detector_measures_nearly_the_same_in_bfloat16(make_instruments, detector):
    texts = make_rows(12).text.tolist()
    full = make_instruments(make_rows(20, seed=1).text)
    exact, rough = (
        detector.measure(texts, one) for one in (full, replace(full, precision="bfloat16"))
    )
    assert 0 < np.abs(rough - exact).mean() < 0.2 * np.abs(exact).mean()


@pytest.mark.parametrize(
    ("asked", "has_halves", "is_borne", "expected"),
    [
        ("auto", True, True, "bfloat16"),
        ("auto", True, False, "float32"),
        ("auto", False, True, "float32"),
        ("int8", True, True, "bfloat16"),
        ("int8", False, True, "float32"),
        ("float32", True, True, "float32"),
        ("bfloat16", False, False, "bfloat16"),
    ],
)
def test_a_studys_detectors_take_bfloat16_where_they_can_and_never_int8(
    classifier_folder, tmp_path, monkeypatch, asked, has_halves, is_borne, expected
):
    monkeypatch.setattr(devices, "has_bfloat16", lambda _: has_halves)
    monkeypatch.setattr(quickest, "bears", lambda *_: is_borne)
    rows = make_rows(4).assign(id=list("abcd"), split="train").reindex(columns=INPUTS.columns)
    INPUTS.write(tmp_path / "inputs.parquet", rows)
    settings = {
        "detector": {"entry": "residue.detectors.fgws:FGWS", "settings": {}},
        "victim": {"entry": "residue.victims.text.victim:TextVictim"},
        "precision": asked,
    }
    given = {"victim": classifier_folder, "inputs": tmp_path / "inputs.parquet", "wordnet": ""}
    given["peers"] = [save_classifier(tmp_path / "peer")]
    job = Context(given, {}, {"seed": "0"}, settings, {"device": "cpu"}, records=None)
    instruments = instruments_of(job)
    assert instruments.victim.search_precision == job.record["precision"] == expected
    assert (len(instruments.peers), job.record["precision"]) == (1, expected)
