"""Two pretend cards. Their tensors live on the CPU, and their storage remembers its card.

Card 0, the current one, is too old for bfloat16, and card 1 is not. They refuse what CUDA refuses,
and they have no compiler for Triton. A copy to the host that does not block holds NaN until it is
waited for. CUDA's kernels, their rounding, memory and speed are not imitated.
"""

from contextlib import ExitStack, contextmanager
from functools import partial
from unittest.mock import patch

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

HOST = torch.device("cpu")
CAPABILITIES = [(7, 0), (9, 0)]
# These may be given tensors from both sides.
ACROSS = {"copy_", "__set__", "_has_compatible_shallow_copy_type"}


def place_of(tensor):
    return getattr(tensor.untyped_storage(), "card", HOST)


def _resolved(device):
    device = torch.device(device)
    return torch.device("cuda", device.index or 0) if device.type == "cuda" else device


def _tensors(nested):
    return [leaf for leaf in tree_leaves(nested) if isinstance(leaf, Tensor)]


def _put(result, place):
    for tensor in _tensors(result) if place.type == "cuda" else ():
        tensor.untyped_storage().card = place
    return result


class _Stream:
    """An event is a stream too, which takes over the copies that were queued before it."""

    def __init__(self):
        self.copies = []

    def record_event(self):
        event = _Stream()
        event.copies, self.copies = self.copies, []
        return event

    def query(self):
        return not self.copies

    def synchronize(self):
        while self.copies:
            self.copies.pop()()


class Cards(TorchFunctionMode):
    def __init__(self):
        super().__init__()
        self.streams = [_Stream() for _ in CAPABILITIES]
        self.calls = 0  # Of functions that ran on a card.
        self._running_on = HOST

    def __torch_function__(self, func, types, args=(), kwargs=None):
        name, kwargs = getattr(func, "__name__", ""), kwargs or {}
        if name == "__get__":
            return self._attribute(func, args[0])
        if name == "_parse_to":
            return func(*args, **kwargs)
        if name in ("cpu", "cuda"):
            return self._to(args[0], name)
        if name in ("to", "type_as"):
            return self._to(*args, **kwargs)
        if name in ("numpy", "__array__", "pin_memory"):
            if place_of(args[0]) != HOST and not kwargs.get("force"):
                raise TypeError(f"{name} needs a tensor on the host")
            return args[0].clone() if name == "pin_memory" else func(*args, **kwargs)
        if kwargs.get("device") is not None:
            return self._create(func, args, kwargs)
        place = self._common_place(name, args, kwargs)
        if place != HOST and kwargs.get("generator") is not None:
            raise RuntimeError(f"{name} on a card was given the host's generator")
        self.calls += place != HOST
        self._running_on = place
        return _put(func(*args, **kwargs), place)

    def bmm(self, left, right):
        """It replaces the kernel, and so sees those inside `@`, `einsum` and gradients."""
        if self._running_on != HOST and left.shape[2] == 1 and left.numel() and right.numel():
            raise RuntimeError("a bmm of inner size 1 goes to Triton, which finds no C compiler")
        return torch.bmm(left, right, out=left.new_empty(0))

    def _attribute(self, getter, tensor):
        name, place = getattr(getter.__self__, "__name__", ""), place_of(tensor)
        answers = {"device": place, "is_cuda": True, "is_cpu": False}
        if place != HOST and name in answers:
            return answers[name]
        return _put(getter(tensor), place)

    def _create(self, func, args, kwargs):
        if (place := _resolved(kwargs["device"])).type != "cuda":
            return func(*args, **kwargs)
        made = func(*args, **kwargs | {"device": HOST})
        return _put(made.clone() if func in (torch.as_tensor, torch.asarray) else made, place)

    def _to(self, tensor, *args, copy=False, **kwargs):
        if args and isinstance(args[0], Tensor):
            args = place_of(args[0]), args[0].dtype, *args[1:]
        device, dtype, non_blocking, layout = torch._C._nn._parse_to(*args, **kwargs)
        source = place_of(tensor)
        target = source if device is None else _resolved(device)
        if "cuda" not in (source.type, target.type):
            return tensor.to(*args, copy=copy, **kwargs)
        how = {"copy": copy or source != target, "memory_format": layout or torch.preserve_format}
        moved = tensor.to(dtype or tensor.dtype, **how)
        if non_blocking and target == HOST and moved.is_floating_point():
            self.streams[source.index].copies.append(partial(moved.data.copy_, moved.data.clone()))
            moved.data.fill_(torch.nan)
        return _put(moved, target)

    def _common_place(self, name, args, kwargs):
        if name in ACROSS:
            return HOST
        given = _tensors([args, kwargs])
        if name in ("__getitem__", "__setitem__"):  # A card takes indices from the host too.
            indices = [index for index in _tensors(args[1]) if place_of(index) != HOST]
            given = [args[0], *indices, *_tensors(args[2:])]
        # A single number may come from anywhere.
        if len(places := {place_of(tensor) for tensor in given if tensor.dim()}) > 1:
            raise RuntimeError(f"{name} expected all tensors on one device, not on {places}")
        return next((place for place in map(place_of, given) if place != HOST), HOST)


class _Autocast(torch.autocast):
    def __init__(self, device_type, *args, **kwargs):
        super().__init__("cpu", *args, **kwargs)


@contextmanager
def pretend_cards():
    """It also undoes what taking a card sets for the whole process."""
    cards = Cards()

    def number(device):
        return _resolved(device or "cuda").index

    def only_on_the_card_in_use(answer, device=None):
        assert number(device) == 1, "this asks the current card, and not the one in use"
        return answer

    answers = {
        "is_available": lambda: True,
        "is_current_stream_capturing": lambda: False,
        "get_device_capability": lambda device=None: CAPABILITIES[number(device)],
        "current_stream": lambda device=None: cards.streams[number(device)],
        "get_rng_state": partial(only_on_the_card_in_use, torch.zeros(8, dtype=torch.uint8)),
        "set_rng_state": only_on_the_card_in_use,
    }
    with ExitStack() as stack:
        stack.enter_context(patch.multiple(torch.cuda, **answers))
        stack.enter_context(patch.object(torch, "autocast", _Autocast))
        stack.enter_context(patch.object(torch.backends.cuda, "is_built", lambda: True))
        stack.enter_context(
            patch.object(torch.accelerator, "current_accelerator", lambda **_: None)
        )
        kernels = stack.enter_context(torch.library._scoped_library("aten", "IMPL"))
        kernels.impl("bmm", cards.bmm, "CPU")
        stack.callback(undo_settings)
        yield stack.enter_context(cards)


def undo_settings():
    torch.use_deterministic_algorithms(False)
    torch.backends.cuda.enable_cudnn_sdp(True)
    torch.backends.cudnn.allow_tf32 = True
    torch.backends.python_native.triton.enabled = True
