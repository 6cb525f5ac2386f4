"""Comparisons for suites, which show a learner the first real difference."""

from typing import Any

SHOWN_CHARS = 300
CONTEXT_CHARS = 30


class Mismatch(AssertionError):
    def __init__(self, message: str, expected: str, actual: str) -> None:
        super().__init__(f"{message}\nexpected  {expected}\nactual    {actual}")
        self.message, self.expected, self.actual = message, expected, actual


class _Absent:
    def __repr__(self) -> str:
        return "(nothing)"


ABSENT = _Absent()


def expect(holds: object, message: str, expected: str, actual: Any) -> None:
    """For what is not an equality. `expected` says in words what was wanted."""
    if not holds:
        raise Mismatch(message, expected, show(actual))


def expect_equal(actual: Any, expected: Any, message: str) -> None:
    """Equality as JSON has it: 1 equals 1.0, but True does not equal 1."""
    if actual == expected and repr(actual) == repr(expected):  # the usual case, with no walk
        return
    if (difference := _first_difference(actual, expected, "")) is None:
        return
    if max(len(repr(actual)), len(repr(expected))) <= SHOWN_CHARS // 2:
        raise Mismatch(message, show(expected), show(actual))
    path, actual, expected = difference
    if isinstance(actual, str) and isinstance(expected, str):
        actual, expected = _around_difference(actual, expected)
    place = f" Only the first part that differs is shown: value{path}." if path else ""
    raise Mismatch(message + place, show(expected), show(actual))


def show(value: Any) -> str:
    text = repr(value)
    if len(text) <= SHOWN_CHARS:
        return text
    return f"{text[: SHOWN_CHARS - 100]} [... {len(text) - SHOWN_CHARS} more ...] {text[-100:]}"


def _first_difference(actual: Any, expected: Any, path: str) -> tuple[str, Any, Any] | None:
    if isinstance(actual, dict) and isinstance(expected, dict):
        pairs = [(key, actual.get(key, ABSENT), expected.get(key, ABSENT)) for key in {**expected, **actual}]
    elif isinstance(actual, list) and isinstance(expected, list):
        length = max(len(actual), len(expected))
        pairs = list(
            zip(range(length), actual + [ABSENT] * length, expected + [ABSENT] * length, strict=False)
        )
    elif isinstance(actual, bool) == isinstance(expected, bool) and (
        actual == expected or (actual != actual and expected != expected)  # NaN is the same as NaN here
    ):
        return None
    else:
        return path, actual, expected
    for key, got, wanted in pairs:
        if difference := _first_difference(got, wanted, f"{path}[{key!r}]"):
            return difference
    return None


def _around_difference(actual: str, expected: str) -> tuple[str, str]:
    shared = next(
        (index for index, (a, b) in enumerate(zip(actual, expected, strict=False)) if a != b),
        min(len(actual), len(expected)),
    )
    if (start := shared - CONTEXT_CHARS) <= CONTEXT_CHARS:
        return actual, expected
    skipped = f"[{start} characters the same] "
    return skipped + actual[start:], skipped + expected[start:]
