"""Attack text classifiers, and detect the residue that attacks leave in their embeddings."""

import os

__version__ = "0.1.0"

# On a GPU, transformers would otherwise fetch native code from the hub for layers such as GELU.
os.environ["USE_HUB_KERNELS"] = "0"


def __getattr__(name: str) -> object:
    """`from residue import Guard`, without making every import of the package a slow one."""
    if name in ("Guard", "Verdict"):
        from residue import guard

        return getattr(guard, name)
    if name == "ResidueError":
        from residue.core.errors import ResidueError

        return ResidueError
    raise AttributeError(f"module 'residue' has no attribute {name!r}")
