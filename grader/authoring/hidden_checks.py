"""Takes the checks that are marked `hidden` out of a suite's source, with whatever only they use."""

import ast
import codecs
import re
from collections.abc import Iterator

from grader.course.definitions import parse
from grader.errors import InputError

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


def without_hidden_checks(name: str, content: bytes) -> bytes | None:
    """None for a suite's file that has no check left."""
    if not (name.startswith("steps/") and name.endswith(".py") and b"hidden" in content):
        return content
    try:
        return _strip(name, content.removeprefix(codecs.BOM_UTF8))
    except SyntaxError as error:
        raise InputError(f"The hidden checks cannot be taken out of {name}: {error}.") from None


def _strip(name: str, source: bytes) -> bytes | None:
    tree = parse(source)
    if not (marks := _Marks(tree)).within(tree):
        return source
    if marks.hides_all_of(tree):
        return None
    used = _names_used(tree)
    unwanted: list[ast.stmt | ast.expr] = list(marks.hidden_parts(tree))
    while unwanted:
        source = _without(source, unwanted)
        tree = parse(source)
        orphans = used - _names_used(tree)
        unwanted = [node for node in tree.body if (names := _names_set(node)) and names <= orphans]
    if left := marks.within(tree):
        raise InputError(
            f"{name}: `{ast.unparse(left[0])}` is used in a way that the handout cannot hide. Put it on "
            "a test, on a class, in `pytestmark`, or in a `pytest.param` in a list."
        )
    return source


class _Marks:
    """Finds `pytest.mark.hidden` in one file, also under another name."""

    def __init__(self, tree: ast.Module) -> None:
        self._aliases: set[str] = set()
        for node in tree.body:
            if isinstance(node, ast.Assign | ast.AnnAssign) and node.value and self._is_mark(node.value):
                self._aliases |= _names_set(node)

    def _is_mark(self, node: ast.AST) -> bool:
        match node:
            case ast.Attribute(attr="hidden", value=ast.Attribute(attr="mark") | ast.Name(id="mark")):
                return True
            case ast.Name(id=name, ctx=ast.Load()):
                return name in self._aliases
            case ast.Call(func=function):
                return self._is_mark(function)
            case ast.List(elts=marks) | ast.Tuple(elts=marks):
                return any(map(self._is_mark, marks))
        return False

    def within(self, tree: ast.AST) -> list[ast.AST]:
        return [node for node in ast.walk(tree) if self._is_mark(node)]

    def hides_all_of(self, node: ast.AST) -> bool:
        """Whether a test is hidden, or every test of a class or a file."""
        if isinstance(node, (*FUNCTIONS, ast.ClassDef)) and any(map(self._is_mark, node.decorator_list)):
            return True
        if not isinstance(node, ast.ClassDef | ast.Module):
            return False
        if any(_names_set(each) == {"pytestmark"} and self.within(each) for each in node.body):
            return True
        tests = [each for each in node.body if getattr(each, "name", "").lower().startswith("test")]
        return bool(tests) and all(map(self.hides_all_of, tests))

    def hidden_parts(self, parent: ast.AST) -> Iterator[ast.stmt | ast.expr]:
        for node in ast.iter_child_nodes(parent):
            if (
                isinstance(node, ast.stmt)
                and self.hides_all_of(node)
                or isinstance(parent, ast.List)
                and isinstance(node, ast.Call)
                and self._is_hidden_case(node)
            ):
                yield node
            else:
                yield from self.hidden_parts(node)

    def _is_hidden_case(self, call: ast.Call) -> bool:
        return any(each.arg == "marks" and self._is_mark(each.value) for each in call.keywords)


def _names_used(tree: ast.Module) -> set[str]:
    """A parameter counts, since it may name a fixture."""
    names = {n.id for n in ast.walk(tree) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load)}
    return names | {node.arg for node in ast.walk(tree) if isinstance(node, ast.arg)}


def _names_set(node: ast.stmt) -> set[str]:
    if isinstance(node, (*FUNCTIONS, ast.ClassDef)):
        return {node.name}
    if isinstance(node, ast.Import | ast.ImportFrom):
        return {alias.asname or alias.name.partition(".")[0] for alias in node.names}
    targets = node.targets if isinstance(node, ast.Assign) else [getattr(node, "target", ast.Pass())]
    return {each.id for target in targets for each in ast.walk(target) if isinstance(each, ast.Name)}


def _without(source: bytes, nodes: list[ast.stmt | ast.expr]) -> bytes:
    """Each node goes with its comma, and with the comments above it, beside it and at its end."""
    lines = source.splitlines(keepends=True)
    for node in sorted(nodes, key=lambda node: (node.lineno, node.col_offset), reverse=True):
        first = min(each.lineno for each in (node, *getattr(node, "decorator_list", ()))) - 1
        last = (node.end_lineno or node.lineno) - 1
        before = lines[first][: node.col_offset]
        after = re.sub(rb"^[ \t]*[,;]?[ \t]*(#.*)?", b"", lines[last][node.end_col_offset :])
        if before.strip() or after.strip():
            lines[first : last + 1] = [before + after]
            continue
        while first and lines[first - 1].lstrip().startswith(b"#"):
            first -= 1
        inner_comments = re.match(
            rb"(?:\s*?^%s[ \t]+#.*\n)*" % before, b"".join(lines[last + 1 :]), re.MULTILINE
        )
        last += inner_comments[0].count(b"\n") if inner_comments else 0
        while isinstance(node, ast.stmt) and first and not lines[first - 1].strip():
            first -= 1
        del lines[first : last + 1]
    return b"".join(lines)
