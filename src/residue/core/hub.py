"""Downloads from the Hugging Face hub. `fetching` has those from plain addresses."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from residue.core.atomic import atomic
from residue.core.busy import advice, patiently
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
    from huggingface_hub import hf_hub_download

    info = look_up(name, revision, "model")
    files = [file.rfilename for file in info.siblings if "/" not in file.rfilename]
    refuse_adapter(name, files)
    with atomic(folder) as temporary:
        for file in model_files(files):
            download(hf_hub_download, name, file, revision=info.sha, local_dir=temporary)
        SOURCE.write(temporary / SOURCE_FILE, {"name": name, "revision": info.sha})


def download(client: Callable[..., Any], name: str, *arguments: Any, **options: Any) -> Any:
    """Call a library's function that downloads from the repository `name`."""
    try:
        return patiently(lambda: client(name, *arguments, **options))
    except Exception as error:  # As in `look_up`.
        raise ResidueError(
            f"the download of {name} broke off: {first_line(error)}. {advice(error, 'Try again.')}"
        ) from error


def look_up(name: str, revision: str, kind: str) -> Any:
    """Ask this first: the download clients go on for minutes with a hub that cannot be reached."""
    from huggingface_hub import HfApi

    asked: dict[str, Any] = {"revision": revision, "repo_type": kind, "timeout": SECONDS_TO_ANSWER}
    try:
        return patiently(lambda: HfApi().repo_info(name, **asked))
    except Exception as error:  # The client's errors have no common base.
        raise ResidueError(
            f"cannot get the {kind} {name} at {revision} from the hub ({first_line(error)}). "
            + advice(error, OFFLINE_ADVICE)
        ) from error
