"""Finds lines in a learner's function: by their text, and by what they depend on."""

import ast
import re
from collections.abc import Iterator

from grader.course.definitions import Definition

MAX_LINES = 3
MAX_WITH_RELATED = 5
LINE_CHARS = 200
BRANCHES = (ast.If, ast.ExceptHandler)
JUMPS = (ast.Raise, ast.Return, ast.Continue, ast.Break)
DECIDES_NOTHING = re.compile(r"#|(print|self\.log|agent\.log|log(ger|ging)?\.\w+)\(")


def lines_matching(pattern: str, lines: list[str], definition: Definition) -> list[int]:
    """The docstring, comments and prints do not count."""
    statements = getattr(definition.code, "body", [definition.code])
    code = [
        each
        for each in statements
        if not (isinstance(each, ast.Expr) and isinstance(each.value, ast.Constant))
    ]
    numbers = range(code[0].lineno, definition.last_line + 1) if code else range(0)
    texts = {number: "".join(lines[number - 1 : number]).strip()[:LINE_CHARS] for number in numbers}
    found = [n for n, text in texts.items() if re.search(pattern, text) and not DECIDES_NOTHING.match(text)]
    return found[:MAX_LINES]


def with_its_helpers(function: Definition, helpers: list[Definition]) -> list[Definition]:
    """The function, then the helpers that it uses, directly or through one another."""
    found = [function]
    for definition in found:
        used = (each for each in helpers if definition.names_used & set(each.name.split(".")))
        found += [each for each in used if each not in found]
    return found


def with_its_branch(number: int, definitions: list[Definition]) -> list[int]:
    """The first line of an `if` or an `except` block runs because of the line above it, so give both."""
    for node in _nodes(definitions):
        if isinstance(node, BRANCHES) and node.body[0].lineno == number:
            return sorted({node.lineno, number})
    return [number]


def conditions_around(number: int, definition: Definition) -> list[int]:
    around = (node for node in definition.nodes if isinstance(node, BRANCHES) and _covers(node, number))
    return sorted(node.lineno for node in around if node.lineno != number)[-MAX_LINES:]


def related_to(numbers: list[int], definitions: list[Definition], actual: str) -> list[int]:
    """The lines that help to explain these, and the `actual` value. The most telling are kept."""
    function = _function_at(numbers[0], definitions)
    if not function:
        return []
    statements = [line for number in numbers for line in _whole_statement(number, function)]
    origin = _origin_of(actual, definitions)
    assignments = [] if origin else _assignments_for(statements, function)
    found = [
        *origin,
        *statements,
        *_jumps_under(numbers, function),
        *conditions_around(numbers[0], function)[-1:],
        *assignments,
        *(line for number in assignments for line in with_its_branch(number, definitions)),
    ]
    return sorted([n for n in dict.fromkeys(found) if n not in numbers][: MAX_WITH_RELATED - len(numbers)])


def return_at(number: int, definitions: list[Definition]) -> ast.Return | None:
    return next((n for n in _nodes(definitions) if isinstance(n, ast.Return) and _covers(n, number)), None)


def may_return_at(number: int, definitions: list[Definition]) -> bool:
    """Python puts a `return` from inside a `with` or a `try` at the line that cleans up after it."""
    nodes = _nodes(definitions)
    around = (n for n in nodes if isinstance(n, ast.Return | ast.With | ast.Try) and _covers(n, number))
    leaving = (node for node in around if not isinstance(node, ast.Try) or node.finalbody)
    return any(isinstance(part, ast.Return) for node in leaving for part in ast.walk(node))


def _function_at(number: int, definitions: list[Definition]) -> Definition | None:
    functions = (d for d in definitions if isinstance(d.code, ast.FunctionDef) and _covers(d.code, number))
    return next(functions, None)


def _whole_statement(number: int, function: Definition) -> list[int]:
    """Its lines, or those of its condition, if there are only a few. A closing bracket does not count."""
    for node in function.nodes:
        if not isinstance(node, ast.stmt):
            continue
        whole = node.test if isinstance(node, ast.If) else node
        if not hasattr(whole, "body") and _covers(whole, number):
            lines = {part.lineno for part in ast.walk(whole) if isinstance(part, ast.stmt | ast.expr)}
            if len(lines) <= MAX_LINES:
                return sorted(lines)
    return [number]


def _origin_of(text: str, definitions: list[Definition]) -> list[int]:
    """The line that has words of this text, and its condition. One word, such as a key, says too little."""
    for each in definitions:
        for node in each.nodes:
            match node:
                case ast.Constant(value=str(words), lineno=number) if words.split()[1:] and words in text:
                    conditions = conditions_around(number, each)[-1:]
                    return [number, *(line for n in conditions for line in _whole_statement(n, each))]
    return []


def _jumps_under(numbers: list[int], function: Definition) -> list[int]:
    """A condition says little without the `raise`, `return`, `continue` or `break` that it leads to."""
    blocks = [node.body for node in function.nodes if isinstance(node, BRANCHES) and node.lineno in numbers]
    return sorted((block[-1].lineno for block in blocks if isinstance(block[-1], JUMPS)), reverse=True)


def _assignments_for(numbers: list[int], function: Definition) -> list[int]:
    nodes = function.nodes
    names = [node for node in nodes if isinstance(node, ast.Name)]
    read = {name.id for name in names if name.lineno in numbers and isinstance(name.ctx, ast.Load)}
    # An object that is used all over the function, such as the result, says nothing about one line.
    uses = (node.value for node in nodes if isinstance(node, ast.Attribute | ast.Subscript))
    objects = [name.id for name in uses if isinstance(name, ast.Name)]
    read = {name for name in read if objects.count(name) < MAX_LINES}
    loops = {node.lineno for node in nodes if isinstance(node, ast.For)}
    stores = {name.lineno for name in names if name.id in read and isinstance(name.ctx, ast.Store)}
    return sorted(stores - loops, key=lambda number: abs(number - numbers[0]))


def _covers(node: ast.stmt | ast.expr | ast.ExceptHandler, number: int) -> bool:
    return node.lineno <= number <= (node.end_lineno or node.lineno)


def _nodes(definitions: list[Definition]) -> Iterator[ast.AST]:
    return (node for each in definitions for node in each.nodes)
