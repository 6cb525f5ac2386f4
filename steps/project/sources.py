"""Edits a Python file statement by statement, and leaves its other lines and its comments alone."""

import ast
import io
import re
import tokenize
from collections.abc import Callable
from importlib.util import decode_source

from grader.api.commands import parse

Rename = Callable[[str], str]  # a module's name in the project, given its name in the lab


def edit_statements(source: bytes, edit: Callable[[ast.stmt, str], str]) -> bytes:
    """`edit` gets each statement and its text, and returns that text or another. Raises SyntaxError."""
    tree, text = parse(source), decode_source(source).encode()  # ast counts columns in bytes of UTF-8
    line_starts = [0, *(found.end() for found in re.finditer(b"\n", text))]
    statements = [node for node in ast.walk(tree) if isinstance(node, ast.stmt)]
    pieces, done = [], 0
    for node in sorted(statements, key=lambda node: (node.lineno, node.col_offset)):
        start = line_starts[node.lineno - 1] + node.col_offset
        end = line_starts[(node.end_lineno or node.lineno) - 1] + (node.end_col_offset or 0)
        old = text[start:end].decode()
        if start >= done and (new := edit(node, old)) != old:
            pieces += [text[done:start].decode(), new]
            done = end
    encoding, _ = tokenize.detect_encoding(io.BytesIO(source).readline)
    return ("".join([*pieces, text[done:].decode()]).rstrip() + "\n").encode(encoding)


def renamed_import(node: ast.stmt, text: str, rename: Rename) -> str:
    """An import that binds the same names as before, from the modules' new places."""
    match node:
        case ast.ImportFrom(module=str(module), level=0):
            return "from" + text.removeprefix("from").replace(module, rename(module), 1)
        case ast.Import(names=aliases) if any(rename(alias.name) != alias.name for alias in aliases):
            return "; ".join(_import_of(alias, rename) for alias in aliases)
    return text


def is_main_guard(node: ast.stmt) -> bool:
    return isinstance(node, ast.If) and ast.unparse(node.test) == "__name__ == '__main__'" and not node.orelse


def _import_of(alias: ast.alias, rename: Rename) -> str:
    if rename(alias.name) == alias.name:
        return f"import {ast.unparse(alias)}"
    package, _, name = rename(alias.name).rpartition(".")
    if alias.asname or "." not in alias.name:
        return f"from {package} import {ast.unparse(ast.alias(name, alias.asname))}"
    # `import support.toolbox` loads the module, and binds the name `support`.
    return f"import {package}.{name}; {_import_of(ast.alias(alias.name.partition('.')[0]), rename)}"
