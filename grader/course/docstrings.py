"""Rewrites the docstrings that hold the rules, and leaves every other byte of a file alone."""

import ast
import codecs
import re
from collections.abc import Mapping

from grader.course.definitions import Definition, definitions_in, parse


def docstrings_in(source: bytes) -> dict[str, bytes]:
    """Each definition's docstring as it is written, with its quotes, moved to the left margin."""
    lines, found = _lines(source), {}
    for name, node in _docstring_nodes(source).items():
        margin = lines[node.lineno - 1][: node.col_offset]
        written = lines[node.lineno - 1 : node.end_lineno]
        written[-1] = written[-1][: node.end_col_offset]
        found[name] = b"\n".join(line.removeprefix(margin).rstrip(b"\r\n") for line in written)
    return found


def with_docstrings(source: bytes, docstrings: Mapping[str, bytes]) -> bytes:
    """A function with no docstring gets one. One that is written on a single line is left as it is."""
    lines, nodes, definitions = _lines(source), _docstring_nodes(source), definitions_in(source)
    newline = ending[0] if (ending := re.search(rb"\r\n|\n|\r", source)) else b"\n"
    for name in sorted(set(docstrings) & set(definitions), key=lambda name: -definitions[name].first_line):
        node = nodes.get(name) or _first_statement(definitions[name])
        if node is None or (margin := lines[node.lineno - 1][: node.col_offset]).strip():
            continue
        text = newline.join(margin + line if line else line for line in docstrings[name].splitlines())
        start = node.lineno - 1
        if name in nodes:
            end = node.end_lineno or node.lineno
            lines[start:end] = [text + lines[end - 1][node.end_col_offset :]]
        else:
            while not lines[start - 1].strip() or lines[start - 1].lstrip().startswith((b"#", b"@")):
                start -= 1
            lines.insert(start, text + newline)
    return codecs.BOM_UTF8 * source.startswith(codecs.BOM_UTF8) + b"".join(lines)


def _lines(source: bytes) -> list[bytes]:
    return source.removeprefix(codecs.BOM_UTF8).splitlines(keepends=True)


def _first_statement(definition: Definition) -> ast.stmt | None:
    body: list[ast.stmt] = getattr(definition.code, "body", [])
    return body[0] if body else None


def _docstring_nodes(source: bytes) -> dict[str, ast.stmt]:
    """A function's docstring is its first statement, and a constant's is the statement after it."""
    strings = sorted(
        (node for node in ast.walk(parse(source)) if isinstance(node, ast.Expr)), key=lambda node: node.lineno
    )
    return {
        name: _first_statement(definition) or next(n for n in strings if n.lineno >= definition.last_line)
        for name, definition in definitions_in(source).items()
        if definition.docstring
    }
