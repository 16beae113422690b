import os
import subprocess
import sys
from pathlib import Path

import pytest
from snakemake.cli import parse_args, parse_config

from residue.cli.app import main
from residue.cli.running import launcher
from residue.cli.running.launcher import snakemake_arguments
from residue.core.errors import ResidueError


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


@pytest.fixture
def root(tmp_path, monkeypatch):
    """A packaged workflow, seen from an empty folder."""
    root = tmp_path / "packaged"
    write(
        root / "Snakefile", "rule a:\n    output: 'a.txt'\n    shell: 'command -v python > a.txt'"
    )
    write(root / "profiles/default/profile.yaml", "latency-wait: 77")
    write(root / "profiles/cluster/profile.yaml", "jobs: 50")
    write(root / "studies/big.yaml", "study: big")
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    monkeypatch.delenv("SNAKEMAKE_PROFILE", raising=False)
    return root


def parsed(line, root):
    """What Snakemake itself makes of our arguments."""
    return parse_args(snakemake_arguments(line.split(), root))[1]


@pytest.mark.parametrize("line", ["", "table1", "-n --config aa=1", "--profile none", "-- table1"])
def test_all_cores_are_the_default(root, line):
    assert "--cores all" in " ".join(snakemake_arguments(line.split(), root))


@pytest.mark.parametrize("line", ["-c1", "-nc 1", "--cores=1", "-j 3", "--profile cluster"])
def test_the_users_cores_jobs_or_profile_win(root, line):
    assert "all" not in snakemake_arguments(line.split(), root)


@pytest.mark.parametrize("line", ["table1 report --config aa=1", "--config aa=1 -- table1 report"])
def test_targets_are_not_swallowed(root, line):
    assert parsed(line, root).targets == ["table1", "report"]


def test_the_workflows_default_profile_loads_beside_another(root):
    Path("default").mkdir()
    options = parsed("--profile cluster cluster", root)
    assert (options.latency_wait, options.jobs, options.targets) == (77, 50, ["cluster"])


@pytest.mark.parametrize("space", " =")
def test_local_files_come_before_packaged_ones(root, space):
    line = f"--profile{space}cluster --configfile{space}studies/big.yaml"
    assert list(map(Path, parsed(line, root).configfile)) == [root / "studies/big.yaml"]
    write(Path("studies/big.yaml"), "study: mine")
    write(Path("cluster/profile.yaml"), "jobs: 2")
    options = parsed(line, root)
    assert (list(map(Path, options.configfile)), options.jobs) == ([Path("studies/big.yaml")], 2)


def test_a_nested_key_may_be_spelled_with_dots(root):
    given = parsed("--config window.size=3 window.step=2 aa.b.c=[x,y] seeds=[1]", root).config
    assert parse_config(given) == {
        "window": {"size": "3", "step": "2"},
        "aa": {"b": {"c": ["x", "y"]}},
        "seeds": ["1"],
    }


@pytest.mark.parametrize("entry", ["table4", "a.b=1", "=1", "a/b=1"])
def test_a_setting_of_another_form_is_refused_in_one_line(root, entry):
    with pytest.raises(ResidueError, match="--config takes KEY=VALUE"):
        parsed(f"--config seeds=[1] {entry}", root)


def test_a_missing_config_file_gets_advice(root):
    with pytest.raises(ResidueError, match=r"Residue has studies/big\.yaml"):
        parsed("--configfile studies/bog.yaml", root)
    with pytest.raises(ResidueError, match="table1: put targets before --configfile"):
        parsed("--configfile studies/big.yaml table1", root)


def test_the_command_passes_its_arguments_on_as_typed(monkeypatch):
    calls = []
    monkeypatch.setenv("PATH", os.environ["PATH"])
    monkeypatch.setattr(launcher, "main", lambda arguments: sys.exit(calls.append(arguments)))
    with pytest.raises(SystemExit):
        main(["run", "-n", "--quiet", "--", "table1"])
    assert calls[0][-4:] == ["-n", "--quiet", "--", "table1"]
    assert str(Path(__file__).resolve().parents[1] / "Snakefile") in calls[0]


def test_without_the_extra_it_says_what_to_install(residue, monkeypatch):
    monkeypatch.setitem(sys.modules, "snakemake", None)
    code, _, error = residue("run")
    assert code == 1
    assert ".[study]" in error


@pytest.mark.workflow
def test_it_runs_here_without_activation_and_passes_on_the_exit_code(root):
    code = "from residue.cli.running.launcher import *; launch(sys.argv[2:], Path(sys.argv[1]))"
    command = [sys.executable, "-c", code, root, "--snakemake-output"]
    environment = {**os.environ, "PATH": os.defpath}
    assert subprocess.run(command, env=environment).returncode == 0
    assert Path(Path("a.txt").read_text().strip()).parent == Path(sys.executable).parent
    assert subprocess.run([*command, "no_such_target"], env=environment).returncode == 1
