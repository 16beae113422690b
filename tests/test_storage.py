import json

import pytest

from residue.core.atomic import atomic
from residue.core.errors import ResidueError
from residue.core.storage import FORMAT_VERSION, VERSION_KEY, read_json


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (tmp_path / "file").write_text("old")
    with pytest.raises(OSError, match="full"), atomic(tmp_path / "file") as temporary:
        temporary.write_text("half")
        raise OSError("the disk is full")
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {"file": "old"}


def test_a_folder_is_replaced_whole(tmp_path):
    for name in ("old", "new"):
        with atomic(tmp_path / "folder") as temporary:
            temporary.mkdir()
            (temporary / name).touch()
    assert [file.name for file in tmp_path.rglob("*")] == ["folder", "new"]


@pytest.mark.parametrize(
    ("content", "message"),
    [({VERSION_KEY: FORMAT_VERSION + 1}, "upgrade Residue"), ({}, "was not written by Residue")],
)
def test_a_newer_or_foreign_file_is_refused(content, message, tmp_path):
    (tmp_path / "file").write_text(json.dumps(content))
    with pytest.raises(ResidueError, match=message):
        read_json(tmp_path / "file")
