"""Finds definitions by their indentation, in a file that Python cannot parse."""

import re

from grader.course.definitions import Definition

OPENING = re.compile(
    rb"(?P<indent>[ \t]*)(?:(?P<keyword>def|class)[ \t]+(?P<name>\w+)|(?P<constant>[A-Z]\w*)(?::[^=]*)? *=)"
)
# A line that has merely lost its indentation is still part of the function, so only these end one.
BOUNDARY = re.compile(
    rb"(?P<indent>[ \t]*)(?:def |async def |class |@|if __name__|import |from |\"\"\"|[A-Z]\w*(?::[^=]*)? *=)"
)


def outline(source: bytes) -> dict[str, Definition]:
    lines = source.splitlines()
    found: dict[str, Definition] = {}
    owner, inside_until = "", 0
    for index, line in enumerate(lines):
        opening = OPENING.match(line)
        if index < inside_until or not opening:
            continue
        name, depth = (opening["name"] or opening["constant"]).decode(), len(opening["indent"])
        end = next((i for i in range(index + 1, len(lines)) if _ends_block(lines[i], depth)), len(lines))
        while not lines[end - 1].strip() or lines[end - 1].lstrip().startswith(b"#"):
            end -= 1
        if depth == 0:
            owner = f"{name}." if opening["keyword"] == b"class" else ""
        else:
            name = owner + name
        if opening["keyword"] != b"class":
            inside_until = end
        found[name] = Definition(name, index + 1, end)
    return found


def _ends_block(line: bytes, depth: int) -> bool:
    boundary = BOUNDARY.match(line)
    return boundary is not None and len(boundary["indent"]) <= depth
