"""The process that `launch` starts, with the arguments JOB, ASKED and ANSWERED."""

import gc
import logging
import os
import sys
import threading
import warnings
from pkgutil import resolve_name
from typing import Any

import nltk

from residue.attacks.textattack.files import MESSAGE, Files
from residue.core.errors import ResidueError
from residue.text.grammar import missing_data


def work(job: str, spec: dict[str, Any], files: dict[str, Any], **arguments: Any) -> dict[str, Any]:
    # Building a WordNet swap asks NLTK's server for other languages. All we need is on disk.
    nltk.download = lambda *_, **__: True
    warnings.filterwarnings("ignore", "pkg_resources is deprecated")
    gc.set_threshold(200_000)  # Or else seconds go to sweeping the objects that imports leave.
    from residue.attacks.textattack import jobs

    recipe = resolve_name(spec["entry"])(**spec["settings"])
    if recipe.needs_tensorflow:
        import tensorflow

        # It is built for CUDA 12, and would load PyTorch's cuDNN, which is for another CUDA.
        tensorflow.config.set_visible_devices([], "GPU")
    try:
        return getattr(jobs, job)(recipe, Files(**files), **arguments)
    except ResidueError as error:
        return {"error": str(error)}
    except LookupError as error:
        if type(error) is not LookupError:  # NLTK raises the base class for missing data.
            raise
        return {"error": missing_data(files["nltk_data"], error)}


def _stop_with_parent() -> None:
    """A job that is killed must not leave a search running for hours."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


if __name__ == "__main__":
    threading.Thread(target=_stop_with_parent, daemon=True).start()
    logger = logging.getLogger("residue")
    logger.addHandler(logging.StreamHandler())
    logger.setLevel(logging.INFO)
    logger.propagate = False
    job, asked, answered = sys.argv[1:]
    MESSAGE.write(answered, work(job, **MESSAGE.read(asked)))
