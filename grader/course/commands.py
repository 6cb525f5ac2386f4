"""Finds the module that does a course's own part of a command."""

import importlib
from types import ModuleType

from grader.course.layout import Course
from grader.errors import InputError


def module_for(course: Course, command: str) -> ModuleType:
    """The one that steps/course.toml names."""
    if command not in course.settings.commands:
        raise InputError(f"This lab has no `{command}`: steps/course.toml names no module for it.")
    course.add_to_import_path()
    return importlib.import_module(course.settings.commands[command])
