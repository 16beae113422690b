"""Which device to use, and at which reduced precisions it is quick."""

import re

import torch

from residue.core.errors import ResidueError


def choose_device(name: str = "auto") -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if not re.fullmatch(r"cpu|cuda(:\d+)?", name):
        raise ResidueError(f"the device {name!r} is unknown: choose auto, cpu or cuda")
    if name != "cpu" and not torch.cuda.is_available():
        raise ResidueError("device is cuda, but PyTorch sees no GPU")
    return torch.device(name)


def has_bfloat16(device: torch.device) -> bool:
    """True only with real instructions for it: emulated, it is far slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    capabilities = torch.cpu.get_capabilities()
    return any(capabilities.get(name) for name in ("avx512_bf16", "amx_bf16", "bf16"))


def has_vnni() -> bool:
    """Whether the CPU has instructions for sums of byte products."""
    capabilities = torch.cpu.get_capabilities()
    return any(capabilities.get(name) for name in ("avx512_vnni", "avx_vnni", "amx_int8"))


def gradient_precision(name: str, device: torch.device) -> str:
    """A search by gradients has no int8 form, and takes `auto` in its place."""
    if name in ("float32", "bfloat16"):
        return name
    return "bfloat16" if has_bfloat16(device) else "float32"
