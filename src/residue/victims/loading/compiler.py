"""Put off importing PyTorch's compiler, which takes a second, until something calls it.

Transformers marks its functions for `torch.compile` as it is imported, and we compile nothing.
"""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType
from typing import Any

import torch

from residue.victims.loading.replacing import replacing

COMPILER = "torch._dynamo"
MASKS = f"{COMPILER}._trace_wrapped_higher_order_op"  # A few models make their masks with it.


@contextmanager
def without_compiler() -> Iterator[None]:
    """For the import of transformers. A function that is defined meanwhile gets no marks."""
    masks = _StandIn(MASKS, {"TransformGetItemToIndex": _masks_mode})
    marks = dict.fromkeys(("allow_in_graph", "assume_constant_result", "disable"), _unmarked)
    with (
        replacing(sys.modules, {MASKS: masks}),
        replacing(vars(torch), {"_dynamo": _StandIn(COMPILER, marks)}),
        replacing(vars(torch.compiler), marks),
    ):
        yield


def draw_nothing_for_empty_weights() -> None:
    """A model is built empty before it loads, and to feign its draws imports the compiler."""
    draw = torch.nn.init._no_grad_normal_

    def unless_empty(tensor: torch.Tensor, *arguments: Any) -> torch.Tensor:
        return tensor if tensor.is_meta else draw(tensor, *arguments)

    vars(torch.nn.init)["_no_grad_normal_"] = unless_empty


def _masks_mode() -> Any:
    return import_module(MASKS).TransformGetItemToIndex()


def _unmarked(function: Callable[..., Any] | None = None, *_: Any, **__: Any) -> Any:
    """A decorator that does nothing, with or without brackets."""
    return function or _unmarked


class _StandIn(ModuleType):
    """It makes way for the real module if another release of transformers wants more of that."""

    def __init__(self, name: str, members: dict[str, Any]) -> None:
        super().__init__(name)
        vars(self).update(members)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        if sys.modules.get(self.__name__) is self:
            del sys.modules[self.__name__]
        return getattr(import_module(self.__name__), name)
