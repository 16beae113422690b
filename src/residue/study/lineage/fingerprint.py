"""A hash of the code behind a job, so that Snakemake re-runs it when that code changes.

The hash is of syntax trees: comments, docstrings and layout do not count, which matters when a
re-run costs hours. Nothing is imported to compute it.
"""

import ast
import hashlib
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from residue.study.home import find_workflow

PACKAGE = Path(__file__).resolve().parents[2]
CONTEXT = "residue.study.jobs.context"  # Every script is handed one.

# These cannot change what a job computes.
IGNORED = {"residue.core.errors", "residue.core.progress", "residue.study.lineage"}


@cache
def script_code(name: str) -> str:
    """The name of one of the workflow's scripts, and its hash."""
    return f"{name} {fingerprint(CONTEXT, script=find_workflow() / f'workflow/scripts/{name}.py')}"


def with_code(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Add the hash of each attack, detector or engine that they name as `module:Class`."""
    entries = {role: own.get("entry") for role, own in settings.items() if isinstance(own, dict)}
    modules = {
        role: one.rpartition(":")[0] for role, one in entries.items() if isinstance(one, str)
    }
    return {**settings, "classes_code": {role: fingerprint(one) for role, one in modules.items()}}


@cache
def fingerprint(module: str, script: Path | None = None) -> str:
    """Hash `module`, `script`, and every file of this package or of the user's that they import.

    A module is a dotted name, or the path of a user's file. What such a file imports is looked for
    beside it, and in the working folder. A template beside a module, of the same name, counts too.
    """
    codes: dict[Path, str] = {}
    pending = [Path(module).resolve()] if module.endswith(".py") else list(_files(module, Path()))
    pending += [script] if script else []
    while pending:
        if (path := pending.pop()) not in codes:
            codes[path], imported = _read(path, path == script)
            pending += imported
    return hashlib.sha256(repr(sorted(codes.values())).encode()).hexdigest()[:16]


@cache
def _read(path: Path, is_script: bool) -> tuple[str, set[Path]]:
    """A file's code, and the files that it imports."""
    code, names = _parse(path.read_bytes())
    if (template := path.with_suffix(".html")).is_file():
        code += template.read_text(encoding="utf-8")
    is_ours = is_script or path.is_relative_to(PACKAGE)
    folders = [path.parent] if is_ours else [path.parent, Path()]
    ours = [name for name in names if name.startswith("residue.") or not is_ours]
    return code, {file for name in ours for folder in folders for file in _files(name, folder)}


def _files(name: str, folder: Path) -> Iterator[Path]:
    """Those that importing `name` runs: each package's `__init__.py` on the way, and the module."""
    parts = name.lstrip(".").split(".")
    for _ in range(len(name) - len(name.lstrip(".")) - 1):  # As in `from .. import other`.
        folder = folder / ".."
    folder = PACKAGE.parent if parts[0] == "residue" else folder.resolve()
    for count in range(1, len(parts) + 1):
        if ".".join(parts[:count]) in IGNORED:
            return
        yield from _own_files(folder, *parts[:count])


@cache
def _own_files(folder: Path, *parts: str) -> list[Path]:
    stem = folder.joinpath(*parts)
    return list(filter(Path.is_file, [stem / "__init__.py", Path(f"{stem}.py")]))


class _DropDocumentation(ast.NodeTransformer):
    def visit(self, node: ast.AST) -> Any:
        """Most nodes lie in expressions, which hold no statement."""
        return node if isinstance(node, ast.expr) else super().visit(node)

    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        return None if isinstance(node.value, ast.Constant) else node

    def visit_If(self, node: ast.If) -> ast.AST | None:
        only_for_types = isinstance(node.test, ast.Name) and node.test.id == "TYPE_CHECKING"
        return None if only_for_types else self.generic_visit(node)

    def visit_Assign(self, node: ast.Assign) -> ast.AST | None:
        return None if ast.unparse(node.targets[0]) == "__version__" else node


@cache
def _parse(source: bytes) -> tuple[str, tuple[str, ...]]:
    tree = _DropDocumentation().visit(ast.parse(source))
    return ast.unparse(tree), tuple(_imports(tree))


def _imports(tree: ast.AST) -> Iterator[str]:
    for node in ast.iter_child_nodes(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            start = "." * node.level + (f"{node.module}." if node.module else "")
            yield from (start + alias.name for alias in node.names)
        elif not isinstance(node, ast.expr):
            yield from _imports(node)
