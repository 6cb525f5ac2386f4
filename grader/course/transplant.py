"""Moves named functions and constants from one file to another, and leaves every other byte alone."""

import ast
import codecs
import re

from grader.course.definitions import Definition, definitions_in, imports_in, parse
from grader.course.outline import outline
from grader.errors import InputError


def changed_names(before: bytes, after: bytes) -> list[str]:
    """The functions and constants of `after` that `before` lacks, or has in another form."""
    old = {name: _text(before, definition) for name, definition in definitions_in(before).items()}
    new = definitions_in(after)
    classes = {name.rpartition(".")[0] for name in new} & set(old)
    return [name for name in new if name not in classes and old.get(name) != _text(after, new[name])]


def transplant(original: bytes, donor: bytes, names: list[str]) -> bytes:
    """The original, with the donor's definitions of these names.

    Raises InputError where the original has no place for a name.
    """
    target, parts = _Target(original), definitions_in(donor)
    for name in names:
        try:
            target.put(name, _text(donor, parts[name]), list(parts))
        except SyntaxError as error:
            raise InputError(
                f"{name} was not found, and line {error.lineno} has a syntax error. Fix that line first."
            ) from None
    try:
        for name in names:
            target.supply_globals(name, donor)
    except SyntaxError:
        pass  # the error is somewhere else in the file, and the next check points to it
    return target.bom + target.source


class _Target:
    def __init__(self, source: bytes) -> None:
        self.bom = codecs.BOM_UTF8 if source.startswith(codecs.BOM_UTF8) else b""
        self.source = source.removeprefix(self.bom)
        ending = re.search(rb"\r\n|\n|\r", source)
        self.newline = ending[0] if ending else b"\n"

    def definitions(self) -> dict[str, Definition]:
        try:
            return definitions_in(self.source)
        except SyntaxError:  # a learner often resets a step because it does not parse
            return outline(self.source)

    def put(self, name: str, text: bytes, order: list[str]) -> None:
        present = self.definitions()
        if own := present.get(name):
            self.splice(own.first_line - 1, own.last_line, text, like_line=own.first_line)
            return
        owner = name.rpartition(".")[0]
        siblings = [n for n in order[: order.index(name)] if n in present and n.rpartition(".")[0] == owner]
        if siblings:
            before = present[siblings[-1]]
            gap = b"\n" if owner else b"\n\n"
            self.splice(before.last_line, before.last_line, gap + text, like_line=before.first_line)
        elif owner:
            raise InputError(f"{name} has no place to go: put back the class {owner} first.")
        else:
            line = self.end_of_imports()
            self.splice(line, line, b"\n\n" + text)

    def supply_globals(self, name: str, donor: bytes) -> None:
        """Bring over the imports, constants and methods that this definition uses and the file lacks."""
        parts, offered = definitions_in(donor), imports_in(donor)
        code = parse(b"if 1:\n" + _indented(_text(donor, parts[name]), b" "))
        used = {node.id for node in ast.walk(code) if isinstance(node, ast.Name)}
        attributes = {node.attr for node in ast.walk(code) if isinstance(node, ast.Attribute)}
        used |= {part for part in parts if "." in part and part.rpartition(".")[2] in attributes}
        for needed in sorted(used - {name}):
            imported, present = imports_in(self.source), self.definitions()
            if needed in offered and needed not in imported and needed not in present:
                line = self.end_of_imports()
                self.splice(line, line, offered[needed])
            elif needed in offered and imported.get(needed, offered[needed]) != offered[needed]:
                self.import_locally(name, offered[needed])  # as after `from time import time`
            elif needed in parts and needed not in present and needed not in imported:
                self.put(needed, _text(donor, parts[needed]), list(parts))
                self.supply_globals(needed, donor)

    def import_locally(self, name: str, statement: bytes) -> None:
        first_line = self.definitions()[name].first_line
        for node in ast.walk(parse(self.source)):
            if isinstance(node, ast.FunctionDef) and node.lineno == first_line:
                line = node.body[0].end_lineno or first_line
                self.splice(line, line, statement, like_line=node.body[0].lineno)

    def end_of_imports(self) -> int:
        line = 0
        for node in parse(self.source).body:
            is_docstring = not line and isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
            if not (is_docstring or isinstance(node, ast.Import | ast.ImportFrom)):
                return line or min(part.lineno for part in (node, *getattr(node, "decorator_list", ()))) - 1
            line = node.end_lineno or node.lineno
        return line

    def splice(self, start: int, end: int, text: bytes, like_line: int | None = None) -> None:
        lines = self.source.splitlines(keepends=True)
        indent = _indent_of(lines[like_line - 1]) if like_line else b""
        head = b"".join(lines[:start])
        if head and not head.endswith((b"\n", b"\r")):
            head += self.newline
        self.source = head + _indented(text, indent).replace(b"\n", self.newline) + b"".join(lines[end:])


def _text(source: bytes, definition: Definition) -> bytes:
    """The definition's lines, moved to the left margin."""
    lines = source.splitlines()[definition.first_line - 1 : definition.last_line]
    return b"".join(line.removeprefix(_indent_of(lines[0])) + b"\n" for line in lines)


def _indent_of(line: bytes) -> bytes:
    return line[: len(line) - len(line.lstrip(b" \t"))]


def _indented(text: bytes, indent: bytes) -> bytes:
    return b"".join(indent + line if line.strip() else line for line in text.splitlines(keepends=True))
