"""Moves named functions and constants from one file to another, and leaves every other byte alone."""

import ast
import codecs
import re

from grader.course.definitions import Definition, definitions_in, imports_in, parse, syntax_error_in
from grader.course.outline import ends_clearly, outline
from grader.errors import InputError

TELLING_LINE_CHARS = 25  # a shorter line, such as `return None`, could be from any function
FUNCTION = re.compile(rb"(?m)^[ \t]*(?:async )?(?:def|class) +(\w+)")
OPENS_OTHER_CODE = re.compile(rb"\n\s*\n[ \t]*(@|if __name__)")
AFTER_THE_RETURN = re.compile(
    rb"""^[ ]{4}return\b.*\n (?:[ ]{4}[ )\]}].*\n)*  # a function's last statement,
    \s*\n (?:[ ]*\#(?![ ]TODO).*\n)*  # a gap,
    [ ]{4}(?!\#|raise[ ]todo)\S  # and more code, other than the stub that the learner left there""",
    re.MULTILINE | re.VERBOSE,
)


def changed_names(before: bytes, after: bytes) -> list[str]:
    """The functions and constants of `after` that `before` lacks, or has in another form."""
    old = {name: text_of(before, definition) for name, definition in definitions_in(before).items()}
    new = definitions_in(after)
    classes = {name.rpartition(".")[0] for name in new} & set(old)
    return [name for name in new if name not in classes and old.get(name) != text_of(after, new[name])]


def transplant(original: bytes, donor: bytes, names: list[str]) -> bytes:
    """The original, with the donor's definitions of these names.

    Raises InputError where that could cost any other code, or where the original has no place for a name.
    """
    target, error = _Target(original, donor), syntax_error_in(original)
    present = target.definitions()
    for name in set(names) & set(present):
        if swallowed := target.other_code_in(present[name], names):
            raise InputError(f"{swallowed} seems to have run into {name}. Check the lines between them.")
    is_clear = not error or all(n in present and ends_clearly(target.source, present[n]) for n in names)
    try:
        for name in names:
            target.put(name)
        for name in names:
            target.supply_globals(name)
        parse(target.source)
    except SyntaxError as left:
        if not error or not is_clear:  # otherwise the error is somewhere else in the file
            error = error or left
            raise InputError(
                f"Line {error.lineno} has a syntax error ({error.msg}), so it is not clear where "
                f"{', '.join(names)} begins and ends. Fix that line first."
            ) from None
    return target.bom + target.source


def text_of(source: bytes, definition: Definition) -> bytes:
    """The definition's lines, moved to the left margin."""
    lines = source.splitlines()[definition.first_line - 1 : definition.last_line]
    return b"".join(line.removeprefix(_indent_of(lines[0])) + b"\n" for line in lines)


class _Target:
    def __init__(self, source: bytes, donor: bytes) -> None:
        self.bom = codecs.BOM_UTF8 if source.startswith(codecs.BOM_UTF8) else b""
        self.source = source.removeprefix(self.bom)
        ending = re.search(rb"\r\n|\n|\r", source)
        self.newline = ending[0] if ending else b"\n"
        self.donor, self.offered = donor, definitions_in(donor)

    def definitions(self) -> dict[str, Definition]:
        try:
            return definitions_in(self.source)
        except SyntaxError:  # a learner often resets a step because it does not parse
            return outline(self.source)

    def other_code_in(self, own: Definition, names: list[str]) -> str | None:
        """What else lies in these lines, as when its `def` was indented too far, mistyped or deleted."""
        text, present = text_of(self.source, own), self.definitions()
        inner = [name.decode() for name in FUNCTION.findall(text)[1:]]
        if syntax_error_in(text):
            if not own.code and (inner or OPENS_OTHER_CODE.search(text)):
                return inner[0] if inner else "Another statement"
        elif len(parse(text).body) > 1:
            return "Another statement"
        expected = b"".join(text_of(self.donor, self.offered[name]) for name in names)
        for name in self.offered.keys() - present.keys() - set(names):
            lines = {line.strip() for line in text_of(self.donor, self.offered[name]).splitlines()}
            telling = {line for line in lines if len(line) >= TELLING_LINE_CHARS and line not in expected}
            if name.rpartition(".")[2] in inner or any(line in text for line in telling):
                return name
        return "The code after its `return`" if AFTER_THE_RETURN.search(text) else None

    def put(self, name: str) -> None:
        text, present, order = text_of(self.donor, self.offered[name]), self.definitions(), list(self.offered)
        owner = name.rpartition(".")[0]
        members = [each for each in present.values() if each.name.rpartition(".")[0] == owner]
        earlier = [each for each in members if each.name in order[: order.index(name)]]
        like_line = members[0].first_line if owner and members else None
        if own := present.get(name):
            self.splice(own.first_line - 1, own.last_line, text, like_line)
        elif error := syntax_error_in(self.source):
            raise error
        elif earlier:
            gap = b"\n" if owner else b"\n\n"
            self.splice(earlier[-1].last_line, earlier[-1].last_line, gap + text, like_line)
        elif owner:
            raise InputError(f"{name} has no place to go: put back the class {owner} first.")
        else:
            line = self.end_of_imports()
            self.splice(line, line, b"\n\n" + text)

    def supply_globals(self, name: str) -> None:
        """Bring over the imports, constants and methods that this definition uses and the file lacks."""
        importable, nodes = imports_in(self.donor), self.offered[name].nodes
        used = {node.id for node in nodes if isinstance(node, ast.Name)}
        attributes = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
        used |= {part for part in self.offered if "." in part and part.rpartition(".")[2] in attributes}
        for needed in sorted(used - {name}):
            imported, present = imports_in(self.source), self.definitions()
            if needed in importable and needed not in imported and needed not in present:
                line = self.end_of_imports()
                self.splice(line, line, importable[needed])
            elif needed in importable and imported.get(needed, importable[needed]) != importable[needed]:
                self.import_locally(present[name], importable[needed])  # as after `from time import time`
            elif needed in self.offered and needed not in present and needed not in imported:
                self.put(needed)
                self.supply_globals(needed)

    def import_locally(self, function: Definition, statement: bytes) -> None:
        if isinstance(function.code, ast.FunctionDef):
            docstring = function.code.body[0]
            line = docstring.end_lineno or docstring.lineno
            self.splice(line, line, statement, like_line=docstring.lineno)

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


def _indent_of(line: bytes) -> bytes:
    return line[: len(line) - len(line.lstrip(b" \t"))]


def _indented(text: bytes, indent: bytes) -> bytes:
    return b"".join(indent + line if line.strip() else line for line in text.splitlines(keepends=True))
