"""Finds definitions by their indentation, in a file that Python cannot parse.

Where it is unclear whether a line belongs to a definition, it is left out, so that it is never replaced.
"""

import re

from grader.course.definitions import Definition

OPENING = re.compile(
    rb"(?P<indent>[ \t]*)(?:(?:async[ \t]+)?(?P<keyword>def|class)[ \t]+(?P<name>\w+)"
    rb"|(?P<constant>[A-Z]\w*)(?::[^=]*)? *=)"
)


def outline(source: bytes) -> dict[str, Definition]:
    lines = source.splitlines()
    found: dict[str, Definition] = {}
    owner, inside_until = "", 0
    for index, line in enumerate(lines):
        if index < inside_until or not (opening := OPENING.match(line)):
            continue
        name, end = (opening["name"] or opening["constant"]).decode(), _end_of(lines, index)
        if opening["indent"]:
            name = owner + name
        else:
            owner = f"{name}." if opening["keyword"] == b"class" else ""
        if opening["keyword"] != b"class":
            inside_until = end
        while index and lines[index - 1].lstrip().startswith(b"@"):
            index -= 1
        found[name] = Definition(name, index + 1, end)
    return found


def ends_clearly(source: bytes, definition: Definition) -> bool:
    """Whether the next line of code begins something else, and so cannot be a stray piece of this one."""
    following = next(filter(_is_code, source.splitlines()[definition.last_line :]), None)
    return following is None or bool(OPENING.match(following) or re.match(rb"\s*(@|if __name__)", following))


def _end_of(lines: list[bytes], start: int) -> int:
    """The index after the last line of the definition that opens at `start`."""
    depth, body_depth, end = _depth(lines[start]), 0, start + 1
    for index in range(start + 1, len(lines)):
        if not _is_code(line := lines[index]):
            continue
        body_depth = body_depth or _depth(line)
        closes_a_bracket = line.lstrip().startswith((b")", b"]", b"}"))
        # A line with a stray space before it is deeper than the `def`, and still no part of its body.
        stands_apart = _depth(line) < body_depth and (index > end or OPENING.match(line))
        if (_depth(line) <= depth or stands_apart) and not closes_a_bracket:
            break
        end = index + 1
    return end


def _is_code(line: bytes) -> bool:
    return bool(line.strip()) and not line.lstrip().startswith(b"#")


def _depth(line: bytes) -> int:
    expanded = line.expandtabs()
    return len(expanded) - len(expanded.lstrip())
