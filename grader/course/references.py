"""The paths that a file may lead to: what it imports, names in a string, or links to."""

import ast
import posixpath
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import PurePosixPath
from urllib.parse import unquote

from grader.course.definitions import PARSED_BYTES, parse

NAME = re.compile(r"\w[\w./-]{0,99}")
STEP_FOLDER = re.compile(r"steps/\d")
LINK = re.compile(r"\]\(<?([^)#>\s]+)")


@lru_cache(maxsize=512)
def _imports_and_strings(source: bytes) -> tuple[list[tuple[int, str]], set[str]]:
    """Each import as its count of leading dots and its name. A file that does not parse has none."""
    imports, strings = [], set()
    try:
        nodes = list(ast.walk(parse(source))) if len(source) <= PARSED_BYTES else []
    except SyntaxError:
        nodes = []
    for node in nodes:
        if isinstance(node, ast.Import):
            imports += [(0, alias.name) for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            imports += [(node.level, f"{node.module or ''}.{alias.name}".strip(".*")) for alias in node.names]
        elif isinstance(node, ast.Constant) and isinstance(node.value, str) and NAME.fullmatch(node.value):
            strings.add(node.value)
    return imports, strings


def imported_paths(name: str, source: bytes, import_folders: Iterable[str]) -> Iterator[str]:
    """Where the modules that the file imports would be, if they are in one of these folders."""
    parents = PurePosixPath(name).parents
    for dots, module in _imports_and_strings(source)[0]:
        for folder in list(parents)[dots - 1 : dots] if dots else import_folders:
            yield from _module_paths(str(folder), module)


def mentioned_paths(name: str, content: bytes, import_folders: Iterable[str]) -> Iterator[str]:
    """The imports, and whatever else the file names. Most of these paths do not exist."""
    folder = posixpath.dirname(name)
    if name.endswith(".md"):
        for link in LINK.findall(content.decode(errors="replace")):
            yield posixpath.normpath(f"{folder}/{unquote(link)}")
        return
    if name.endswith(".py"):
        yield from imported_paths(name, content, [folder, *import_folders])
        yield f"{folder}/__init__.py"
        strings = _imports_and_strings(content)[1]
    elif name.endswith(".toml"):
        strings = set(re.findall(f'"({NAME.pattern})"', content.decode(errors="replace")))
    else:
        return
    for text in strings:
        if "." in text:  # such as "steps.trial.driver" or "server.py", and not a plain word
            for start in (folder, *import_folders):
                yield from list(_module_paths(start, text.removesuffix(".py")))[-2:]
        if STEP_FOLDER.match(name):  # a step's own data, and its transcripts
            yield from (posixpath.normpath(f"{folder}/{text}"), f"fixtures/{text}.json")


def _module_paths(folder: str, module: str) -> Iterator[str]:
    """For `a.b`: a.py, a/__init__.py, a/b.py and a/b/__init__.py."""
    path = "" if folder == "." else folder
    for part in filter(None, module.split(".")):
        path = posixpath.join(path, part)
        yield from (f"{path}.py", f"{path}/__init__.py")
