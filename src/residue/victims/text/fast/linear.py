"""Linear maps at each precision of the search. All take and give [rows, features]."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import linear

from residue.core.devices import has_onednn_bfloat16, has_vnni

Linear = Callable[[Tensor], Tensor]
MakeLinear = Callable[[Tensor, Tensor], Linear]  # From a weight [outputs, inputs] and a bias.

LEVELS = 127
# Without VNNI, two byte products are summed in 16 bits, which weights of 8 bits would overflow.
NARROW_LEVELS = 63
INPUT_ZERO = 128
# A float32 of this size has no room for a fraction. So adding it rounds a level, shifts it by the
# zero, and leaves it in the last byte, which is several times quicker than converting a float.
TO_LAST_BYTE = 2.0**23 + 2**22 + INPUT_ZERO
USUAL_ROWS = 512


def float32_linear(weight: Tensor, bias: Tensor) -> Linear:
    """On AMD's processors, oneDNN is over twice as fast as PyTorch's own choice."""
    if weight.is_cuda or not torch.backends.mkldnn.is_available():
        return lambda inputs: linear(inputs, weight, bias)
    return _onednn_linear(weight, bias)


def bfloat16_linear(weight: Tensor, bias: Tensor) -> Linear:
    """Its outputs stay in bfloat16, until they are added to the float32 stream."""
    weight, bias = weight.bfloat16(), bias.bfloat16()
    if weight.is_cuda or not has_onednn_bfloat16():
        return lambda inputs: linear(inputs.bfloat16(), weight, bias)
    return _onednn_linear(weight, bias)


def _onednn_linear(weight: Tensor, bias: Tensor) -> Linear:
    # Otherwise oneDNN lays the weight out anew in every call.
    packed = torch.ops.mkldnn._reorder_linear_weight(weight, USUAL_ROWS)
    return lambda inputs: torch.ops.mkldnn._linear_pointwise(
        inputs.to(bias.dtype), packed, bias, "none", [], ""
    )


def int8_linear(weight: Tensor, bias: Tensor) -> Linear:
    """Each row of inputs has a scale of its own, so no text's result depends on its batch."""
    weight_scale = _row_scale(weight, LEVELS if has_vnni() else NARROW_LEVELS)
    # oneDNN takes no notice of strides, and a checkpoint may hold a transposed view.
    packed = torch.ops.onednn.qlinear_prepack(
        (weight / weight_scale).round().to(torch.int8).contiguous(), [USUAL_ROWS, weight.shape[1]]
    )
    weight_scale = weight_scale.flatten()
    weight_zero = torch.zeros(len(weight), dtype=torch.long)

    def apply(inputs: Tensor) -> Tensor:
        scale = _row_scale(inputs := inputs.float(), LEVELS)  # A caller may have autocast on.
        levels = (inputs * scale.reciprocal()).add_(TO_LAST_BYTE).view(torch.int32)
        product = torch.ops.onednn.qlinear_pointwise(
            *(levels.to(torch.uint8), 1.0, INPUT_ZERO),
            *(packed, weight_scale, weight_zero, None),
            *(1.0, 0, torch.float32),  # The output is not quantised,
            *("none", [], ""),  # and no activation is fused to it.
        )
        return product.mul_(scale).add_(bias)

    return apply


def _row_scale(matrix: Tensor, levels: int) -> Tensor:
    largest = torch.maximum(matrix.amax(1, keepdim=True), -matrix.amin(1, keepdim=True))
    return largest.clamp_min(1e-30) / levels


class _WithTranspose(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, inputs: Tensor, forwards: Linear, backwards: Linear) -> Tensor:
        context.backwards = backwards
        return forwards(inputs)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return context.backwards(gradient.contiguous()), None, None


def differentiable(make: MakeLinear) -> MakeLinear:
    """The gradient goes through the transposed weight, at the same precision and speed."""

    def make_both(weight: Tensor, bias: Tensor) -> Linear:
        forwards = cache(lambda: make(weight, bias))  # Packing takes longer than loading.
        transposed = cache(lambda: make(weight.T.contiguous(), weight.new_zeros(weight.shape[1])))

        def apply(inputs: Tensor) -> Tensor:
            if not inputs.requires_grad:
                return forwards()(inputs)
            return _WithTranspose.apply(inputs, forwards(), transposed())

        return apply

    return make_both


LINEAR_MAPS: dict[str, MakeLinear] = {
    "float32": differentiable(float32_linear),
    "bfloat16": differentiable(bfloat16_linear),
    "int8": differentiable(int8_linear),
}


def quicken(model: torch.nn.Module, precision: str) -> None:
    """Exchange the linear layers of a model of any architecture for those of this precision."""
    for module in model.modules():
        if isinstance(module, torch.nn.Linear):
            weight = module.weight
            bias = weight.new_zeros(len(weight)) if module.bias is None else module.bias
            linear = LINEAR_MAPS[precision](weight, bias)
            module.forward = partial(_on_last_axis, linear)  # type: ignore[method-assign]


def _on_last_axis(linear: Linear, inputs: Tensor) -> Tensor:
    return linear(inputs.flatten(0, -2).contiguous()).float().unflatten(0, inputs.shape[:-1])
