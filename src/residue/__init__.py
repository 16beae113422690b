"""Attack text classifiers, and detect the residue that attacks leave in their embeddings."""

import os
from pkgutil import resolve_name

__version__ = "0.1.0"

# On a GPU, transformers would otherwise fetch native code from the hub for layers such as GELU.
os.environ["USE_HUB_KERNELS"] = "0"

_PUBLIC = {
    "Guard": "residue.guard",
    "Verdict": "residue.guard",
    "ResidueError": "residue.core.errors",
}


def __getattr__(name: str) -> object:
    """`from residue import Guard`, without making every import of the package a slow one."""
    if name not in _PUBLIC:
        raise AttributeError(f"module 'residue' has no attribute {name!r}")
    return resolve_name(f"{_PUBLIC[name]}:{name}")
