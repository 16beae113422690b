"""Find the masked language model that a guard consults."""

import logging
from pathlib import Path

from residue.core.busy import advice
from residue.core.errors import ResidueError, first_line
from residue.core.hub import download, look_up
from residue.detectors.second_look.defaults import LANGUAGE_MODEL
from residue.victims.own.model import locate_model

logger = logging.getLogger("residue")

REVISION = "12040accade4e8a0f71eabdb258fecc2e7e948be"  # Of `LANGUAGE_MODEL`.
FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")


def locate_language_model(name: str, remedy: str) -> str:
    """The default is pinned, so once it is cached, the hub is not asked again."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        if name != LANGUAGE_MODEL:
            return locate_model(name)
        paths = [try_to_load_from_cache(name, file, revision=REVISION) for file in FILES]
        if not all(isinstance(path, str) for path in paths):
            look_up(name, REVISION, "model")
            logger.info("downloading the language model %s", name)
            paths = [download(hf_hub_download, name, file, revision=REVISION) for file in FILES]
    except ResidueError as error:
        cause = first_line(error.__cause__ or error)
        raise ResidueError(
            f"cannot get the language model {name} ({cause}). {advice(error, remedy)}"
        ) from error
    return str(Path(str(paths[0])).parent)
