"""Monte Carlo dropout whose masks depend on a key alone, so that batches change nothing."""

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from residue.core.keyed import keyed_integer


@contextmanager
def dropping(model: nn.Module, *key: object) -> Iterator[None]:
    """Make each dropout layer of a model in evaluation mode drop, at its own rate.

    All inputs share the masks, which differ by layer, position and unit. For any one input that is
    ordinary dropout. Attention weights are not dropped: fused attention has no layer for that.
    """
    calls: Counter[str] = Counter()  # Some heads use one layer twice.

    def drop(name: str, layer: nn.Dropout, _inputs: Any, values: Tensor) -> Tensor:
        calls[name] += 1
        # A longer batch's mask starts with a shorter one's, since both read the same stream.
        random = np.random.default_rng(keyed_integer(*key, name, calls[name]))
        kept = torch.from_numpy(random.random(values.shape[1:], np.float32) >= layer.p)
        return values * (kept.to(values) / (1 - layer.p))

    with ExitStack() as hooks:
        hooks.enter_context(model.register_forward_pre_hook(lambda *_: calls.clear()))
        for name, layer in model.named_modules():
            if isinstance(layer, nn.Dropout) and 0 < layer.p < 1:
                hooks.enter_context(layer.register_forward_hook(partial(drop, name)))
        yield
