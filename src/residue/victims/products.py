"""Send the float32 matrix products of an unchanged model through oneDNN, where that is quicker."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import linear
from torch.overrides import TorchFunctionMode

from residue.core.devices import has_idle_avx512


def quick_products(device: torch.device) -> AbstractContextManager[Any]:
    """It holds for the thread that enters it, and changes nothing in the model."""
    return ThroughOneDnn() if has_idle_avx512(device) else nullcontext()


class ThroughOneDnn(TorchFunctionMode):
    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if func is linear and not kwargs and _suits(*args):
            return _product(*args)
        # GPT-2 writes its linear layers in this way.
        if func is torch.addmm and not kwargs and _suits(args[1], args[2].T, args[0]):
            return _product(args[1], args[2].T, args[0])
        return func(*args, **kwargs or {})


def _suits(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> bool:
    """oneDNN's product has no gradient, ignores autocast, and does not say what shape is wrong."""
    return (
        not (torch.is_grad_enabled() or torch.is_autocast_enabled("cpu"))
        and inputs.dtype == weight.dtype == torch.float32
        and inputs.shape[-1:] == weight.shape[1:]
        and (bias is None or bias.shape == weight.shape[:1])
        and inputs.numel() > 0
    )


def _product(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    bias = None if bias is None else bias.contiguous()  # oneDNN takes no notice of its strides.
    return torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, "none", [], "")
