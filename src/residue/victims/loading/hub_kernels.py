"""Keep transformers from fetching native code, whatever a model's config asks for."""

from typing import Any, NoReturn

from transformers.integrations import hub_kernels

from residue.core.errors import ResidueError


def forbid_hub_kernels() -> None:
    """USE_HUB_KERNELS does not reach an `attn_implementation`, nor the kernels of RWKV and MRA."""
    vars(hub_kernels)["get_kernel_hub"] = _refuse


def _refuse(name: str, **_: Any) -> NoReturn:
    raise ResidueError(
        f"it asks for the hub's kernel {name}, and Residue runs no remote code: "
        "take attn_implementation or quantization_config out of its config.json"
    )
