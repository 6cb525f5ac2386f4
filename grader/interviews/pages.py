"""The interviews' pages. They open from disk, load nothing, and print well."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from grader.classroom.export.pages import page_templates
from grader.classroom.record import Row
from grader.course import Files
from grader.course.source_files import source_lines
from grader.interviews.content import Interview, Line

LINE_CHARS = 300
TEMPLATES = page_templates(Path(__file__).with_name("templates"))


@dataclass(frozen=True)
class Entry:
    row: Row
    folder: str
    result: Interview | str  # or why there is none

    @property
    def interview(self) -> Interview | None:
        return self.result if isinstance(self.result, Interview) else None


def index(title: str, entries: list[Entry]) -> str:
    return TEMPLATES.get_template("interviews.html").render(title=title, entries=entries)


def of_student(title: str, entry: Entry) -> Iterator[tuple[str, str | bytes]]:
    if not (interview := entry.interview):
        return
    yield from ((_short(file), source) for file, source in interview.files.items())
    values = {"title": title, "who": entry.row.submission.label, "interview": interview}
    for name in ("student.html", "examiner.html"):
        page = TEMPLATES.get_template(name).render(
            values, listing=lambda lines, above=0: _listing(interview.files, lines, above)
        )
        yield name, page


def _listing(files: Files, lines: list[Line], above: int) -> dict[str, list[tuple[int, str, bool]]]:
    """By file: each line's number, its text, and whether it is one of `lines` and not one above them."""
    found: dict[str, list[tuple[int, str, bool]]] = {}
    texts = {file: source_lines(files.get(file, b"")) for file, _ in lines}
    for file, number in sorted({(file, n - back) for file, n in lines for back in range(above + 1)}):
        if 0 < number <= len(texts[file]):
            text = texts[file][number - 1].expandtabs(4).rstrip()[:LINE_CHARS]
            found.setdefault(_short(file), []).append((number, text, (file, number) in lines))
    return found


def _short(file: str) -> str:
    return file.partition("/")[2]
