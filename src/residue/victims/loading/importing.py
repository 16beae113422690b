"""Import transformers seconds sooner, in a process that is ours alone and runs only text models."""

import gc
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

from residue.victims.loading.replacing import replacing

# Transformers imports these if they are installed, for images, object detection and generation.
# Triton is for compiling, and later releases list each of its frozen objects as a leak at exit.
UNUSED = ("scipy", "sklearn", "torchvision", "triton")
LISTING = "create_import_structure_from_path"


def import_transformers() -> None:
    """Transformers then takes `UNUSED` and `torch.distributed` to be missing for good.

    We can still import them.
    """
    if "transformers" in sys.modules:
        return
    # None is how Python marks a module as not to be found.
    hidden = dict.fromkeys(name for name in UNUSED if name not in sys.modules)
    # The imports leave a million objects that live until exit, where each sweep would visit them.
    gc.disable()
    try:
        with replacing(sys.modules, hidden):
            _import_for_one_process()
    finally:
        gc.freeze()
        gc.enable()


def _import_for_one_process() -> None:
    import torch
    import transformers

    from residue.victims.loading.compiler import draw_nothing_for_empty_weights, without_compiler

    with replacing(vars(torch.distributed), {"is_available": lambda: False}):
        transformers.utils.is_torch_distributed_available()  # It keeps its first answer.
    # Both packages read the source of every model. Spelled as before, its folder is in the cache.
    own, folder = vars(transformers.utils.import_utils), Path(transformers.__file__).parent
    cached: Any = own.get(LISTING)
    with replacing(own, {LISTING: lambda _: cached(folder / "models")}):
        import_module("transformers.models")
    with without_compiler():
        import_module("transformers.modeling_layers")
    draw_nothing_for_empty_weights()
