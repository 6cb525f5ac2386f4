"""The options of the assistant's command line."""

import argparse
import shlex
import sys
from pathlib import Path

from support.assistant.core import CONTEXT_LIMIT
from support.model_client import APIS
from support.options import add_agent_options

EPILOG = "Exit status: 0 answered, 1 failed or cut off, 2 bad input, 4 waiting for a person."


def parse_arguments(argv: list[str]) -> argparse.Namespace:
    description = "Talk to your agent, with the steps of part two that you have finished."
    parser = argparse.ArgumentParser(
        description=description, epilog=EPILOG, parents=[_what_to_do()], allow_abbrev=False
    )
    add = parser.add_argument
    add("question", nargs="?", metavar="QUESTION", help="with no question, a chat starts")
    add("--state", type=Path, default=".assistant", metavar="DIR",
        help="the folder for sessions and the ledger (default: .assistant)")  # fmt: skip
    add("--stream", action="store_true", help="show the text as it arrives")
    add("--api", choices=APIS, default="chat", help="default: chat")
    add(
        "--mcp",
        action="append",
        default=[],
        metavar="COMMAND",
        help="start this MCP server, and use its tools",
    )
    add("--read-only", action="append", default=[], metavar="TOOL",
        help="declare that this MCP tool changes nothing, and sends nothing to outsiders")  # fmt: skip
    add("--context-limit", type=int, default=CONTEXT_LIMIT, metavar="TOKENS",
        help=f"compact a conversation that is longer than this (default: {CONTEXT_LIMIT})")  # fmt: skip
    add_agent_options(parser)

    arguments = parser.parse_args(argv)
    decides = arguments.approve or arguments.reject
    if arguments.question is not None and (decides or arguments.scripted):
        parser.error("a question cannot go with --approve, --reject or --scripted")
    if decides and arguments.session is None:
        parser.error("--approve and --reject need --session NAME. The run that paused printed its name.")
    if arguments.session is not None and not arguments.session.strip():
        parser.error("--session needs a name")
    if arguments.read_only and not arguments.mcp:
        parser.error("--read-only is for the tools of an --mcp server")
    if arguments.context_limit < 1 or not 0 < arguments.timeout < 1e6:
        parser.error("--context-limit and --timeout must be numbers above 0")
    for path in (arguments.out, arguments.trace, arguments.audit):
        if path and (path.is_dir() or not path.parent.is_dir()):  # find out before a run is paid for
            parser.error(f"cannot write {str(path)!r}: it must be a file in a folder that exists")
    return arguments


def command_to_go_on(argv: list[str], question: str | None, session: str) -> str:
    """The user's own command for the same session, with every option kept, and nothing to do yet."""
    _, options = _what_to_do().parse_known_args(argv)
    if question is not None:
        del options[max(index for index, word in enumerate(options) if word == question)]
    named = [f"--session={session}"] if session.startswith("-") else ["--session", session]
    return shlex.join([_this_python(), sys.argv[0], *(word for word in options if word != "--"), *named])


def _this_python() -> str:
    """Plain `python` does not have the lab's packages, unless the user has activated .venv."""
    python, here = Path(sys.executable), Path.cwd()
    return (python.relative_to(here) if python.is_relative_to(here / ".venv") else python).as_posix()


def _what_to_do() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--session", metavar="NAME", help="go on with this session, or start it")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--approve", action="store_true", help="say yes to the session's waiting call, and go on")
    add("--reject", action="store_true", help="say no to it, and go on")
    add("--scripted", metavar="NAME", help="replay a transcript offline: a name in fixtures/, or a file")
    return parser
