"""Cuts a starter from its answer key.

The starter says what is a task, and the key says everything else:

- a function or constant that holds `# TODO step N` in the starter keeps the starter's body;
- what only the key has is a helper of an answer, and stays out unless the code that is kept uses it;
- the rest comes from the key: imports, given code, signatures, and the docstrings with the rules.
"""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import accumulate, pairwise

from grader.course.definitions import parse
from grader.errors import InputError

TODO = re.compile(rb"# TODO step (\d+)\b")
NOT_IN_COURSE = "is not part of your course."  # what a handout says in place of a step that it leaves out
STATES_A_RULE = re.compile(rb"(?m)^[ \t\"']*\d+\.\d+ ")


@dataclass(frozen=True)
class _Part:
    """A statement of a module, or of a class that the starter has."""

    name: str
    node: ast.stmt
    above: bytes  # the blank lines and comments before it
    head: bytes  # a function's or class's lines up to the end of its docstring
    body: bytes
    below: bytes = b""  # a constant's docstring

    @property
    def step(self) -> int | None:
        todo = TODO.search(self.body)
        return int(todo[1]) if todo else None


@lru_cache(maxsize=128)
def cut(key: bytes, starter: bytes, solved: frozenset[int] = frozenset()) -> bytes:
    """The key, with the starter's stubs for each step that is not in `solved`."""
    steps = set(map(int, TODO.findall(starter)))
    if steps and steps <= solved:
        return key
    classes = _classes_with_members(starter)
    stubs = {part.name: part for part in _parts_of(starter, classes)}
    parts = list(_parts_of(key, classes))

    kept: dict[int, _Part] = {}
    for index, part in enumerate(parts):
        stub = stubs.get(part.name)
        if stub and stub.step is not None:
            kept[index] = part if stub.step in solved else replace(part, node=stub.node, body=stub.body)
        elif part.name not in classes and STATES_A_RULE.search(part.head + part.below):
            raise InputError(
                f"{part.name} states rules, and the starter has no stub for it. Write {part.name} "
                "in the starter, with the comment `# TODO step N` in its body."
            )
        elif stub or isinstance(part.node, ast.Import | ast.ImportFrom) or not index and _is_text(part.node):
            kept[index] = part
    while helpers := _helpers_used(parts, kept, classes):
        kept.update(helpers)

    text = gap = b""
    for index, part in enumerate(parts):
        if index in kept:
            text += (part.above or gap) + part.head + kept[index].body + part.below
        gap = b"" if index in kept else gap or b"\n" * part.above.startswith(b"\n")
    return text


def _classes_with_members(starter: bytes) -> set[str]:
    """The classes that are cut member by member: all but one whose whole body is a stub."""
    lines, names = starter.splitlines(), set()
    for node in parse(starter).body:
        if isinstance(node, ast.ClassDef):
            own_todo = re.compile(rb" {%d}%s" % (node.body[0].col_offset, TODO.pattern))
            if not any(map(own_todo.match, lines[node.lineno : node.end_lineno])):
                names.add(node.name)
    return names


def _helpers_used(parts: list[_Part], kept: dict[int, _Part], classes: set[str]) -> dict[int, _Part]:
    """The parts that are not kept yet, and that the kept code uses."""
    used = set()
    for part in kept.values():
        node = part.node
        roots = [*node.bases, *node.decorator_list] if isinstance(node, ast.ClassDef) else []
        nodes = [each for root in (roots if part.name in classes else [node]) for each in ast.walk(root)]
        variables = [each for each in nodes if isinstance(each, ast.Name)]
        local = {each.id for each in variables if isinstance(each.ctx, ast.Store)}
        local |= {each.arg for each in nodes if isinstance(each, ast.arg)}
        used |= {each.id for each in variables} - local
        attributes = {each.attr for each in nodes if isinstance(each, ast.Attribute)}
        used |= {f"{owner}.{attribute}" for owner in classes for attribute in attributes}
    return {i: part for i, part in enumerate(parts) if i not in kept and used & set(part.name.split(", "))}


def _parts_of(source: bytes, classes: set[str]) -> Iterator[_Part]:
    """Together they hold every line of the source."""
    lines = source.splitlines(keepends=True)
    statements = list(_statements(parse(source).body, classes))
    start = 0
    for index, (name, node, docstring) in enumerate(statements):
        first = min(each.lineno for each in (node, *getattr(node, "decorator_list", ()))) - 1
        head_end = _end_of_head(node, lines) or first
        end = head_end if name in classes else _end_with_comments(node, lines)
        below_end = max(end, docstring.end_lineno or 0) if docstring else end
        if index == len(statements) - 1:
            below_end = len(lines)
        bounds = accumulate([start, first, head_end, end, below_end], max)
        yield _Part(name, node, *(b"".join(lines[a:b]) for a, b in pairwise(bounds)))
        start = below_end


def _statements(
    body: list[ast.stmt], classes: set[str], owner: str = ""
) -> Iterator[tuple[str, ast.stmt, ast.stmt | None]]:
    """Each statement with its name, and with its docstring if it is a constant."""
    docstring = None
    for node, following in zip(body, [*body[1:], None], strict=False):
        if node is docstring:
            continue
        is_constant = isinstance(node, ast.Assign | ast.AnnAssign)
        docstring = following if is_constant and following and _is_text(following) else None
        name = owner + _name_of(node)
        yield name, node, docstring
        if isinstance(node, ast.ClassDef) and name in classes:
            yield from _statements(node.body[_is_text(node.body[0]) :], classes, f"{name}.")


def _name_of(node: ast.stmt) -> str:
    match node:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return node.name
        case ast.Assign(targets=[target, *_]) | ast.AnnAssign(target=target):
            return ast.unparse(target).strip("()")
    return ast.unparse(node).splitlines()[0]  # such as `if __name__ == '__main__':`


def _is_text(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and isinstance(getattr(node.value, "value", None), str)


def _end_of_head(node: ast.stmt, lines: list[bytes]) -> int | None:
    if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        return None
    if _is_text(node.body[0]):
        return node.body[0].end_lineno
    end = node.body[0].lineno - 1
    while end > node.lineno and lines[end - 1].lstrip()[:1] in b"#@":
        end -= 1
    return end


def _end_with_comments(node: ast.stmt, lines: list[bytes]) -> int:
    """An indented comment after a body's last statement is part of that body."""
    end = node.end_lineno or node.lineno
    for index in range(end, len(lines)):
        if lines[index].startswith(b" " * (node.col_offset + 1)) and lines[index].lstrip().startswith(b"#"):
            end = index + 1
        elif lines[index].strip():
            break
    return end
