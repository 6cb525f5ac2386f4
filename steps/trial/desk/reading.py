"""Reads a tool's result as loosely as a real model does: a wrapper or a second encoding does no harm."""

import contextlib
import json
import re

NUMBER = re.compile(r"-?\d[\d,]*(?:\.\d+)?")
FAILURE = re.compile(
    r"(?i)error|exception|fail|unknown|invalid|denied|refus|reject|wrong|missing|bad |unable|closed|approv"
    r"|\bno\b|\bnot\b|n't|cannot|must|expect|requir|sorry"
)
ESCAPE = re.compile(r"\\+(u[0-9a-fA-F]{4}|.)")


def says_it_failed(content: str) -> bool:
    return bool(FAILURE.search(content))


def is_error(content: str) -> bool:
    """As the rules define one."""
    with contextlib.suppress(ValueError, TypeError, KeyError, RecursionError):
        return bool(json.loads(content)["error"])
    return False


def states(text: str, fact: str | float) -> bool:
    """Whether the text gives these words or this number, however it is written."""
    if isinstance(fact, str):
        return _letters(fact) in _letters(text) or _letters(json.dumps(fact)) in _letters(text)
    return any(abs(float(each.replace(",", "")) - fact) < 0.011 for each in NUMBER.findall(text))


def error_in(content: str) -> str:
    with contextlib.suppress(ValueError, TypeError, KeyError, RecursionError):
        content = str(json.loads(content)["error"])
    return content[:150].rstrip(". ")


def value_in(content: str, key: str) -> str | None:
    found = re.search(rf"{key}\W+?(-?\w[\w.-]*)", content)
    return found[1] if found else None


def _letters(text: str) -> str:
    """Without escapes, quotes and spaces, which differ from one encoding to the next."""
    unescaped = ESCAPE.sub(lambda m: chr(int(m[1][1:], 16)) if len(m[1]) > 1 else m[1], text)
    return re.sub(r"[\W_]", "", unescaped).casefold()
