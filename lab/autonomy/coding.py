"""Given. The coding agent: its job, its guards and its command line."""

import argparse
import shlex
import sys
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from autonomy.changes import Changes
from autonomy.commands import run_command
from autonomy.delegation import is_sub_agent
from autonomy.file_tools import UNDOABLE, file_tools
from autonomy.files import STATE_FOLDER, inside, write_whole
from autonomy.options import ImportModule, Options, extensions_for
from fake_client import fake_client
from printing import say, say_styled
from runtime import BadInput, Extension, Job, Run, command_line
from support.assistant_options import parse_arguments, this_command
from support.options import EXIT_STATUS, seconds
from support.prompt_cache import PromptCache
from support.simulated_model import SimulatedModel
from support.simulated_model.coding import CODING_SKILLS, EXAMPLE_FILES, EXAMPLE_TASK
from support.toolbox import Tool, tool

RESULT_CHARS = 6000  # room for the 4,000 characters of a read, as JSON
LIMITS = {"max_steps": 30, "max_tool_calls": 60, "token_budget": 200_000, "max_result_chars": RESULT_CHARS}


def main(
    system: str, import_module: ImportModule, tools: Sequence[Tool] = (), argv: list[str] | None = None
) -> int:
    """`tools` come beside those for files and commands."""
    argv = sys.argv[1:] if argv is None else argv
    try:
        arguments = parse_arguments(argv, CoderOptions())
        if arguments.example:
            _write_example(arguments.folder)
        elif arguments.undo:
            for line in Changes(arguments.folder.resolve()).undo():
                say(line)
        else:
            return _work(Job(system, tools, undoable=UNDOABLE), import_module, argv)
    except (BadInput, OSError) as error:
        say_styled(str(error), "red")
        return EXIT_STATUS["bad input"]
    return 0


def _work(job: Job, import_module: ImportModule, argv: list[str]) -> int:
    coders: list[Coder] = []

    def job_for(arguments: argparse.Namespace) -> Job:
        root = arguments.folder.resolve()
        workspace = import_module("production.workspace").Workspace(root)
        coders.append(Coder(root, workspace, Changes(root), arguments.command_timeout))
        return replace(job, extensions=[*extensions_for(arguments, import_module), *coders])

    offline = fake_client(PromptCache().around(SimulatedModel(CODING_SKILLS, EXAMPLE_TASK)))
    try:
        return command_line.main(job_for, import_module, offline, [EXAMPLE_TASK], argv, CoderOptions())
    finally:
        for coder in coders:
            coder.show_ending()


@dataclass
class Coder(Extension):
    root: Path
    workspace: Any  # an object of your class
    changes: Changes
    command_seconds: float
    task: str | None = None  # the session's name
    shown: str = ""  # the diff that is the last thing on the screen

    def tools(self, run: Run) -> list[Tool]:
        task = self.task = run.session.name

        @tool(timeout=self.command_seconds + 600)  # with time to copy the files first
        def run_shell(command: str) -> str:
            """Run a shell command in the project's folder, such as its tests. A person must approve it."""
            with self.changes.watching(task):
                return run_command(command, self.root, self.command_seconds)

        return [*(self._guarded(each, task) for each in file_tools(self.workspace)), run_shell]

    def _guarded(self, each: Tool, task: str) -> Tool:
        def function(**args: Any) -> Any:
            file = inside(self.root, args.get("path", args.get("folder", ".")))
            with nullcontext() if each.read_only else self.changes.watching(task, file):
                return each(**args)

        return replace(each, function=function)

    def around_run(self, run: Run, go: Callable[[], None]) -> None:
        """A command runs the edited code, so the person who approves it sees the edits first."""
        self.shown = ""
        go()
        if run.session.waiting and not is_sub_agent(run):
            self.shown = self.changes.diff(self.task)
            show_diff(self.shown)

    def show_ending(self) -> None:
        if not (diff := self.changes.diff(self.task)):
            say_styled("No file was changed.", "dim")
            return
        if diff != self.shown:
            show_diff(diff)
        say(f"To take the changes back: {shlex.join([*this_command(), str(self.root), '--undo'])}")


def show_diff(diff: str) -> None:
    for line in diff.split("\n") if diff else []:
        if style := {"+": "green", "-": "red", "@": "cyan"}.get(line[:1]):
            say_styled(line, style, sys.stdout)
        else:
            say(line)


class CoderOptions(Options):
    def __init__(self) -> None:
        super().__init__()
        self.description = "A coding agent. It works on the files in DIR, and QUESTION is its task."
        add = self.add_argument
        add("folder", type=Path, metavar="DIR", help="the project's folder")
        add("--undo", action="store_true", help="take back the changes of the last task")
        add("--example", action="store_true", help="write a made-up project with a bug into DIR")
        add("--command-timeout", type=seconds, default=300, metavar="SECONDS", help="default: 300")

    def defaults(self, arguments: argparse.Namespace) -> dict[str, object]:
        """All that a run stores stays in DIR."""
        if arguments.example:
            return {}
        state = _state_folder(arguments.folder)
        files = {"state": state, "audit": state / "audit.jsonl", "out": state / "runs.jsonl"}
        return {**LIMITS, **files, "asks_at_once": True}


def _write_example(folder: Path) -> None:
    if folder.exists() and any(folder.iterdir()):
        raise BadInput(f"{folder} is not empty, and nothing was changed. Give --example a new folder.")
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in EXAMPLE_FILES.items():
        write_whole(folder / name, text.encode())
    say(f"Wrote a made-up project. Now: {shlex.join([*this_command(), str(folder), EXAMPLE_TASK])}")


def _state_folder(folder: Path) -> Path:
    if not folder.is_dir():
        raise BadInput(f"There is no folder {folder}. The folder comes first, and then the task.")
    state = folder / STATE_FOLDER
    # A stranger's repository may come with this folder.
    if state.is_symlink() or any(each.is_symlink() for each in state.rglob("*")):
        raise BadInput(f"{state} has a link, which could lead out of {folder}. Remove it first.")
    state.mkdir(0o700, exist_ok=True)
    write_whole(state / ".gitignore", b"*\n")
    return state
