"""Import transformers seconds sooner, in a process that is ours alone and runs only text models."""

import gc
import importlib
import sys
from typing import Any

# Transformers imports these if they are installed, for images, object detection and generation.
# Triton is for compiling, and later releases list each of its frozen objects as a leak at exit.
UNUSED = ("scipy", "sklearn", "torchvision", "triton")


def import_transformers() -> None:
    """Transformers then takes `UNUSED` to be missing for good. We can still import them."""
    if "transformers" in sys.modules:
        return
    # None is how Python marks a module as not to be found.
    hidden: dict[str, Any] = dict.fromkeys(name for name in UNUSED if name not in sys.modules)
    sys.modules.update(hidden)
    # The imports leave a million objects that live until exit, where each sweep would visit them.
    gc.disable()
    try:
        importlib.import_module("transformers.modeling_layers")
    finally:
        gc.freeze()
        gc.enable()
        for name in hidden:
            del sys.modules[name]
