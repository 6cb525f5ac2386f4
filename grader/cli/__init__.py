"""The `agentlab` command: arguments in, exit status out.

Commands import what they need when they run, so that `check` does not wait for the classroom's libraries.
"""

import atexit
import gc
import importlib
import pkgutil
import sys

import click

import grader
from grader.errors import GraderError, InputError
from grader.terminal import error_console, inert, survive_any_encoding

REFUSED, BROKEN = 2, 3  # 1 is for a check that fails


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(grader.__version__, prog_name="Agent Lab")
def agentlab() -> None:
    """Learn how a tool-calling agent works by writing one, or grade a class that did.

    Start with: agentlab lesson 1
    """


for module in pkgutil.iter_modules(__path__, f"{__name__}."):
    for command in vars(importlib.import_module(module.name)).values():
        if isinstance(command, click.Command):
            agentlab.add_command(command)


def main() -> None:
    survive_any_encoding()
    atexit.register(gc.freeze)  # or the last collection, as Python ends, takes a tenth of a check's time
    try:
        agentlab(prog_name="agentlab")
    except (InputError, GraderError, OSError) as error:
        opening = "No score can be given. " if isinstance(error, GraderError) else ""
        error_console.print(inert(f"{opening}{error}"), soft_wrap=True)
        sys.exit(BROKEN if isinstance(error, GraderError) else REFUSED)
