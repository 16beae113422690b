"""What `pip install` and `make install` give."""

import ast
import os
import platform
import re
import runpy
import subprocess
import sys
import tomllib
from importlib import metadata
from pathlib import Path

import grimp
import pytest
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[1]


def names(requirements):
    return {re.match(r"[\w-]+", line)[0].lower().replace("_", "-") for line in requirements}


def test_each_import_is_declared_and_pinned_and_the_guard_needs_no_extra():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    light, study = names(project["dependencies"]), names(project["optional-dependencies"]["study"])
    assert light | study <= names((ROOT / "envs/core.txt").read_text().splitlines())
    assert not light & {"snakemake", "datasets", "torchvision", "seaborn", "matplotlib", "uv"}

    graph = grimp.build_graph("residue", include_external_packages=True, cache_dir=None)
    owners = metadata.packages_distributions()
    outside = {name for name in graph.modules if name.partition(".")[0] != "residue"}
    assert "torch" in outside
    for package in outside - sys.stdlib_module_names:
        for module in graph.find_modules_that_directly_import(package):
            if not module.startswith("residue.attacks.textattack."):  # It has its own pins.
                for_study = module.startswith(
                    (
                        "residue.study.",
                        "residue.cli.running.",
                        "residue.victims.training.low_rank",
                        "residue.victims.image.vgg",
                        "residue.text.grammar",
                        "residue.text.inflection",
                    )
                )
                allowed = light | study if for_study else light
                assert names(owners[package]) & allowed, f"{module} imports {package}"


def test_the_pins_lie_within_what_the_package_asks_for():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    pins = re.findall(r"^([\w-]+)==(\S+)", (ROOT / "envs/core.txt").read_text(), re.MULTILINE)
    asked = map(Requirement, project["dependencies"] + project["optional-dependencies"]["study"])
    for wanted in asked:
        assert all(version in wanted.specifier for name, version in pins if name == wanted.name)


def test_every_name_that_a_script_or_benchmark_imports_from_the_package_exists():
    files = [*ROOT.glob("workflow/scripts/*.py"), *ROOT.glob("benchmarks/*.py")]
    imports = [
        node
        for file in files
        for node in ast.walk(ast.parse(file.read_text()))
        if isinstance(node, ast.ImportFrom) and node.module.partition(".")[0] == "residue"
    ]
    assert len(imports) > len(files)
    for node in imports:
        try:
            exec(ast.unparse(node), {})
        except ModuleNotFoundError as error:
            assert error.name == "textattack"  # It has an environment of its own.


def test_make_keeps_the_build_of_pytorch_until_another_is_asked_for(tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/uv").write_text('#!/bin/sh\necho "uv $*"; cat')
    (tmp_path / "bin/uv").chmod(0o755)

    def install(*arguments, **variables):
        command = ["make", "--silent", "install", f"VENV={tmp_path}", *arguments]
        env = {"PATH": os.environ["PATH"], **variables}
        said = subprocess.check_output(command, cwd=ROOT, env=env, text=True)
        backend = re.findall(r"--torch-backend (\S+)", said)
        return said and (backend, "--reinstall" in said, "\nnvidia-" in said, "\ntorch==" in said)

    assert install() == ([], False, True, True)
    assert install("TORCH=cu126") == (["cu126"], True, False, True)
    assert not install()
    assert install("--what-if=pyproject.toml") == (["cu126"], False, False, True)
    assert install(UV_TORCH_BACKEND="cpu") == (["cpu"], True, False, True)
    assert install("TORCH=") == ([], True, True, True)


@pytest.mark.parametrize(
    ("python", "system", "machine", "release", "lacking"),
    [
        ((3, 14), "Linux", "aarch64", "2.28", None),
        ((3, 11), "Darwin", "arm64", "14.0", None),
        ((3, 10), "Linux", "x86_64", "2.36", "Python"),
        ((3, 15), "Linux", "x86_64", "2.36", "Python"),
        ((3, 11), "Linux", "x86_64", "2.17", "glibc 2.28"),
        ((3, 11), "Darwin", "arm64", "13.6.1", "macOS 14"),
        ((3, 11), "Darwin", "x86_64", "15.1", "Apple silicon"),
    ],
)
def test_a_platform_without_wheels_is_named_at_once(
    monkeypatch, python, system, machine, release, lacking
):
    problem = runpy.run_path(str(ROOT / "envs/check_platform.py"))["problem"]
    with monkeypatch.context() as patch:
        patch.setattr(sys, "version_info", python)
        patch.setattr(platform, "system", lambda: system)
        patch.setattr(platform, "machine", lambda: machine)
        patch.setattr(platform, "mac_ver", lambda: [release])
        patch.setattr(platform, "libc_ver", lambda: ("glibc", release))
        found = problem()
    assert lacking in found if lacking else found is None
