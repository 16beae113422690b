import json
import subprocess
import sys
from contextlib import ExitStack

import pytest
import torch
from pretend_gpu import undo_settings
from tiny import save_classifier
from transformers.integrations import hub_kernels

from residue.core.devices import choose_device, has_bfloat16
from residue.core.errors import ResidueError
from residue.core.gpus import VISIBLE, check_precision, own_gpu, visible_gpus
from residue.victims.loading.pretrained import load_trained

JOB = """
import os, sys, pathlib
from residue.core.gpus import own_gpu
print("waiting", flush=True)
with own_gpu(pathlib.Path(sys.argv[1])):
    print(os.environ["CUDA_VISIBLE_DEVICES"], flush=True)
    sys.stdin.read()
"""


@pytest.mark.parametrize(
    ("listed", "cards"),
    [("", []), ("-1", []), ("NoDevFiles", []), ("2, 0,-1,3", ["2", "0"]), ("GPU-ab", ["GPU-ab"])],
)
def test_the_users_list_of_cards_is_read_as_cuda_reads_it(monkeypatch, listed, cards):
    monkeypatch.setenv(VISIBLE, listed)
    assert visible_gpus() == cards


def test_without_a_list_the_driver_names_the_cards(monkeypatch, tmp_path):
    monkeypatch.delenv(VISIBLE, raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert visible_gpus() == []
    lines = [f"echo 'GPU {number}: NVIDIA A100 (UUID: GPU-{number}a-b)'" for number in range(2)]
    (tmp_path / "nvidia-smi").write_text("\n".join(["#!/bin/sh", *lines]))
    (tmp_path / "nvidia-smi").chmod(0o755)
    assert visible_gpus() == ["GPU-0a-b", "GPU-1a-b"]


def test_jobs_take_a_card_each_and_a_killed_one_frees_its_own(monkeypatch, tmp_path):
    monkeypatch.setenv(VISIBLE, "4,7")
    with ExitStack() as stack:

        def start():
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
            job = subprocess.Popen([sys.executable, "-c", JOB, tmp_path], **pipes)
            stack.enter_context(job)
            stack.callback(job.kill)
            assert job.stdout.readline() == "waiting\n"
            return job

        first, second = start(), start()
        cards = [job.stdout.readline() for job in (first, second)]
        assert sorted(cards) == ["4\n", "7\n"]
        third = start()
        second.kill()
        assert third.stdout.readline() == cards[1]


def test_the_one_card_that_slurm_shows_is_not_locked(monkeypatch, tmp_path):
    """Every job on a node may know its own card as number 0."""
    monkeypatch.setenv(VISIBLE, "0")
    with own_gpu(tmp_path / "locks"), own_gpu(tmp_path / "locks"):
        assert not (tmp_path / "locks").exists()


OLD_DRIVER = "The NVIDIA driver on your system is too old (found version 12020). Please update it"
OLD_CARD = "CUDA error: no kernel image is available for execution on the device\nSearch for it"


@pytest.fixture
def machine(monkeypatch, tmp_path):
    """Makes PyTorch answer as it does beside a card, and afterwards undoes what was set for it."""

    def make(fault=None, available=True, cuda="13.0", listed="0", card=True):
        def ones(size, device):
            if fault:
                raise fault
            return torch.tensor(1.0)

        monkeypatch.setattr(torch, "ones", ones)
        monkeypatch.setattr(torch.cuda, "is_available", lambda: available)
        monkeypatch.setattr(torch.version, "cuda", cuda)
        monkeypatch.setattr(torch.backends.cuda, "is_built", lambda: cuda is not None)
        monkeypatch.setenv(VISIBLE, listed or "")
        if listed is None:
            monkeypatch.delenv(VISIBLE)
        monkeypatch.setenv("PATH", str(tmp_path))
        if card:
            (tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho 'GPU 0: V100 (UUID: GPU-0a)'")
            (tmp_path / "nvidia-smi").chmod(0o755)

    yield make
    undo_settings()


@pytest.mark.parametrize("name", ["auto", "cuda"])
@pytest.mark.parametrize(
    ("setup", "message"),
    [
        ({"fault": RuntimeError(OLD_DRIVER), "available": False}, r"12020\)\. .* TORCH=cu126"),
        ({"fault": RuntimeError(OLD_DRIVER), "available": False, "listed": None}, "TORCH=cu126"),
        ({"fault": RuntimeError(OLD_CARD)}, "no kernel image .* TORCH=cu126"),
        ({"fault": RuntimeError(OLD_CARD), "cuda": "12.6"}, "no kernel image .* TORCH=cu130"),
        ({"fault": AssertionError("no CUDA"), "available": False, "cuda": None}, "TORCH=cu130"),
        ({"fault": torch.OutOfMemoryError("CUDA error: out of memory")}, "memory. Mend that"),
    ],
    ids=["old driver", "workstation", "old card", "new card", "build for CPUs", "full card"],
)
def test_a_card_that_pytorch_cannot_use_stops_the_job(machine, name, setup, message):
    machine(**setup)
    with pytest.raises(ResidueError, match=message) as raised:
        choose_device(name)
    assert "\n" not in str(raised.value)
    assert choose_device("cpu").type == "cpu"


@pytest.mark.parametrize("setup", [{"listed": ""}, {"listed": None, "card": False}])
def test_with_no_visible_card_auto_is_the_cpu_and_changes_no_setting(machine, setup, caplog):
    machine(available=False, **setup)
    assert choose_device().type == "cpu"
    assert not caplog.text
    assert not torch.are_deterministic_algorithms_enabled()
    with pytest.raises(ResidueError, match="sees no GPU"):
        choose_device("cuda")


def test_the_build_for_cpus_says_that_it_leaves_a_card_idle(machine, caplog):
    machine(available=False, cuda=None, listed=None)
    assert choose_device().type == "cpu"
    assert "GPU stays idle" in caplog.text


def test_a_gpu_gets_deterministic_kernels_true_float32_and_no_cudnn_attention(machine):
    machine()
    assert choose_device().type == "cuda"
    assert torch.get_deterministic_debug_mode() == 2  # With mere warnings, attention stays random.
    assert not torch.backends.cuda.cudnn_sdp_enabled()
    assert not torch.backends.cudnn.allow_tf32


def test_no_product_on_a_gpu_is_left_to_triton(machine):
    machine()
    choose_device()
    assert "/_native/" not in torch._C._dispatch_dump("aten::bmm")


@pytest.mark.parametrize(
    ("capability", "built", "supported", "expected"),
    [
        ("bf16", False, False, False),
        ("bf16", True, False, False),
        ("bf16", True, True, True),
        ("avx512_bf16", True, True, True),
        ("avx512_f", True, True, False),
    ],
    ids=["Apple silicon", "oneDNN without it", "Graviton", "Zen 4", "emulated"],
)
def test_a_cpu_takes_bfloat16_only_with_its_instructions_and_onednn(
    monkeypatch, capability, built, supported, expected
):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {capability: True})
    monkeypatch.setattr(torch.backends.mkldnn, "is_available", lambda: built)
    monkeypatch.setattr(torch.ops.mkldnn, "_is_mkldnn_bf16_supported", lambda: supported)
    assert has_bfloat16(torch.device("cpu")) == expected


@pytest.mark.parametrize(
    ("device", "listed", "on_cluster"),
    [("cuda", "", False), ("auto", "0", False), ("auto", "", True)],
)
def test_int8_is_refused_only_for_jobs_that_get_a_gpu(monkeypatch, device, listed, on_cluster):
    monkeypatch.setenv(VISIBLE, listed)
    with pytest.raises(ResidueError, match="int8, which runs only on a CPU"):
        check_precision("int8", device, on_cluster)
    check_precision("bfloat16", device, on_cluster)
    check_precision("int8", "cpu", on_cluster)
    monkeypatch.setenv(VISIBLE, "")
    check_precision("int8", "auto")


def test_training_asks_the_hub_for_no_kernel(monkeypatch, classifier_folder):
    asked = []
    monkeypatch.setattr(hub_kernels, "_kernels_kernelize", lambda *_, **how: asked.append(how))
    load_trained(classifier_folder).train()
    assert not asked
    monkeypatch.delenv("USE_HUB_KERNELS")  # As transformers would behave by itself.
    load_trained(classifier_folder).train()
    assert asked


def test_a_config_that_names_a_kernel_fetches_none(monkeypatch, tmp_path):
    asked = []
    monkeypatch.setattr(hub_kernels, "get_kernel_hub", lambda name, **_: asked.append(name))
    config = save_classifier(tmp_path) / "config.json"
    named = {"attn_implementation": "kernels-community/flash-attn2"}
    config.write_text(json.dumps(json.loads(config.read_text()) | named))
    with pytest.raises(ResidueError, match="runs no remote code: take attn_implementation"):
        load_trained(tmp_path)
    assert not asked
