"""The small edits that a slip makes. They are found in the syntax tree, so they fit code of any style."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from grader.api.commands import Definition, parse

MOST_LINES = 3
COMPARISONS: dict[type[ast.cmpop], list[str]] = {
    ast.Lt: ["<=", ">"],
    ast.LtE: ["<", ">="],
    ast.Gt: [">=", "<", "=="],
    ast.GtE: [">", "<=", "=="],
    ast.Eq: ["!="],
    ast.NotEq: ["=="],
    ast.Is: ["is not"],
    ast.IsNot: ["is"],
    ast.In: ["not in"],
    ast.NotIn: ["in"],
}
JUMPS = (ast.Return, ast.Raise, ast.Break, ast.Continue)
Node = ast.stmt | ast.expr
Change = tuple[Node, str, str]  # what is replaced, by which text ("" removes it), and the slip in words


@dataclass(frozen=True)
class Edit:
    source: bytes  # the whole file, with the edit
    line: int  # where it is. For lines that were removed, the line that now stands there
    was: str
    now: str
    slip: str


def edits_in(source: bytes, definition: Definition) -> Iterator[Edit]:
    """Each compiles, and keeps every byte but those of at most three lines."""
    start = len(source) - len(source.removeprefix(b"\xef\xbb\xbf"))
    lines = source[start:].splitlines(keepends=True)
    for node, text, slip in _changes(definition, _Text(lines)):
        first, last = node.lineno - 1, node.end_lineno or node.lineno
        before, after = lines[first][: node.col_offset], lines[last - 1][node.end_col_offset :]
        if not text and (before.strip() or after.partition(b"#")[0].strip()):
            continue  # it shares a line with other code
        new = before + text.encode() + after if text else b""
        old = b"".join(lines[first:last])
        edited = source[:start] + b"".join([*lines[:first], new, *lines[last:]])
        if last - first <= MOST_LINES and new != old and _compiles(edited):
            yield Edit(edited, node.lineno, old.decode().rstrip(), new.decode().rstrip(), slip)


def _compiles(source: bytes) -> bool:
    try:
        compile(parse(source), "drill", "exec")
    except SyntaxError:
        return False
    return True


class _Text:
    """The learner's own spelling of a node."""

    def __init__(self, lines: list[bytes]) -> None:
        self._lines = lines

    def __call__(self, node: Node) -> str:
        lines = self._lines[node.lineno - 1 : node.end_lineno]
        lines[-1] = lines[-1][: node.end_col_offset]
        return b"".join(lines)[node.col_offset :].decode()

    def operand(self, node: ast.expr) -> str:
        is_loose = isinstance(node, ast.BoolOp | ast.IfExp | ast.NamedExpr | ast.Lambda)
        return f"({self(node)})" if is_loose else self(node)


def _changes(definition: Definition, text: _Text) -> Iterator[Change]:
    in_strings = {
        id(part) for each in definition.nodes if isinstance(each, ast.JoinedStr) for part in ast.walk(each)
    }
    nodes = [node for node in definition.nodes if id(node) not in in_strings]
    for node in nodes:
        yield from _conditions(node, text)
        yield from _statements(node, text)
        yield from _values(node, text)
    yield from _mixed_up_names(nodes, text)


def _conditions(node: ast.AST, text: _Text) -> Iterator[Change]:
    match node:
        case ast.Compare(left=left, ops=[operator], comparators=[right]):
            for other in COMPARISONS[type(operator)]:
                yield node, f"{text.operand(left)} {other} {text.operand(right)}", "A comparison is wrong."
        case ast.Compare(left=left, comparators=[middle, right], ops=[first, second]):
            for half in (ast.Compare(left, [first], [middle]), ast.Compare(middle, [second], [right])):
                yield node, ast.unparse(half), "One end of a range is not checked."
        case ast.BoolOp(op=operator, values=values):
            word, other = (" and ", " or ") if isinstance(operator, ast.And) else (" or ", " and ")
            yield node, other.join(map(text.operand, values)), "`and` and `or` are mixed up."
            for dropped in values:
                kept = [each for each in values if each is not dropped]
                if not isinstance(
                    kept[0], ast.Constant | ast.List | ast.Dict
                ):  # nobody writes only a default
                    slip = "A part of a condition, or a default value, is missing."
                    yield node, word.join(map(text.operand, kept)), slip
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            yield node, text.operand(operand), "A `not` is missing."
        case ast.ExceptHandler(type=ast.Name(id="Exception") as caught):
            yield caught, "ValueError", "Too few exceptions are caught."


def _statements(node: ast.AST, text: _Text) -> Iterator[Change]:
    match node:
        case ast.AugAssign(target=target, value=value):
            yield node, f"{text(target)} = {text(value)}", "A value is replaced, and should be added to."
            yield node, "", "A line is missing."
        case ast.Assign(targets=[ast.Attribute() | ast.Subscript()]) | ast.Expr(value=ast.Call()):
            yield node, "", "A line is missing."
        case ast.Return(value=ast.Call() as value):
            yield node, text(value), "A `return` is missing."
        case ast.If(body=[*_, last], orelse=[]) if isinstance(last, JUMPS):
            yield node, "", "A case is not handled."
        case ast.Continue():
            yield node, "break", "`break` and `continue` are mixed up."
        case ast.Break():
            yield node, "", "A loop is not left."


def _values(node: ast.AST, text: _Text) -> Iterator[Change]:
    match node:
        case ast.BinOp(left=left, op=ast.Add() | ast.Sub(), right=right):
            for kept in (left, right):
                yield node, text.operand(kept), "One side of a `+` or a `-` is missing."
        case ast.Call(func=ast.Name(id="max" | "min" | "any" | "all" as name) as function):
            other = {"max": "min", "min": "max", "any": "all", "all": "any"}[name]
            yield function, other, f"`{name}` and `{other}` are mixed up."
        case ast.Call(func=ast.Attribute(attr="dumps"), args=[value], keywords=[]):
            yield node, f"str({text(value)})", "A value is not encoded as JSON."
        case ast.Call(func=ast.Attribute(value=owner, attr="get"), args=[key, *_]):
            yield node, f"{text(owner)}[{text(key)}]", "A key is taken to be always there."
        case ast.Tuple(elts=[_, _, *_] as items, ctx=ast.Load()) | ast.Set(elts=[_, _, *_] as items):
            if all(isinstance(item, ast.Constant | ast.Attribute) for item in items):
                for dropped in items:
                    kept_items = [item for item in items if item is not dropped]
                    yield node, ast.unparse(type(node)(kept_items)), "One item of several is missing."
        case ast.Subscript(slice=ast.Slice(lower=None, upper=ast.expr() as upper) as part):
            yield part, f"-({text(upper)}):", "The wrong end is kept."
        case ast.Constant(value=int(number)) if not isinstance(number, bool):
            yield node, str(number + 1), "A number is wrong by one."


def _mixed_up_names(nodes: list[ast.AST], text: _Text) -> Iterator[Change]:
    """An attribute in place of one with a like name, such as max_steps for max_tool_calls."""
    called = [node.func for node in nodes if isinstance(node, ast.Call)]
    attributes = [node for node in nodes if isinstance(node, ast.Attribute) and node not in called]
    read = [node for node in attributes if isinstance(node.ctx, ast.Load)]
    for node in read:
        others = {each.attr for each in read if text(each.value) == text(node.value)} - {node.attr}
        for other in sorted(others):
            if set(other.split("_")) & set(node.attr.split("_")):
                yield node, f"{text(node.value)}.{other}", "Two names are mixed up."
