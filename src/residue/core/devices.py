"""Which device to use, and at which reduced precisions it is quick."""

import logging
import os
import re
import warnings

import torch
from torch.backends import python_native

from residue.core.errors import ResidueError, first_line
from residue.core.gpus import VISIBLE, visible_gpus

logger = logging.getLogger("residue")

# PyTorch's builds for CUDA, and what each needs of a machine.
BUILDS = {
    "cu126": "driver 525 or later and a compute capability from 5.0 to 9.0",
    "cu130": "driver 580 or later and a compute capability of 7.5 or more",
}


def choose_device(name: str = "auto") -> torch.device:
    """`auto` is the GPU wherever one is visible. One that PyTorch cannot use is an error."""
    if not re.fullmatch(r"auto|cpu|cuda(:\d+)?", name):
        raise ResidueError(f"the device {name!r} is unknown: choose auto, cpu or cuda")
    if name == "cpu":
        return torch.device("cpu")
    # PyTorch warns at length of what the error below says in a line.
    with warnings.catch_warnings(action="ignore"):
        if not (torch.cuda.is_available() or visible_gpus()):
            if name == "auto":
                return torch.device("cpu")
            raise ResidueError("device is cuda, but PyTorch sees no GPU")
        # Whoever installs the build for CPUs has chosen, unless a card was then handed to the job.
        if name == "auto" and not torch.backends.cuda.is_built() and VISIBLE not in os.environ:
            logger.warning("this machine's GPU stays idle, as PyTorch is built for the CPU only")
            return torch.device("cpu")
        device = torch.device("cuda" if name == "auto" else name)
        _try_a_kernel(device)
    _make_repeatable()
    # Triton compiles on the node, with gcc and Python.h. A model's rotary positions would need it.
    python_native.triton.enabled = False  # type: ignore[attr-defined]
    return device


def _try_a_kernel(device: torch.device) -> None:
    """PyTorch calls a card available even if it has no code for it."""
    try:
        torch.ones(1, device=device).item()
    except (AssertionError, RuntimeError) as error:  # The first is from a build without CUDA.
        cause = first_line(error).split(". ")[0]
        other = "cu126" if (torch.version.cuda or "").startswith("13") else "cu130"
        advice = (
            "Mend that"
            if re.search("out of memory|busy|ordinal|no NVIDIA driver", cause)
            else f"Install its build {other}, which needs {BUILDS[other]}, with "
            f"`make install TORCH={other}` (docs/workflow.md has pip's command)"
        )
        raise ResidueError(
            f"PyTorch {torch.__version__} cannot use the GPU: {cause}. {advice}, "
            "or set the device to cpu"
        ) from error


def _make_repeatable() -> None:
    """These hold for the whole process, which is the only way that PyTorch offers them."""
    torch.use_deterministic_algorithms(True)
    # That would also fill every new tensor, to expose code that reads one before writing it.
    torch.utils.deterministic.fill_uninitialized_memory = False  # type: ignore[attr-defined]
    # cuDNN's attention builds a plan for each new shape, and nearly every batch of texts is one.
    torch.backends.cuda.enable_cudnn_sdp(False)
    # Left to itself, a GPU rounds the inputs of float32 convolutions to ten bits.
    torch.backends.cudnn.allow_tf32 = False


def has_bfloat16(device: torch.device) -> bool:
    """True only with real instructions for it: emulated, it is far slower than float32."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device) >= (8, 0)
    capabilities = torch.cpu.get_capabilities()
    is_native = any(capabilities.get(name) for name in ("avx512_bf16", "amx_bf16", "bf16"))
    return is_native and has_onednn_bfloat16()


def has_onednn_bfloat16() -> bool:
    """Only oneDNN's products use a CPU's instructions for it, and Apple's build has no oneDNN."""
    return torch.backends.mkldnn.is_available() and torch.ops.mkldnn._is_mkldnn_bf16_supported()


def has_vnni() -> bool:
    """Whether the CPU has instructions for sums of byte products."""
    capabilities = torch.cpu.get_capabilities()
    return any(capabilities.get(name) for name in ("avx512_vnni", "avx_vnni", "amx_int8"))


def has_idle_avx512(device: torch.device) -> bool:
    """Whether oneDNN can use instructions that PyTorch's own products leave idle, as on AMD."""
    capabilities = torch.cpu.get_capabilities()
    is_wide_amd = capabilities.get("avx512_f", False) and capabilities.get("sse4a", False)
    return device.type == "cpu" and is_wide_amd and torch.backends.mkldnn.is_available()


def autocast(device: torch.device, precision: str) -> torch.autocast:
    """Runs an unchanged model's products in bfloat16, if that is the precision."""
    return torch.autocast(device.type, torch.bfloat16, enabled=precision == "bfloat16")


def gradient_precision(name: str, device: torch.device) -> str:
    """For work that has no int8 form, and takes `auto` in its place."""
    if name in ("float32", "bfloat16"):
        return name
    return "bfloat16" if has_bfloat16(device) else "float32"
