"""Cuts stubs from an answer key, whose bodies stand between markers:

# begin step 4
# stub: return None
...the solution...
# end step 4
"""

import re
from collections.abc import Container

from grader.errors import InputError

MARKED_BODY = re.compile(
    r"^(?P<indent> *)# begin step (?P<step>\d+)\n"
    r"(?P<stub>(?: *# stub: .*\n)*)"
    r"(?P<solution>(?:(?! *# (?:begin|end) step ).*\n)*)"
    r" *# end step (?P=step)$\n?",
    re.MULTILINE,
)
ANY_MARKER = re.compile(r"^ *# (begin step|end step|stub:).*", re.MULTILINE)


def cut(key: str, solved: Container[int]) -> str:
    """The key without its markers, and with a stub for each step that is not in `solved`."""

    def body(match: re.Match[str]) -> str:
        if int(match["step"]) in solved:
            return match["solution"]
        stub = match["stub"].replace("# stub: ", "")
        return f"{match['indent']}# TODO step {match['step']}\n{stub}"

    text = MARKED_BODY.sub(body, key)
    if stray := ANY_MARKER.search(text):  # left alone, it would put a solution in the starter
        raise InputError(f"In the answer key, the marker {stray[0].strip()!r} is unmatched or out of place.")
    return text
