"""What the page shows before Python has loaded: the steps with their lessons, rules and hints, and the files.

All of it is read from the handout, so the site cannot hold what students do not get.
"""

import re
from typing import Any

import pygments
from markdown_it import MarkdownIt
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name

from grader.checking.syllabus import read_syllabus
from grader.course import Course, Step
from grader.site.parts import WEB

Json = dict[str, Any]

READABLE = {".py", ".json", ".jsonl", ".md"}


def describe_course(course: Course) -> Json:
    syllabus = read_syllabus(course)
    written = {step.file for step in course.steps}
    given = {*course.files, *_given_files(course)} - written
    return {
        "title": syllabus.title,
        "parts": course.settings.parts,
        "commands": list(course.settings.commands),
        "transcripts": sorted(path.stem for path in course.root.glob("fixtures/*.json")),
        "steps": [_describe_step(course, step, syllabus.worth.get(step.number, 0)) for step in course.steps],
        "deadlines": [
            {"name": each.name, "due": each.due_text, "steps": each.steps}
            for each in syllabus.milestones
            if each.due
        ],
        "starter": {file: _text(course, file) for file in course.files if file in written},
        "given": {file: _text(course, file) for file in sorted(given)},
    }


def _describe_step(course: Course, step: Step, points: float) -> Json:
    stubs = course.stubs_in(step.file)
    return {
        "number": step.number,
        "title": step.title,
        "part": step.part,
        "file": step.file,
        "points": points,
        "elective": step.elective,
        "lesson": _html(step.lesson()),
        "hints": [_html(hint) for hint in step.hints()],
        "stubs": [{"name": name, "rules": _rules(stubs[name].docstring)} for name in course.names_of(step)],
        "needs": _not_in_browser(step),
    }


def _rules(docstring: str) -> list[Json]:
    """A docstring's paragraphs and rules, in order. A paragraph has no number."""
    pieces = re.split(r"\n\s*\n|\n(?=\d+\.\d+ )", docstring.strip())
    found = (re.fullmatch(r"(?s)(?:(\d+\.\d+) )?(.*)", piece) for piece in pieces)
    return [
        {"number": each[1] or "", "html": _markdown.renderInline(" ".join(each[2].split()))}
        for each in found
        if each
    ]


def _not_in_browser(step: Step) -> str:
    pinned = re.findall(r"(?m)^([\w-]+)==", (WEB / "wheels.lock").read_text("utf-8"))
    missing = (module for module in step.requires if module.replace("_", "-") not in pinned)
    return step.not_in_browser or next((f"the {module} package" for module in missing), "")


def _given_files(course: Course) -> list[str]:
    """Those at the top of the lab, which the lessons speak of."""
    paths = (path for folder in course.lab_folders for path in folder.iterdir())
    return [path.relative_to(course.root).as_posix() for path in paths if path.suffix in READABLE]


def _text(course: Course, file: str) -> str:
    return (course.root / file).read_text("utf-8-sig")


def _highlighted(code: str, language: str, _attributes: str) -> str:
    if language not in ("python", "json"):
        return ""
    return pygments.highlight(code, get_lexer_by_name(language), HtmlFormatter(nowrap=True))


_markdown = MarkdownIt("js-default", {"highlight": _highlighted})  # this preset escapes HTML


def _html(markdown: str) -> str:
    return str(_markdown.render(markdown))
