"""Finds a file's functions and constants by name, and the numbered rules in their docstrings."""

import ast
import inspect
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

PARSED_BYTES = 256 * 1024
RULE = re.compile(r"^(\d+\.\d+) +(.*(?:\n +\S.*)*)", re.MULTILINE)


@dataclass(frozen=True)
class Rule:
    number: str  # such as "3.7"
    name: str  # the function or constant that states it, such as "Agent.run"
    text: str

    @property
    def step(self) -> int:
        return int(self.number.partition(".")[0])


@dataclass(frozen=True)
class Definition:
    name: str
    first_line: int  # from 1, decorators included
    last_line: int
    docstring: str = ""
    code: ast.stmt | None = None

    @cached_property
    def nodes(self) -> list[ast.AST]:
        return list(ast.walk(self.code)) if self.code else []

    @cached_property
    def names_used(self) -> set[str]:
        """Of variables and attributes."""
        names = {node.id for node in self.nodes if isinstance(node, ast.Name)}
        return names | {node.attr for node in self.nodes if isinstance(node, ast.Attribute)}

    @cached_property
    def essence(self) -> str | None:
        """The code with no docstring, comment or layout. None where it cannot be read."""
        if not self.code:
            return None
        parts = getattr(self.code, "body", [self.code])[bool(self.docstring and hasattr(self.code, "body")) :]
        try:
            return "".join(map(ast.dump, parts))
        except RecursionError:
            return None


def parse(source: str | bytes) -> ast.Module:
    """Raises SyntaxError for anything that Python cannot read."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.parse(source)
    except (ValueError, RecursionError, MemoryError) as error:
        raise SyntaxError(str(error)) from None


def syntax_error_in(source: bytes) -> SyntaxError | None:
    try:
        parse(source)
    except SyntaxError as error:
        return error
    return None


@lru_cache(maxsize=8)
def definitions_in(source: str | bytes) -> dict[str, Definition]:
    """Where a name is defined twice the later one counts, as it does for Python."""
    return {definition.name: definition for definition in _definitions(parse(source).body, "")}


@lru_cache(maxsize=8)
def imports_in(source: bytes) -> dict[str, bytes]:
    """For each name that the file imports, a statement that imports that name alone."""
    found = {}
    for node in parse(source).body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            opening = "import" if isinstance(node, ast.Import) else f"from {node.module} import"
            for alias in node.names:
                found[alias.asname or alias.name] = f"{opening} {ast.unparse(alias)}\n".encode()
    return found


@lru_cache(maxsize=8)
def readable_definitions(source: bytes) -> dict[str, Definition]:
    """None at all, from a file that is too large to be graded or that does not parse."""
    try:
        return definitions_in(source) if len(source) <= PARSED_BYTES else {}
    except SyntaxError:
        return {}


def rules_in(source: bytes) -> Iterator[Rule]:
    for definition in definitions_in(source).values():
        for number, text in RULE.findall(definition.docstring):
            yield Rule(number, definition.name, " ".join(text.split()))


def _definitions(body: list[ast.stmt], prefix: str) -> Iterator[Definition]:
    for node, following in zip(body, [*body[1:], None], strict=False):
        last_line = node.end_lineno or node.lineno
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                first_line = min(part.lineno for part in (node, *node.decorator_list))
                yield Definition(
                    prefix + node.name, first_line, last_line, ast.get_docstring(node) or "", node
                )
                if isinstance(node, ast.ClassDef):
                    yield from _definitions(node.body, f"{prefix}{node.name}.")
            case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
                match following:  # a constant's docstring is the string after it
                    case ast.Expr(value=ast.Constant(value=str(docstring))):
                        yield Definition(
                            prefix + name, node.lineno, last_line, inspect.cleandoc(docstring), node
                        )
                    case _:
                        yield Definition(prefix + name, node.lineno, last_line, "", node)
