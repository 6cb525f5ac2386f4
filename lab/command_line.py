"""Given. `python lab/agent.py`: runs your agent, on a live endpoint or on a transcript."""

import json
import sys
import traceback
from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path
from types import ModuleType
from typing import Any

import openai

import tools
import transcripts
from fake_client import FakeChatServer
from given import MODEL, SYSTEM, Result, append_json_line, assistant_message, for_owner_only
from live import Endpoint
from printing import say, show_run
from support.endings import why_not_an_answer
from support.fake_server import FakeServerError
from support.options import EXIT_STATUS, agent_settings, parse_arguments
from support.questions import read_questions

# Until step 5 is written, its stubs do not catch these.
STEP_5_ERRORS = (openai.APIError, json.JSONDecodeError)


class Stop(Exception):
    """Ends the command with one line and no traceback."""


class BadInput(Stop):
    """An option or a file is wrong. Nothing was run."""


def main(agent_module: ModuleType, field: ModuleType | None = None, argv: list[str] | None = None) -> int:
    """`field` is a module, such as physics, whose tools, specs and prompt replace Northwind's.

    It has FIELD (its name), SYSTEM, TOOL_SPECS and the tools. It may have SIDE_EFFECT_TOOLS.
    """
    try:
        command = Command(agent_module, field, parse_arguments(argv))
        return command.one_shot() if command.arguments.one_shot else command.run_all()
    except (Stop, NotImplementedError, FakeServerError, OSError) as error:
        say(str(error), sys.stderr)
        return EXIT_STATUS["bad input" if isinstance(error, BadInput) else "failed"]
    except KeyboardInterrupt:
        say("Interrupted. The runs that finished are saved.", sys.stderr)
        return EXIT_STATUS["interrupted"]


class Command:
    def __init__(self, agent_module: ModuleType, field: ModuleType | None, arguments: Namespace) -> None:
        self.agent_module, self.field, self.arguments = agent_module, field, arguments
        self.field_name = field.FIELD if field else "northwind"
        self.system: str = field.SYSTEM if field else SYSTEM
        self.specs: list[Any] = field.TOOL_SPECS if field else tools.TOOL_SPECS
        self.endpoint: Endpoint | None = None
        try:
            self.settings = agent_settings(arguments)
            if arguments.questions or arguments.question is not None:
                file = arguments.questions
                self.questions = read_questions(file) if file else [arguments.question]
                self.endpoint = Endpoint(arguments.timeout)
                self.client, self.turns = self.endpoint.client, self.endpoint.http.turns
            else:
                self.use_transcript(arguments.scripted or getattr(field, "FIRST_TRANSCRIPT", "loop"))
        except (ValueError, OSError) as error:
            raise BadInput(error) from None
        self.model = self.settings.get("model", MODEL)

    def use_transcript(self, name: str) -> None:
        transcript = transcripts.load(name)
        if transcript["agent"] != self.field_name:
            raise BadInput(f"{name} is for the {transcript['agent']} agent. Use: agentlab replay {name}")
        self.questions = [transcript["question"]]
        self.settings = {**transcript.get("settings", {}), **self.settings}
        server = FakeChatServer(transcript["turns"])
        self.client, self.turns = server.client(), server.played

    def build_agent(self) -> Any:
        settings = {**self.settings, "trace_path": self.arguments.trace, "audit_path": self.arguments.audit}
        try:
            if self.field:
                registry = self.agent_module.build_registry(self.specs, self.field)
                settings.update(system=self.system, specs=self.specs, registry=registry)
                self.guard(getattr(self.field, "SIDE_EFFECT_TOOLS", ()))
            plain = self.agent_module.Agent
            agent = (_tracing_content(plain) if self.arguments.trace_content else plain)(
                self.client, **settings
            )
        except ValueError as error:
            raise BadInput(error) from None
        if self.arguments.option:
            agent.options["extra_body"] = dict(self.arguments.option)
        return agent

    def guard(self, names: Iterable[str]) -> None:
        """Put these tools under step 6's policy, whether it reads tools.py's set or a copy of its own."""
        tools.SIDE_EFFECT_TOOLS.update(names)
        own = getattr(self.agent_module, "SIDE_EFFECT_TOOLS", ())
        vars(self.agent_module)["SIDE_EFFECT_TOOLS"] = tools.SIDE_EFFECT_TOOLS.union(own)

    def run_all(self) -> int:
        agent = self.build_agent()
        succeeded = [self.run_one(agent, question) for question in self.questions]
        return EXIT_STATUS["answered" if all(succeeded) else "failed"]

    def run_one(self, agent: Any, question: str) -> bool:
        try:
            result = agent.run(question)
        except BaseException as error:
            self.report_death(question, error)
            raise
        finally:
            self.save_recording(question)
        if not hasattr(result, "to_dict"):
            raise Stop(f"Agent.run returned {result!r:.80}, and not its Result. See step 3.")
        problem = why_not_an_answer(self.turns[-1]) if self.turns and not result.stopped_by else None
        self.save_and_show(result, problem)
        if problem:
            say(problem, sys.stderr)
        elif result.stopped_by == "provider_error":
            self.stop_if_the_endpoint_failed(unless_status=400)  # a 400 concerns this question alone
        elif result.stopped_by:
            say(
                f"The run stopped before an answer: it has spent its budget of {result.stopped_by}.",
                sys.stderr,
            )
        return not (problem or result.stopped_by)

    def report_death(self, question: str, error: BaseException) -> None:
        """Save what the run had done, and raise Stop if the cause is known."""
        result, cause = _result_in(error) or Result(question), f"{type(error).__name__}: {error}"
        if result.tool_calls or not isinstance(error, KeyboardInterrupt | NotImplementedError):
            self.save_and_show(result, cause)
        if isinstance(error, KeyboardInterrupt | NotImplementedError):
            return
        if self.turns and (problem := why_not_an_answer(self.turns[-1])):
            raise Stop(problem) from None
        self.stop_if_the_endpoint_failed()
        if isinstance(error, STEP_5_ERRORS):
            raise Stop(f"The run died of {cause}\nSee step 5.") from None

    def save_and_show(self, result: Result, problem: str | None) -> None:
        append_json_line(self.arguments.out, result.to_dict() | ({"error": problem} if problem else {}))
        show_run(result, self.arguments.show_reasoning, failed=bool(problem))

    def one_shot(self) -> int:
        options = {
            name: self.settings[name] for name in ("temperature", "max_tokens") if name in self.settings
        }
        try:
            choice = self.client.chat.completions.create(
                model=self.model,
                messages=[
                    {"role": "system", "content": self.system},
                    {"role": "user", "content": self.questions[0]},
                ],
                tools=self.specs,
                extra_body={**options, **dict(self.arguments.option)},
            ).choices[0]
            message = assistant_message(choice.message)
        except (openai.APIError, AttributeError, LookupError, TypeError, ValueError) as error:
            self.stop_if_the_endpoint_failed()
            raise Stop(f"The first reply holds no completion: {error}") from None

        shot = {
            "question": self.questions[0],
            "finish_reason": choice.finish_reason,
            "content": choice.message.content,
            "raw_calls": message.get("tool_calls", []),
        }
        if self.arguments.show_reasoning:
            shot["reasoning"] = transcripts.reasoning_of(message)
        for name, value in shot.items():
            say(f"{name}: {json.dumps(value, indent=2, ensure_ascii=False)}")
        shot["parsed_calls"] = self.agent_module.parse_tool_calls(choice.message)
        say(f"parsed_calls: {json.dumps(shot['parsed_calls'], indent=2, ensure_ascii=False, default=repr)}")
        _write_json(Path("oneshot.json"), shot)
        if problem := why_not_an_answer(self.turns[-1]):
            raise Stop(problem)
        return 0

    def stop_if_the_endpoint_failed(self, unless_status: int | None = None) -> None:
        if self.endpoint and (trouble := self.endpoint.trouble(self.model)):
            if unless_status is None or self.endpoint.turns()[-1].get("status") != unless_status:
                raise Stop(trouble) from None
            say(trouble, sys.stderr)

    def save_recording(self, question: str) -> None:
        if self.arguments.record and self.endpoint and self.endpoint.turns():
            transcript = {
                "format_version": transcripts.FORMAT_VERSION,
                "origin": "recorded",
                "description": "A live run.",
                "agent": self.field_name,
                "model": self.model,
                "question": question,
                "settings": {name: value for name, value in self.settings.items() if name != "model"},
                "turns": self.endpoint.turns(),
            }
            _write_json(self.arguments.record, transcript)


def _tracing_content(agent_class: Any) -> Any:
    """A subclass whose trace records also say what was asked, and what the tool got and gave."""

    class Agent(agent_class):  # type: ignore[misc]
        traced_content: dict[str, Any] = {}

        def on_tool_result(
            self, result: Result, call: dict[str, Any], content: str, elapsed_ms: float
        ) -> Any:
            self.traced_content = {
                "question": result.question,
                "arguments": call["arguments"],
                "result": content,
            }
            return super().on_tool_result(result, call, content, elapsed_ms)

        def trace(self, record: dict[str, Any]) -> None:
            super().trace({**record, **self.traced_content})

    return Agent


def _write_json(path: Path, value: Any) -> None:
    with open(path, "w", encoding="utf-8", opener=for_owner_only) as file:
        file.write(json.dumps(value, indent=2, default=repr) + "\n")


def _result_in(error: BaseException) -> Result | None:
    """The Result that a run was filling in when it raised."""
    frames = (frame for frame, _ in traceback.walk_tb(error.__traceback__))
    return next((v for frame in frames for v in frame.f_locals.values() if isinstance(v, Result)), None)
