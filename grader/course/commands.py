"""Finds the module that does a course's own part of a command."""

import importlib.util
from types import ModuleType

from grader.course.layout import BUNDLED, ENGINE, Course
from grader.errors import InputError


def module_for(course: Course, command: str) -> ModuleType:
    """A lab from release 1.0 names no modules, so it gets that of the course that came with the program."""
    if module := course.command_module(command):
        return module
    built_in = Course(BUNDLED if BUNDLED.is_dir() else ENGINE.parent)
    if not (name := built_in.settings.commands.get(command)):
        raise InputError(f"This course has no {command} command: steps/course.toml names none.")
    # By its path, since the name `steps` means the lab's own folder.
    spec = importlib.util.spec_from_file_location(name, built_in.root / f"{name.replace('.', '/')}.py")
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    course.add_to_import_path()
    spec.loader.exec_module(module)
    return module
