"""Downloads from the Hugging Face hub. `fetching` has those from plain addresses."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from residue.core.atomic import atomic
from residue.core.errors import ResidueError, first_line
from residue.core.storage import SOURCE, SOURCE_FILE

SECONDS_TO_ANSWER = 15

OFFLINE_ADVICE = (
    "Without the hub, set data_dir to a folder of <name>/{train,test}.parquet, "
    "and give each model as a folder."
)


def model_files(names: list[str]) -> list[str]:
    """The weights, in one format, the config and the tokenizer. Never code."""
    weights = ".safetensors" if any(name.endswith(".safetensors") for name in names) else ".bin"
    return [name for name in names if name.endswith((weights, ".json", ".txt", ".model"))]


def refuse_adapter(model: str | Path, files: Iterable[str]) -> None:
    """Transformers may load the base model in its place, and say nothing."""
    if "adapter_config.json" in files:
        raise ResidueError(
            f"{model} holds a PEFT adapter: merge it into its base model with merge_and_unload(), "
            "and save that and the tokenizer in a new folder with save_pretrained"
        )


def download_model(name: str, revision: str, folder: Path) -> None:
    from huggingface_hub import snapshot_download

    info = look_up(name, revision, "model")
    files = [file.rfilename for file in info.siblings if "/" not in file.rfilename]
    refuse_adapter(name, files)
    wanted = model_files(files)
    with atomic(folder) as temporary:
        with downloading(name):
            snapshot_download(name, revision=revision, allow_patterns=wanted, local_dir=temporary)
        SOURCE.write(temporary / SOURCE_FILE, {"name": name, "revision": info.sha})


@contextmanager
def downloading(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # As in `look_up`.
        raise ResidueError(f"the download of {name} broke off: {first_line(error)}") from error


def look_up(name: str, revision: str, kind: str) -> Any:
    """Ask the hub about a repository, once: the download clients retry for minutes."""
    from huggingface_hub import HfApi

    try:
        return HfApi().repo_info(name, revision=revision, repo_type=kind, timeout=SECONDS_TO_ANSWER)
    except Exception as error:  # The client's errors have no common base.
        cause = first_line(error)
        raise ResidueError(
            f"cannot get the {kind} {name} at {revision} from the hub ({cause}). {OFFLINE_ADVICE}"
        ) from error
