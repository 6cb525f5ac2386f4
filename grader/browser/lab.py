"""Runs `agentlab` commands on the page's files, and sends back what they print and write."""

import base64
import importlib
import json
import os
import shlex
import sys
from contextlib import redirect_stderr, redirect_stdout, suppress
from functools import partial
from pathlib import Path
from typing import Any

import click

from grader.browser.blocks import PageOutput
from grader.browser.scenarios import Cancelled, InBrowser, Page
from grader.browser.scripts import run_python
from grader.checking.runner import Runner
from grader.checking.suites import Suites
from grader.cli import BROKEN, REFUSED, agentlab
from grader.course import Course
from grader.errors import GraderError, InputError
from grader.files import write_whole, zip_bytes
from grader.terminal import console, error_console, say
from grader.worker import imports, lazy_package

STOPPED = -1


class Lab:
    """The handout, unpacked in the home folder."""

    def __init__(self, page: Page) -> None:
        self._page, self._course = page, Course(Path.home())
        os.chdir(self._course.root)
        sys.dont_write_bytecode = True
        self._handout = self._on_disk()
        self._output: Any = PageOutput(lambda block: self._tell(type="block", block=block))
        for each in (console, error_console):
            each.push_render_hook(self._output)
        Runner.own_workers = partial(InBrowser, page, lambda where: self._tell(type="late", where=where))
        Runner.shared_suites = self._suites = Suites(self._course)
        if package := self._course.settings.lazy_package:
            lazy_package.import_library_of(package)
        _limit_imports(self._course)

    def prepare(self, number: int) -> None:
        """Load what a step's checks need. If that fails, its check will say why."""
        step = self._course.step(number)
        with suppress(Exception):
            importlib.import_module(step.driver)
            self._suites.checks(step)

    def run(self, command: str, files: str) -> None:
        before = self._lay_out(json.loads(files))
        with redirect_stdout(self._output), redirect_stderr(self._output):
            status = _exit_status(self._course, command)
        written = {name: data for name, data in self._on_disk().items() if data != before.get(name)}
        for name in [name for name in written if name.endswith(".zip")]:
            self._download(name, written.pop(name))
        changed = {name: data.decode(errors="replace") for name, data in written.items()}
        self._tell(type="done", outcome={"status": status, "changed": changed})

    def pack(self, files: str) -> None:
        """The whole lab with the learner's work in it, to go on with on a computer."""
        self._download("agent-lab.zip", zip_bytes(self._lay_out(json.loads(files))))
        self._tell(type="done", outcome={"status": 0, "changed": {}})

    def _lay_out(self, own: dict[str, str]) -> dict[str, bytes]:
        """The page keeps the work. The disk is made to hold that and the handout, and no more."""
        wanted = self._handout | {name: text.encode(errors="replace") for name, text in own.items()}
        found = self._on_disk()
        for name in found.keys() - wanted.keys():
            Path(name).unlink()
        for name, content in wanted.items():
            if content != found.get(name):
                write_whole(Path(name), content)
        return wanted

    def _on_disk(self) -> dict[str, bytes]:
        paths = (f"{folder}/{name}"[2:] for folder, _, names in os.walk(".") for name in names)
        return {path: Path(path).read_bytes() for path in paths}

    def _download(self, name: str, content: bytes) -> None:
        self._tell(type="download", name=name, base64=base64.b64encode(content).decode())

    def _tell(self, **report: Any) -> None:
        # JavaScript's JSON has no NaN or Infinity, and a learner's values may.
        self._page.tell(json.dumps(json.loads(json.dumps(report, default=repr), parse_constant=str)))


def _exit_status(course: Course, command: str) -> int:
    program, *arguments = shlex.split(command)
    try:
        if program == "python":
            return run_python(course, arguments)
        agentlab.main(arguments, "agentlab", standalone_mode=False)
    except SystemExit as end:
        return int(end.code or 0)
    except Cancelled:
        return STOPPED
    except (InputError, GraderError, OSError, click.ClickException) as error:
        say((str(error), "red"))
        return BROKEN if isinstance(error, GraderError) else REFUSED
    return 0


def _limit_imports(course: Course) -> None:
    """As in a grade, so that an import which would fail there fails here."""
    course.add_to_import_path()
    if course.settings.imports is not None:
        given = (path.stem for folder in course.lab_folders for path in folder.iterdir())
        required = (name.partition(".")[0] for step in course.steps for name in step.requires)
        imports.allow_only([*course.settings.imports, *given, *required])
