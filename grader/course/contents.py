"""Which files of a lab are the course's, and which are the learner's own."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import tomli

from grader.course.references import imported_paths, mentioned_paths
from grader.errors import InputError
from grader.files import read_text

if TYPE_CHECKING:
    from grader.course.layout import Course, Files

DECLARATION = "steps/scaffold/handout.toml"
MAX_OWN_MODULES = 50
Reader = Callable[[str], bytes | None]
"""Gives the content of a path such as lab/helpers.py, or None if there is no such file."""


@dataclass(frozen=True)
class Declaration:
    include: set[str]
    instructors_only: set[str]


def read_declaration(course: Course) -> Declaration:
    path = course.root / DECLARATION
    try:
        fields = tomli.loads(read_text(path))
        if fields.get("format_version", 1) != 1:
            raise InputError(f"{path}: this release reads format_version 1.")
        return Declaration(*(matching(course.root, fields[key]) for key in ("include", "instructors_only")))
    except (ValueError, KeyError, TypeError, NotImplementedError) as error:
        raise InputError(f"{path} needs the lists include and instructors_only: {error}") from None


def matching(root: Path, patterns: Iterable[str]) -> set[str]:
    paths = (path for pattern in patterns for path in root.glob(pattern))
    return {path.relative_to(root).as_posix() for path in paths if _is_a_file(path)}


def _is_a_file(path: Path) -> bool:
    return path.is_file() and "__pycache__" not in path.parts


def with_all_they_lead_to(course: Course, names: Iterable[str], read: Reader) -> Files:
    """These files, and each file that they import, name or link to, directly or through one another."""
    folders = [".", *course.import_folders]
    inside = tuple(f"{folder}/" for folder in course.folders)
    found, seen = {}, set(waiting := list(names))
    while waiting:
        name = waiting.pop()
        if (content := read(name)) is not None:
            found[name] = content
            new = set(mentioned_paths(name, content, folders)) - seen
            seen |= new
            waiting += [path for path in new if path.startswith(inside) and not _is_a_library(course, path)]
    return found


def given_files(course: Course) -> set[str]:
    """What the course is made of, whatever a learner has added."""
    starter = course.starter()
    names = [*starter, *read_declaration(course).include]
    return set(with_all_they_lead_to(course, names, lambda name: starter.get(name) or course.read(name)))


def with_own_modules(course: Course, files: Files, read: Reader) -> Files:
    """The files, and the modules of the learner's own that they import, directly or through one another."""
    folders = course.import_folders
    seen = {path for file in course.starter().items() for path in imported_paths(*file, folders)}
    seen |= {*files, *course.files}
    found, waiting = dict(files), list(files)
    while waiting:
        name = waiting.pop(0)
        for path in imported_paths(name, found[name], folders):
            if path in seen or len(found) >= len(files) + MAX_OWN_MODULES:
                continue
            seen.add(path)
            content = None if _is_a_library(course, path) else read(path)
            if content is not None and _may_be_own(course, path):
                found[path] = content
                waiting.append(path)
    return found


def _may_be_own(course: Course, path: str) -> bool:
    """Not if it would stand in for a given module, or is in a given package that has no task in it."""
    top = _top_of(course, path)
    if not top or path in course.given_files:
        return False
    has_tasks = any(_top_of(course, file) == top and file.count("/") > 1 for file in course.files)
    return has_tasks or all(_top_of(course, name) != top for name in course.given_files)


def _is_a_library(course: Course, path: str) -> bool:
    """Whether a file, such as a stray lab/json.py, only has the name of a module that is installed."""
    top = _top_of(course, path)
    return path.endswith(".py") and (top in sys.stdlib_module_names or top in (course.settings.imports or ()))


def _top_of(course: Course, path: str) -> str:
    """The first part of the name that a file is imported by: "support", for lab/support/replies.py."""
    inside = next((path[len(f) + 1 :] for f in course.import_folders if path.startswith(f"{f}/")), "")
    return inside.partition("/")[0].removesuffix(".py")
