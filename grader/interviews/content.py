"""What one student's interview holds."""

from dataclasses import dataclass

from grader.course import Files

Line = tuple[str, int]  # a file, and a line's number in it
MARKS_EACH = 2


@dataclass(frozen=True)
class Item:
    """A question, or the planted bug. Only `title` and `text` are for the student."""

    title: str
    text: str
    answer: str
    lines: list[Line]
    follow_up: str
    marks: tuple[str, str]  # what earns each
    note: str = ""


@dataclass(frozen=True)
class Interview:
    files: Files  # the student's, with the bug
    shown: list[Line]  # the code that they wrote
    items: list[Item]

    @property
    def maximum(self) -> int:
        return MARKS_EACH * len(self.items)
