"""The command line for any job: one question, one decision, or a chat."""

import sys
import uuid
from argparse import Namespace
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import openai

import transcripts
from fake_client import fake_client
from given import append_json_line
from live import Endpoint, endpoint_is_set
from printing import say, say_styled
from runtime.assistant import Assistant, Outcome
from runtime.job import Job, Modules
from runtime.store import BadInput, Store, digest
from runtime.terminal import Display, ask_yes_or_no, chat
from support import mcp_servers
from support.assistant_options import MoreOptions, command_to_go_on, parse_arguments
from support.fake_server import FakeServerError
from support.options import EXIT_STATUS, agent_settings


def main(
    job: Job | Callable[[Namespace], Job],
    import_module: Callable[[str], Any],
    offline_client: openai.OpenAI | None = None,
    examples: Sequence[str] = (),
    argv: list[str] | None = None,
    more_options: MoreOptions | None = None,
) -> int:
    """`offline_client` is a simulated model for when no endpoint is set, and `examples` are what it knows."""
    argv = sys.argv[1:] if argv is None else argv
    try:
        arguments = parse_arguments(argv, more_options)
        command = Command(arguments, argv, offline_client, examples)
        job = job if isinstance(job, Job) else job(arguments)
        with mcp_servers.connect(
            arguments.mcp,
            partial(import_module, "production.mcp_tools"),
            taken={tool.name for tool in job.tools},
            read_only=arguments.read_only,
            not_outbound=arguments.not_outbound,
        ) as mcp_tools:
            return command.run(replace(job, tools=[*job.tools, *mcp_tools]), Modules.load(import_module))
    except (BadInput, mcp_servers.CannotUse) as error:
        say_styled(str(error), "red")
        return EXIT_STATUS["bad input"]
    except (NotImplementedError, FakeServerError, OSError) as error:
        say_styled(str(error), "red")
        return EXIT_STATUS["failed"]
    except KeyboardInterrupt:
        return EXIT_STATUS["interrupted"]


class Command:
    def __init__(
        self, arguments: Namespace, argv: list[str], offline: openai.OpenAI | None, examples: Sequence[str]
    ) -> None:
        self.arguments, self.question = arguments, arguments.question
        self.is_chat = arguments.question is None and not (arguments.decides or arguments.scripted)
        self.display, self.store = Display(arguments.show_reasoning), Store(arguments.state)
        self.settings: dict[str, Any] = {"trace_path": arguments.trace, "audit_path": arguments.audit}
        self.endpoint: Endpoint | None = None
        try:
            self.client = self._choose_client(offline, examples)
            self.settings |= agent_settings(arguments)
        except (ValueError, transcripts.TranscriptError) as error:
            raise BadInput(error) from None
        self.session: str = arguments.session or self._choose_session()
        self.go_on = command_to_go_on(argv, arguments.question, self.session)

    def _choose_client(self, offline: openai.OpenAI | None, examples: Sequence[str]) -> openai.OpenAI:
        if self.arguments.scripted:
            transcript = transcripts.load(self.arguments.scripted)
            self.question = transcript["question"]
            self.settings |= transcript.get("settings", {})
            say_styled(f"Replaying a transcript. Its question: {self.question}", "dim")
            return fake_client(transcript["turns"])
        if offline and not endpoint_is_set():
            notice = "No endpoint is set, so this is a simulated model. For a real one, set AGENT_BASE_URL."
            known = "\n  ".join(["\nIt knows only questions like these:", *examples])
            say_styled(notice + known if self.is_chat and examples else notice, "dim")
            self.settings["model"] = "simulated"
            return offline
        self.endpoint = Endpoint(self.arguments.timeout)
        return self.endpoint.client

    def _choose_session(self) -> str:
        """A new one, unless the same question was left unfinished: starting afresh could pay again."""
        start = digest(self.arguments.question)[:6]
        for name in self.store.names(start) if self.arguments.question else []:
            with suppress(BadInput), self.store.open(name) as saved:  # one that is in use is not ours
                if saved.unfinished and saved.run.question == self.question:
                    say_styled(f"This question was left unfinished, so its session {name} goes on.", "dim")
                    return name
        return f"{start}-{uuid.uuid4().hex[:6]}"

    def run(self, job: Job, modules: Modules) -> int:
        arguments = self.arguments
        room = self.endpoint.room_for_messages([tool.spec for tool in job.tools]) if self.endpoint else None
        assistant = Assistant(
            modules,
            self.client,
            job,
            self.store,
            self.settings,
            api=arguments.api,
            stream=arguments.stream,
            options=dict(arguments.option),
            context_limit=arguments.context_limit or room,
            tool_timeout=arguments.tool_timeout,
            trace_content=arguments.trace_content,
            on_event=self.display.on_event,
            show=self._show,
        )
        if self.is_chat:
            outcome = chat(assistant, self.session)
            if self.store.path(self.session).exists():
                say_styled(f"The session is saved. To go on: {self.go_on}", "dim")
            return EXIT_STATUS[outcome.status if outcome else "answered"]
        try:
            if self.question is not None:
                ended = assistant.ask(self.question, self.session)
            else:
                ticket = arguments.approve or arguments.reject or None
                ended = assistant.settle(self.session, arguments.approve is not None, ticket)
            while arguments.asks_at_once and ended.status == "waiting":
                ended = assistant.settle(self.session, ask_yes_or_no(ended), ended.ticket)
            return EXIT_STATUS[ended.status]
        except (KeyboardInterrupt, EOFError):
            say(f"\nInterrupted. To go on: {self.go_on}", sys.stderr)
            raise KeyboardInterrupt from None

    def _show(self, outcome: Outcome) -> None:
        result = outcome.result
        if result.stopped_by == "provider_error" and self.endpoint:
            outcome = replace(outcome, text=self.endpoint.setup_trouble() or outcome.text)
        self.display.show(outcome)
        if outcome.status != "waiting":
            cause = {"error": outcome.text} if outcome.status == "failed" else {}
            append_json_line(self.arguments.out, {**result.to_dict(), "session": outcome.session, **cause})
        if self.is_chat:
            return
        if outcome.status == "waiting" and not self.arguments.asks_at_once:
            yes, no = ("If it did:", "If not:") if outcome.outcome_unknown else ("To approve:", "To reject:")
            say(f"{yes:<11} {self.go_on} --approve {outcome.ticket}")
            say(f"{no:<11} {self.go_on} --reject {outcome.ticket}")
        elif result.stopped_by == "provider_error" and result.tool_calls:
            say_styled(f"To go on, and not run its tools again: {self.go_on}", "dim")
