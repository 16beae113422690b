"""A hash of the code behind a job, so that Snakemake re-runs it when that code changes.

The hash is of syntax trees: comments, docstrings and layout do not count, which matters when a
re-run costs hours. Nothing is imported to compute it.
"""

import ast
import hashlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parent

# These cannot change what a job computes.
IGNORED = {"residue", "residue.errors", "residue.progress"}


def fingerprint(script: Path, *modules: str) -> str:
    """Hash `script`, `modules`, and every module of this package that they import at any depth."""
    code, imported = _parse(script)
    codes = {"": code}
    pending = [*imported, *modules]
    while pending:
        name = pending.pop()
        path = PACKAGE.parent.joinpath(*name.split(".")).with_suffix(".py")
        if name.startswith("residue.") and name not in {*codes, *IGNORED} and path.is_file():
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
