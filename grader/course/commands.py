"""Finds the module that does a course's own part of a command."""

import importlib.util
from types import ModuleType

from grader.course.layout import BUNDLED, ENGINE, Course
from grader.errors import InputError

IN_RELEASE_1_0 = ("replay", "trace")


def module_for(course: Course, command: str) -> ModuleType:
    """The one that steps/course.toml names. A lab from release 1.0 names none, and borrows the program's."""
    course.add_to_import_path()
    if name := course.settings.commands.get(command):
        return importlib.import_module(name)
    if command not in IN_RELEASE_1_0:
        raise InputError(
            f"This lab has no `{command}`: its course is older. Make a new lab with `agentlab init DIR`, "
            "and copy your files into it."
        )
    built_in = Course(BUNDLED if BUNDLED.is_dir() else ENGINE.parent)
    name = built_in.settings.commands[command]
    # By its path, since the name `steps` means the lab's own folder.
    spec = importlib.util.spec_from_file_location(name, built_in.root / f"{name.replace('.', '/')}.py")
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
