"""What a course's commands and its trial import from the engine.

It is apart from `grader.api`, which drivers import, so that a worker never loads the grader's side.
"""

from grader.authoring.copies import project_file
from grader.checking.checker import Checker
from grader.checking.fixtures import is_stub
from grader.checking.learner_source import code_of
from grader.checking.outcomes import PUBLIC_SEED, Breach, StepResult
from grader.checking.runner import Runner
from grader.checking.scoring import Scoring
from grader.checking.session import Session
from grader.checking.verdict import Cause, verdict_on
from grader.course import Course, Files, Step, find_course
from grader.course.definitions import Definition, parse
from grader.course.requirements import missing_requirement
from grader.course.source_files import not_source, source_lines
from grader.errors import GraderError, InputError
from grader.files import digests, read_text, write_whole
from grader.interviews.content import Interview, Item
from grader.learner.conversation import show_conversation
from grader.learner.promises import show_breaches, show_promises
from grader.terminal import (
    Marks,
    bar,
    console,
    counted,
    error_console,
    inert,
    program,
    python,
    say,
    say_command,
    say_labelled,
    show,
)

__all__ = [
    "PUBLIC_SEED",
    "Breach",
    "Cause",
    "Checker",
    "Course",
    "Definition",
    "Files",
    "GraderError",
    "InputError",
    "Interview",
    "Item",
    "Marks",
    "Runner",
    "Scoring",
    "Session",
    "Step",
    "StepResult",
    "bar",
    "code_of",
    "console",
    "counted",
    "digests",
    "error_console",
    "find_course",
    "inert",
    "is_stub",
    "missing_requirement",
    "not_source",
    "parse",
    "program",
    "project_file",
    "python",
    "read_text",
    "say",
    "say_command",
    "say_labelled",
    "show",
    "show_breaches",
    "show_conversation",
    "show_promises",
    "source_lines",
    "verdict_on",
    "write_whole",
]
