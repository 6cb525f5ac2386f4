"""The assistant's command line: one question, one decision, or a chat."""

import sys
from argparse import Namespace
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

import openai

import transcripts
from fake_client import fake_client
from given import append_json_line
from live import Endpoint, endpoint_is_set
from printing import say
from support.assistant.arguments import command_to_go_on, parse_arguments
from support.assistant.chat import chat
from support.assistant.core import Assistant, Outcome, new_session_name
from support.assistant.display import Display, say_styled
from support.assistant.errors import BadInput
from support.assistant.job import Job, Modules
from support.fake_server import FakeServerError
from support.mcp_servers import connect
from support.options import agent_settings

EXIT_STATUS = {"answered": 0, "failed": 1, "bad input": 2, "waiting": 4, "interrupted": 130}
SETUP_ERRORS = (401, 403, 404, 410)  # for these statuses, Endpoint can say which variable to check


def main(
    job: Job,
    import_module: Callable[[str], Any],
    offline_client: openai.OpenAI | None = None,
    examples: Sequence[str] = (),
    argv: list[str] | None = None,
) -> int:
    """`offline_client` is a simulated model for when no endpoint is set, and `examples` are what it knows."""
    command = Command(sys.argv[1:] if argv is None else argv)
    try:
        with ExitStack() as servers:
            try:
                client = command.choose_client(offline_client, examples)
                assistant = command.build(job, import_module, client, servers)
            except (ValueError, transcripts.TranscriptError) as error:
                raise BadInput(error) from None
            return command.run(assistant)
    except BadInput as error:
        say_styled(str(error), "red")
        return EXIT_STATUS["bad input"]
    except (NotImplementedError, FakeServerError, OSError) as error:
        say_styled(str(error), "red")
        return EXIT_STATUS["failed"]
    except KeyboardInterrupt:
        say(f"\nInterrupted. To go on: {command.go_on}", sys.stderr)
        return EXIT_STATUS["interrupted"]


class Command:
    def __init__(self, argv: list[str]) -> None:
        self.arguments: Namespace = parse_arguments(argv)
        self.question: str | None = self.arguments.question
        self.session: str = self.arguments.session or new_session_name()
        self.go_on = command_to_go_on(argv, self.question, self.session)
        self.display = Display(self.arguments.show_reasoning)
        self.endpoint: Endpoint | None = None
        self.settings: dict[str, Any] = {
            "trace_path": self.arguments.trace,
            "audit_path": self.arguments.audit,
        }

    @property
    def is_chat(self) -> bool:
        return self.question is None and not (self.arguments.approve or self.arguments.reject)

    def choose_client(self, offline_client: openai.OpenAI | None, examples: Sequence[str]) -> openai.OpenAI:
        if self.arguments.scripted:
            transcript = transcripts.load(self.arguments.scripted)
            self.question = transcript["question"]
            self.settings |= transcript.get("settings", {})
            say_styled(f"Replaying a transcript. Its question: {self.question}", "dim")
            return fake_client(transcript["turns"])
        if offline_client and not endpoint_is_set():
            say_styled(
                "No endpoint is set, so this is a simulated model. For a real one, set AGENT_BASE_URL.", "dim"
            )
            if self.is_chat and examples:
                say_styled("\n  ".join(["It knows only questions like these:", *examples]), "dim")
            return offline_client
        self.endpoint = Endpoint(self.arguments.timeout)
        return self.endpoint.client

    def build(
        self, job: Job, import_module: Callable[[str], Any], client: openai.OpenAI, servers: ExitStack
    ) -> Assistant:
        arguments, modules = self.arguments, Modules.load(import_module)
        settings = self.settings | agent_settings(arguments)
        taken = {tool.name for tool in job.tools}
        mcp_tools = servers.enter_context(
            connect(arguments.mcp, lambda: import_module("production.mcp_tools"), taken, arguments.read_only)
        )
        assistant = Assistant(
            modules,
            client,
            replace(job, tools=[*job.tools, *mcp_tools]),
            arguments.state,
            settings,
            stream=arguments.stream,
            api=arguments.api,
            context_limit=arguments.context_limit,
            on_event=self.display.on_event,
        )
        if arguments.option:
            assistant.agent.options["extra_body"] = dict(arguments.option)
        return assistant

    def run(self, assistant: Assistant) -> int:
        def report(outcome: Outcome) -> None:
            self.report(outcome, assistant.agent.model)

        if self.is_chat:
            last = chat(assistant, self.session, report)
            if assistant.store.path(self.session).exists():
                say_styled(f"The session is saved. To go on: {self.go_on}", "dim")
            return EXIT_STATUS[last.status if last else "answered"]
        if self.question is None:
            outcome = assistant.settle(self.session, self.arguments.approve)
        else:
            outcome = assistant.ask(self.question, self.session)
        report(outcome)
        if outcome.status == "waiting":
            labels = ("If it did:", "If not:") if outcome.outcome_unknown else ("To approve:", "To reject:")
            for label, flag in zip(labels, ("--approve", "--reject"), strict=True):
                say(f"{label:<11} {self.go_on} {flag}")
        elif outcome.result.stopped_by == "provider_error" and outcome.result.tool_calls:
            say_styled(f"To go on, and not run its tools again: {self.go_on}", "dim")
        return EXIT_STATUS[outcome.status]

    def report(self, outcome: Outcome, model: str) -> None:
        if outcome.status == "failed" and self.endpoint:
            turns = self.endpoint.http.turns
            if turns and turns[-1].get("status") in SETUP_ERRORS:
                outcome = replace(outcome, text=self.endpoint.trouble(model) or outcome.text)
        self.display.show(outcome)
        if outcome.status != "waiting":
            cause = {"error": outcome.text} if outcome.status == "failed" else {}
            append_json_line(
                self.arguments.out, {**outcome.result.to_dict(), "session": outcome.session, **cause}
            )
