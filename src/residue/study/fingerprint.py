"""A hash of the code behind a job, so that Snakemake re-runs it when that code changes.

The hash is of syntax trees: comments, docstrings and layout do not count, which matters when a
re-run costs hours. Nothing is imported to compute it.
"""

import ast
import hashlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from residue.study.plan.graph import Job

PACKAGE = Path(__file__).parents[1]
CONTEXT = "residue.study.jobs.context"  # Every script is handed one.

# These cannot change what a job computes.
IGNORED = {"residue.core.errors", "residue.core.progress", "residue.study.machine"}


def code_of(job: Job, script: Path) -> str:
    modules = (name.rpartition(":")[0] for name in job.classes)
    return fingerprint(script, CONTEXT, *modules) if job.rule.follows_code else ""


@cache
def fingerprint(script: Path, *modules: str) -> str:
    """Hash `script`, `modules`, and every file of this package or of the user's that they import.

    A module is a dotted name, or the path of a user's file. What such a file imports is looked for
    beside it, and in the working folder. A template beside a module, of the same name, counts too.
    """
    codes: dict[Path, str] = {}
    pending = [script]
    for name in modules:
        pending += [Path(name)] if name.endswith(".py") else _files(name, Path())
    while pending:
        if (path := pending.pop().resolve()) not in codes:
            codes[path], imported = _parse(path.read_bytes())
            if (template := path.with_suffix(".html")).is_file():
                codes[path] += template.read_text(encoding="utf-8")
            is_ours = path == script.resolve() or path.is_relative_to(PACKAGE.resolve())
            for name in imported:
                folders = [path.parent] if is_ours else [path.parent, Path()]
                pending += [file for folder in folders for file in _files(name, folder, is_ours)]
    return hashlib.sha256(repr(sorted(codes.values())).encode()).hexdigest()[:16]


def _files(name: str, folder: Path, only_ours: bool = False) -> Iterator[Path]:
    """Those that importing `name` runs: each package's `__init__.py` on the way, and the module."""
    parts = name.lstrip(".").split(".")
    if parts[0] == "residue":
        folder = PACKAGE.parent
    elif only_ours:
        return
    for _ in range(len(name) - len(name.lstrip(".")) - 1):  # As in `from .. import other`.
        folder = folder / ".."
    for count in range(1, len(parts) + 1):
        if ".".join(parts[:count]) in IGNORED:
            return
        stem = folder.joinpath(*parts[:count])
        yield from filter(Path.is_file, [stem / "__init__.py", Path(f"{stem}.py")])


class _DropDocumentation(ast.NodeTransformer):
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
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            start = "." * node.level + (f"{node.module}." if node.module else "")
            yield from (start + alias.name for alias in node.names)
