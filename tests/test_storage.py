import json

import pytest

from residue.core.errors import ResidueError
from residue.core.storage import VERSION_KEY, JsonFormat


@pytest.mark.parametrize(
    ("content", "message"),
    [({VERSION_KEY: 3}, "upgrade Residue"), ({}, "was not written by Residue")],
)
def test_a_newer_or_foreign_file_is_refused(content, message, tmp_path):
    (tmp_path / "file").write_text(json.dumps(content))
    with pytest.raises(ResidueError, match=message):
        JsonFormat("notes", 2).read(tmp_path / "file")
