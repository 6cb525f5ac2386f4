"""Finds definitions by their indentation, in a file that Python cannot parse.

Where it is unclear whether a line belongs to a definition, it is left out, so that it is never replaced.
"""

import re
from itertools import takewhile

from grader.course.definitions import Definition, parse

OPENING = re.compile(
    rb"(?P<indent>[ \t]*)(?:(?:async[ \t]+)?(?P<keyword>def|class)[ \t]+(?P<name>\w+)"
    rb"|(?P<constant>[A-Z]\w*)(?::[^=]*)? *=)"
)


def outline(source: bytes) -> dict[str, Definition]:
    lines = source.splitlines()
    found: dict[str, Definition] = {}
    owner, inside_until = "", 0
    for index, line in enumerate(lines):
        opening = OPENING.match(line)
        if index < inside_until or not opening:
            continue
        name, end = (opening["name"] or opening["constant"]).decode(), _end_of(lines, index)
        if opening["indent"]:
            name = owner + name
        else:
            owner = f"{name}." if opening["keyword"] == b"class" else ""
        if opening["keyword"] != b"class":
            inside_until = end
        found[name] = Definition(name, index + 1, end)
    return found


def _end_of(lines: list[bytes], start: int) -> int:
    """The index after the last line of the definition that opens at `start`."""
    depth = _depth(lines[start])
    ends = []
    for index in range(start + 1, len(lines)):
        if _is_code(lines[index]) and _depth(lines[index]) <= depth and not _continues(lines, index, depth):
            ends.append(index)
            if OPENING.match(lines[index]):
                break
    else:
        ends.append(len(lines))
    # A long string may have lines at the margin. Then the definition parses only with them.
    end = next((end for end in ends if _parses(b"if 1:" if depth else b"", *lines[start:end])), ends[0])
    while not _is_code(lines[end - 1]):
        end -= 1
    return end


def _continues(lines: list[bytes], index: int, depth: int) -> bool:
    """Whether the line closes a bracket, or lost its indentation in the middle of a body."""
    if lines[index].lstrip().startswith((b")", b"]", b"}")):
        return True
    unindented = list(takewhile(lambda line: _is_code(line) and _depth(line) <= depth, lines[index:]))
    following = next(filter(_is_code, lines[index + len(unindented) :]), b"")
    return _depth(following) > depth and all(_parses(line.strip()) for line in unindented)


def _parses(*lines: bytes) -> bool:
    try:
        parse(b"\n".join(lines))
    except SyntaxError:
        return False
    return True


def _is_code(line: bytes) -> bool:
    return bool(line.strip()) and not line.lstrip().startswith(b"#")


def _depth(line: bytes) -> int:
    expanded = line.expandtabs()
    return len(expanded) - len(expanded.lstrip())
