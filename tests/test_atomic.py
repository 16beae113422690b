"""What is written appears whole, where and as the user had it, and leaves nothing behind."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest

from residue.cli.options import check_file_output, check_writable
from residue.core import scratch
from residue.core.atomic import atomic, write_text
from residue.core.errors import ResidueError

WRITER = """
import sys
from residue.core.atomic import atomic
from residue.core.scratch import scratch_folder
with atomic(sys.argv[1]) as temporary, scratch_folder() as folder:
    temporary.write_text("private")
    (folder / "copy").write_text("private")
    print(flush=True)
    sys.stdin.read()
"""


@contextmanager
def writer(folder, *prefix):
    """Another process, in the middle of writing `out`. Its temporary folder is `folder` too."""
    command = [*prefix, sys.executable, "-c", WRITER, folder / "out"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env=os.environ | {"TMPDIR": str(folder)}, **pipes) as process:
        assert process.stdout.readline()
        yield process


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (tmp_path / "file").write_text("old")
    with pytest.raises(OSError, match="full"), atomic(tmp_path / "file") as temporary:
        temporary.write_text("half")
        raise OSError("the disk is full")
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {"file": "old"}


def write_folder(path, *files):
    with atomic(path) as temporary:
        temporary.mkdir()
        for name in files:
            (temporary / name).touch()


def test_a_folder_is_replaced_whole_and_keeps_its_permissions(tmp_path):
    write_folder(folder := tmp_path / "folder", "old", "both")
    folder.chmod(0o710)
    (folder / "both").chmod(0o604)
    write_folder(folder, "both", "new")
    assert (names(tmp_path), names(folder)) == (["folder"], ["both", "new"])
    assert [path.stat().st_mode & 0o777 for path in (folder, folder / "both")] == [0o710, 0o604]


def test_a_stop_between_the_two_renames_gives_the_old_folder_back(tmp_path, monkeypatch):
    write_folder(tmp_path / "folder", "old")
    monkeypatch.setattr(Path, "replace", lambda *_: sys.exit(143))
    with pytest.raises(SystemExit):
        write_folder(tmp_path / "folder", "new")
    assert (names(tmp_path), names(tmp_path / "folder")) == (["folder"], ["old"])


def test_a_file_is_written_through_a_link_and_keeps_its_permissions(tmp_path):
    link, real = tmp_path / "link", tmp_path / "elsewhere/real"
    link.symlink_to("elsewhere/real")
    write_text(link, "old")
    real.chmod(0o600)
    with ThreadPoolExecutor() as pool:  # Where no signal handler may be set.
        pool.submit(write_text, link, "new").result()
    assert link.is_symlink()
    assert (real.read_text(), real.stat().st_mode & 0o777) == ("new", 0o600)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_nothing(tmp_path, number, request):
    before = signal.signal(number, signal.SIG_DFL)  # The tests themselves may run under nohup.
    request.addfinalizer(lambda: signal.signal(number, before))
    with writer(tmp_path) as process:
        assert len(names(tmp_path)) == 2
        process.send_signal(number)
        assert process.wait() == 128 + number
    assert names(tmp_path) == []


def test_under_nohup_a_hangup_stops_nothing(tmp_path):
    with writer(tmp_path, "nohup") as process:
        process.send_signal(signal.SIGHUP)
    assert (process.returncode, names(tmp_path)) == (0, ["out"])


def test_the_next_write_removes_a_killed_job_s_scratch_and_no_live_job_s(tmp_path):
    with writer(tmp_path):
        live = names(tmp_path)
        with writer(tmp_path) as killed:
            killed.kill()
        assert len(names(tmp_path)) == 4
        write_text(tmp_path / "next", "")
        assert names(tmp_path) == [*live, "next"]
    assert names(tmp_path) == ["next", "out"]


def test_another_machine_s_scratch_goes_only_once_it_has_long_been_idle(tmp_path, monkeypatch):
    with writer(tmp_path) as killed:
        killed.kill()
    (tmp_path / ".partial-notes").mkdir()
    monkeypatch.setattr(scratch.platform, "node", lambda: "another node")
    write_text(tmp_path / "next", "")
    assert len(names(tmp_path)) == 4
    later = time.time() + 8 * 24 * 3600
    monkeypatch.setattr(scratch.time, "time", lambda: later)
    write_text(tmp_path / "next", "")
    assert names(tmp_path) == [".partial-notes", "next"]


@pytest.mark.parametrize(
    ("out", "message"),
    [
        ("nope/../in.csv", "is the input file"),
        ("here/in.csv", "is the input file"),
        ("soft.csv", "is the input file"),
        ("hard.csv", "is the input file"),
        ("weights.csv", "is a link to .*model.safetensors"),
        ("page.csv", "is a link to .*page.html"),
        ("loop.csv", "leads back to itself"),
        ("pipe.csv", "not a plain file"),
    ],
)
def test_an_output_reaches_no_other_file_by_any_path(tmp_path, monkeypatch, out, message):
    monkeypatch.chdir(tmp_path)
    Path("in.csv").touch()
    Path("model.safetensors").touch()
    Path("hard.csv").hardlink_to("in.csv")
    os.mkfifo("pipe.csv")
    Path("here").symlink_to(".")
    links = {"soft": "in.csv", "weights": "model.safetensors", "page": "page.html"}
    for name, target in (links | {"loop": "loop.csv"}).items():
        Path(f"{name}.csv").symlink_to(target)
    with pytest.raises(ResidueError, match=message):
        check_file_output("--out", Path(out), Path("in.csv"), ".csv")


def test_a_guard_s_folder_cannot_hide_behind_a_missing_one(tmp_path):
    with pytest.raises(ResidueError, match="a folder that does not exist"):
        check_writable("--out", tmp_path / "nope/../model")
