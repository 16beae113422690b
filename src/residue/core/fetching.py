"""Downloads from a plain address."""

import hashlib
from http.client import HTTPException
from urllib.request import urlopen

from residue.core.busy import advice, patiently
from residue.core.errors import ResidueError
from residue.core.hub import SECONDS_TO_ANSWER

FROM_DATA_DIR = "set data_dir to a folder that holds"


def fetch(url: str, instead: str, sha256: str | None = None) -> bytes:
    """`instead` tells users how to do without this download."""
    without = f"To do without, {instead}"
    try:
        with patiently(lambda: urlopen(url, timeout=SECONDS_TO_ANSWER)) as response:
            content = response.read()
    except (OSError, HTTPException, ValueError) as error:
        raise ResidueError(f"cannot download {url} ({error}). {advice(error, without)}") from error
    if sha256 and (found := hashlib.sha256(content).hexdigest()) != sha256:
        raise ResidueError(f"{url} has SHA-256 {found}, not {sha256}. {without}")
    return content
