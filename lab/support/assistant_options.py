"""The options of the assistant's command line."""

import argparse
import re
import shlex
import sys
from pathlib import Path

from support.options import add_agent_options, check_files, seconds

EPILOG = "Exit status: 0 answered, 1 failed or cut off, 2 bad input, 4 waiting for a person."


class MoreOptions(argparse.ArgumentParser):
    """The options that one job adds."""

    def __init__(self) -> None:
        super().__init__(add_help=False)

    def defaults(self, arguments: argparse.Namespace) -> dict[str, object]:
        """Its own defaults for any of the options. They may depend on what was given."""
        return {}


def parse_arguments(argv: list[str], more: MoreOptions | None = None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=more
        and more.description
        or "Talk to your agent, with the later steps that you have finished.",
        epilog=EPILOG,
        parents=[_what_to_do(), *([more] if more else [])],
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("question", nargs="?", metavar="QUESTION", help="with no question, a chat starts")
    add("--state", type=Path, default=".assistant", metavar="DIR",
        help="the folder for sessions and the ledger (default: .assistant)")  # fmt: skip
    add("--stream", action="store_true", help="show the text as it arrives")
    add("--api", choices=("chat", "responses"), default="chat", help="default: chat")
    add("--mcp", action="append", default=[], metavar="SERVER",
        help="use the tools of this MCP server: a command that starts it, or its URL")  # fmt: skip
    add("--read-only", action="append", default=[], metavar="TOOL",
        help="declare that this MCP tool changes nothing")  # fmt: skip
    add("--not-outbound", action="append", default=[], metavar="TOOL",
        help="declare that no outsider sees the arguments of this MCP tool")  # fmt: skip
    add("--context-limit", type=int, metavar="TOKENS",
        help="compact a longer conversation (default: 6000, and less on a server of your own)")  # fmt: skip
    add("--tool-timeout", type=seconds, default=60, metavar="SECONDS", help="for one call (default: 60)")
    add_agent_options(parser)

    # In `DIR --stream "TASK"`, an option stands between two arguments. That form cannot read a "--".
    parse = parser.parse_args if "--" in argv else parser.parse_intermixed_args
    if more:
        parser.set_defaults(**more.defaults(parse(argv)))
    arguments = parse(argv)
    arguments.asks_at_once = getattr(arguments, "asks_at_once", False) and sys.stdin.isatty()
    arguments.decides = arguments.approve is not None or arguments.reject is not None
    if arguments.question is not None and (arguments.decides or arguments.scripted):
        parser.error("a question cannot go with --approve, --reject or --scripted")
    if arguments.decides and arguments.session is None:
        parser.error("--approve and --reject need --session NAME. The run that paused printed its name.")
    if arguments.session is not None and not arguments.session.strip():
        parser.error("--session needs a name")
    if (arguments.read_only or arguments.not_outbound) and not arguments.mcp:
        parser.error("--read-only and --not-outbound are for the tools of an --mcp server")
    if arguments.context_limit is not None and arguments.context_limit < 1:
        parser.error("--context-limit must be a number above 0")
    check_files(parser, arguments)
    return arguments


def command_to_go_on(argv: list[str], question: str | None, session: str) -> str:
    """The user's own command for the same session, with every option kept, and nothing to do yet."""
    _, options = _what_to_do().parse_known_args(argv)
    if question is not None:
        del options[max(index for index, word in enumerate(options) if word == question)]
    named = [f"--session={session}"] if session.startswith("-") else ["--session", session]
    return shlex.join([*this_command(), *(word for word in options if word != "--"), *named])


def this_command() -> list[str]:
    """Plain `python` does not have the lab's packages, unless the user has activated .venv."""
    python, here = Path(sys.executable), Path.cwd()
    return [
        (python.relative_to(here) if python.is_relative_to(here / ".venv") else python).as_posix(),
        sys.argv[0],
    ]


def _what_to_do() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--session", metavar="NAME", help="go on with this session, or start it")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--approve", nargs="?", const="", type=_ticket, metavar="TICKET",
        help="say yes to the call that was shown with this ticket, and go on")  # fmt: skip
    add("--reject", nargs="?", const="", type=_ticket, metavar="TICKET", help="say no to it, and go on")
    add("--scripted", metavar="NAME", help="replay a transcript offline: a name in fixtures/, or a file")
    return parser


def _ticket(text: str) -> str:
    if not re.fullmatch("([0-9a-f]{8})?", text):
        raise argparse.ArgumentTypeError("a ticket is 8 letters and digits. The run that paused printed it.")
    return text
