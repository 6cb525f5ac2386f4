"""Reduces what a student wrote to fingerprints, which new names, comments, prints and layout do not change.

A fingerprint is either a short sequence of syntax nodes, or a message that the student worded.
"""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from grader.course import Course, Files, Step
from grader.course.definitions import Definition, definitions_in

SEQUENCE_NODES = 8
MESSAGE_WORDS = 6  # honest students choose the same shorter messages, such as "tool call budget exceeded"
MAX_NODES = 1500  # of one function and its helpers. A long answer has about 400
MAX_FILE_BYTES = 64 * 1024

Fingerprint = int | str  # the hash of a sequence of nodes, or a message
Place = tuple[str, str]  # a file, and the name of a function or constant that a step asks for


class Node(NamedTuple):
    shape: str  # the same under any name and wording
    text: str
    line: int


@dataclass(frozen=True)
class Answer:
    """What a student wrote in one place, with the helpers that it uses. Equal means word for word."""

    exact_hash: int
    fingerprints: frozenset[Fingerprint] = field(compare=False)
    sequences: list[int] = field(compare=False)  # the one that starts at each node
    node_lines: list[int] = field(compare=False)
    spans: list[range] = field(compare=False)  # its lines in the file, without docstrings

    def lines_shared_with(self, other: "Answer") -> set[int]:
        shared = self.fingerprints & other.fingerprints
        starts = [start for start, sequence in enumerate(self.sequences) if sequence in shared]
        return {line for start in starts for line in self.node_lines[start : start + SEQUENCE_NODES]}


@dataclass(frozen=True, eq=False)
class Work:
    owner: str
    files: Files
    answers: dict[Place, Answer]  # a stub that was not touched is no answer
    unread: tuple[bytes, ...]  # files that are too large, or that Python cannot parse


class WorkReader:
    """Leaves out what every student was given: the starter's code, and messages in the lessons and hints."""

    def __init__(self, course: Course, steps: list[Step]) -> None:
        self.step_of = {(step.file, name): step.number for step in steps for name in course.names_of(step)}
        starter = course.starter()
        self._given_names = {step.file: set(course.stubs_in(step.file)) for step in steps}
        prose = [source.decode() for source in starter.values()]
        prose += [text for step in steps for text in (step.lesson(), *step.hints())]
        self._given_words = _words(" ".join(prose))
        self._stubs: dict[Place, Answer] = {}  # the starter itself is read with nothing left out
        self._stubs = self.read("", starter).answers

    def read(self, owner: str, files: Files) -> Work:
        answers: dict[Place, Answer] = {}
        unread = []
        for file in self._given_names:
            source = files.get(file, b"")
            try:
                answers.update(self._answers_in(file, source))
            except SyntaxError:
                unread.append(source)
        return Work(owner, files, answers, tuple(unread))

    def _answers_in(self, file: str, source: bytes) -> Iterator[tuple[Place, Answer]]:
        if len(source) > MAX_FILE_BYTES:
            raise SyntaxError("too large to parse in a short time")
        definitions = definitions_in(source)
        for name in definitions:
            if (place := (file, name)) in self.step_of:
                answer = self._answer(place, list(_with_helpers(name, definitions, self._given_names[file])))
                if answer.node_lines and answer.fingerprints:
                    yield place, answer

    def _answer(self, place: Place, parts: list[tuple[Definition, list[Node]]]) -> Answer:
        nodes = [node for _, own in parts for node in own]
        shapes = tuple(node.shape for node in nodes)
        starts = range(max(len(nodes) - SEQUENCE_NODES, 0) + 1)
        sequences = [hash(shapes[start : start + SEQUENCE_NODES]) for start in starts]
        texts = {_words(node.text) for node in nodes if node.shape == "message"}
        messages = {t for t in texts if len(t.split()) >= MESSAGE_WORDS and t not in self._given_words}
        found: frozenset[Fingerprint] = frozenset([*sequences, *messages])
        stub = self._stubs.get(place)
        return Answer(
            exact_hash=hash((shapes, *(node.text for node in nodes))),
            fingerprints=found - stub.fingerprints if stub else found,
            sequences=sequences,
            node_lines=[node.line for node in nodes],
            spans=[span for definition, _ in parts for span in _spans(definition)],
        )


def _with_helpers(
    name: str, definitions: dict[str, Definition], given: set[str]
) -> Iterator[tuple[Definition, list[Node]]]:
    """Moving code into a helper does not hide it."""
    own = [definition for each, definition in definitions.items() if each not in given]
    helpers = {("name", each.name): each for each in own}
    for each in own:
        owner, _, method = each.name.rpartition(".")
        if owner and isinstance(each.code, ast.FunctionDef):
            helpers[f".{method}", method] = each
    waiting, room = [definitions[name]], MAX_NODES
    while waiting and room:
        definition = waiting.pop(0)
        nodes = list(islice(_nodes(_body(definition)), room))
        room -= len(nodes)
        waiting += [helper for node in nodes if (helper := helpers.pop((node.shape, node.text), None))]
        yield definition, nodes


def _body(definition: Definition) -> list[ast.stmt]:
    """Without the signature and docstring, which were given. A class's methods are read one by one."""
    match definition.code:
        case ast.FunctionDef(body=body) | ast.AsyncFunctionDef(body=body):
            return body[1:] if definition.docstring else body
        case ast.ClassDef() | None:
            return []
        case constant:
            return [constant]


def _spans(definition: Definition) -> list[range]:
    first, stop = definition.first_line, definition.last_line + 1
    match definition.code:
        case ast.FunctionDef(body=[docstring, *_]) if definition.docstring:
            return [range(first, docstring.lineno), range((docstring.end_lineno or 0) + 1, stop)]
        case ast.ClassDef():
            return []
    return [range(first, stop)]


def _nodes(statements: list[ast.stmt]) -> Iterator[Node]:
    """In reading order, and with no recursion, since a student's code may be nested to any depth."""
    stack: list[tuple[ast.AST, int]] = [(statement, 0) for statement in reversed(statements)]
    while stack:
        node, line = stack.pop()
        line = getattr(node, "lineno", line)
        match node:
            case ast.Load() | ast.Store() | ast.Pass() | ast.Expr(value=ast.Constant()):
                continue
            case ast.Expr(value=ast.Call(func=ast.Name(id="print"))):  # the easiest thing to add to a copy
                continue
            case ast.Name(id=name):
                yield Node("name", name, line)
                continue
            case ast.JoinedStr(values=values):
                texts = [str(value.value) for value in values if isinstance(value, ast.Constant)]
                yield Node("message", " ".join(texts), line)
                continue
            case ast.Constant(value=str(text)):
                yield Node(text if text.isidentifier() else "message", text, line)
            case ast.Constant(value=value):  # Python refuses to print a very long number
                is_long = isinstance(value, int) and value.bit_length() > 64
                yield Node("value", "" if is_long else repr(value), line)
            case ast.Attribute(attr=name):
                yield Node(f".{name}", name, line)
            case _:
                yield Node(type(node).__name__, "", line)
        stack += [(child, line) for child in reversed(list(ast.iter_child_nodes(node)))]


def _words(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.casefold()))
