"""The word lists that attacks read: counter-fitted neighbours, stop words and a tagger."""

import io
import json
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from residue.core.atomic import atomic
from residue.core.errors import ResidueError
from residue.core.fetching import FROM_DATA_DIR, fetch

# Their places in `data_dir`, and under resources/.
NEIGHBOURS_FILE = "counter_fitted/counterfitted_neighbors.json"
NLTK_FOLDER = "nltk_data"


@dataclass(frozen=True)
class Download:
    url: str
    sha256: str | None = None  # Unknown only where the address names a commit.


_GITHUB = "https://raw.githubusercontent.com"
_NLTK = f"{_GITHUB}/nltk/nltk_data/5db857e6f7df11eabb5e5665836db9ec8df07e28/packages"

NEIGHBOURS = Download(
    f"{_GITHUB}/robinjia/certified-word-sub/42006fe9ea68663443be794a96d9daccfc664dc4"
    "/data/counterfitted_neighbors.json",
    "103247143f39bd5dd66850f3a912393392641dbd98093c61e2b24a4cc8a96fb0",
)
NLTK_PACKAGES = (
    Download(f"{_NLTK}/corpora/stopwords.zip"),
    Download(f"{_NLTK}/taggers/universal_tagset.zip"),
    # The tagger as JSON. Its older package is a pickle.
    Download(
        f"{_GITHUB}/nltk/nltk_data/gh-pages/packages/taggers/averaged_perceptron_tagger_eng.zip",
        "6025f530624335c67d6547d44757b357b4e79bae030a0383e9887a92c1718f0b",
    ),
)


def read_neighbours(path: Path) -> dict[str, list[str]]:
    try:
        return dict(json.loads(path.read_text("utf-8")))
    except (OSError, TypeError, ValueError) as error:
        raise ResidueError(f"{path} is not a table of neighbours: {error}") from error


def download_neighbours(
    path: Path, download: Download = NEIGHBOURS, advice: str = FROM_DATA_DIR
) -> None:
    content = fetch(download.url, f"{advice} {NEIGHBOURS_FILE}", download.sha256)
    with atomic(path) as temporary:
        temporary.write_bytes(content)


def download_nltk_data(
    folder: Path, packages: Sequence[Download] = NLTK_PACKAGES, advice: str = FROM_DATA_DIR
) -> None:
    with atomic(folder) as temporary:
        for package in packages:
            content = io.BytesIO(fetch(package.url, f"{advice} {NLTK_FOLDER}/", package.sha256))
            if not zipfile.is_zipfile(content):
                raise ResidueError(f"{package.url} gave something other than a zip file")
            with zipfile.ZipFile(content) as archive:
                archive.extractall(temporary / package.url.split("/")[-2])
