"""Downloads from a plain address. Only download rules use this."""

import hashlib
from http.client import HTTPException
from urllib.request import urlopen

from residue.errors import ResidueError
from residue.hub import SECONDS_TO_ANSWER


def fetch(url: str, place: str, sha256: str | None = None) -> bytes:
    """`place` is what a `data_dir` must hold to do without this download."""
    advice = f"To do without, set data_dir to a folder that holds {place}"
    try:
        with urlopen(url, timeout=SECONDS_TO_ANSWER) as response:
            content = response.read()
    except (OSError, HTTPException, ValueError) as error:
        raise ResidueError(f"cannot download {url} ({error}). {advice}") from error
    if sha256 not in (None, found := hashlib.sha256(content).hexdigest()):
        raise ResidueError(f"{url} has SHA-256 {found}, not {sha256}. {advice}")
    return content
