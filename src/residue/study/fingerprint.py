"""A hash of the code behind a job, so that Snakemake re-runs it when that code changes.

The hash is of syntax trees: comments, docstrings and layout do not count, which matters when a
re-run costs hours. Nothing is imported to compute it.
"""

import ast
import hashlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parents[1]

# These cannot change what a job computes.
IGNORED = {"job", "residue.core.errors", "residue.study.machine", "residue.core.progress"}


@cache
def fingerprint(script: Path, *modules: str) -> str:
    """Hash `script`, `modules`, and all that they import from this package or beside `script`.

    A module may also be a user's file. Of what that imports, only this package is followed.
    """
    codes = {}
    pending = [script.stem, *modules]
    while pending:
        name = pending.pop()
        folder = PACKAGE.parent if name.startswith("residue.") else script.parent
        path = folder.joinpath(*name.split(".")).with_suffix(".py")
        path = Path(name) if name.endswith(".py") else path
        if name not in codes and name not in IGNORED and path.is_file():
            codes[name], imported = _parse(path)
            pending += imported
    return hashlib.sha256(repr(sorted(codes.items())).encode()).hexdigest()[:16]


class _DropDocumentation(ast.NodeTransformer):
    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        return None if isinstance(node.value, ast.Constant) else node

    def visit_If(self, node: ast.If) -> ast.AST | None:
        only_for_types = isinstance(node.test, ast.Name) and node.test.id == "TYPE_CHECKING"
        return None if only_for_types else self.generic_visit(node)


@cache
def _parse(path: Path) -> tuple[str, tuple[str, ...]]:
    tree = _DropDocumentation().visit(ast.parse(path.read_bytes()))
    return ast.unparse(tree), tuple(_imports(tree))


def _imports(tree: ast.AST) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield node.module
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
