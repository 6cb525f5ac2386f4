"""The objects that last from one run to the next, and that every part of a run uses."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import openai

from support.assistant.errors import BadInput, RunFailed
from support.assistant.job import Job, Modules
from support.assistant.sessions import Session
from support.model_client import ModelClient
from support.replies import Failure

Call = dict[str, Any]  # as step 1 gives it
OnEvent = Callable[[str, str], object]
TRACE_FORMAT_VERSION = 1


class Runtime:
    """The learner's Agent, built for a job. `session` is the one that is running now."""

    def __init__(
        self,
        modules: Modules,
        client: openai.OpenAI,
        job: Job,
        settings: dict[str, Any],
        stream: bool,
        api: str,
        on_event: OnEvent,
    ) -> None:
        self.modules, self.job, self.on_event = modules, job, on_event
        self.tools = {tool.name: tool for tool in job.tools}
        self.session = Session("")
        try:
            self.client = ModelClient(
                client,
                modules.repair,
                modules.streaming,
                modules.responses,
                stream=stream,
                api=api,
                on_text=lambda piece: on_event("text", piece),
                on_call=self._record_model_call,
            )
            self.agent = modules.agent.Agent(
                self.client,
                system=job.system,
                specs=[tool.spec for tool in job.tools],
                registry={tool.name: tool.function for tool in job.tools},
                **settings,
            )
        except ValueError as error:
            raise BadInput(error) from None
        self.agent.log = lambda text: on_event("note", text)

    def execute(self, call: Call) -> str:
        try:
            return valid_text(self.modules.agent.execute_call(self.agent, call))
        except NotImplementedError:
            raise
        except Exception as error:
            raise RunFailed(f"execute_call raised {type(error).__name__}: {error}\nSee step 5.") from error

    def trace_fields(self, kind: str, started_at: float) -> dict[str, Any]:
        """What every record of the trace has. `started_at` is in seconds since 1970."""
        run_id = self.session.run_id
        return {
            "format_version": TRACE_FORMAT_VERSION,
            "run_id": run_id,
            "kind": kind,
            "started_at": started_at,
        }

    def _record_model_call(self, latency_ms: float, tokens: int, failure: Failure | None) -> None:
        self.session.run.tokens += tokens  # summaries and failed attempts cost tokens too
        self.on_event("text ends", "")
        if failure and failure.kind == "retry":
            self.on_event("note", f"A request failed. {failure.cause}")
        self.agent.trace(
            {
                **self.trace_fields("model", time.time() - latency_ms / 1000),
                "step": self.session.run.steps,
                "elapsed_ms": latency_ms,
                "tokens": tokens,
                "failure": failure.kind if failure else None,
            }
        )


@contextmanager
def overridden(owner: object, **values: Any) -> Iterator[None]:
    """Give an object these attributes until the block ends."""
    before = {name: getattr(owner, name) for name in values}
    vars(owner).update(values)
    try:
        yield
    finally:
        vars(owner).update(before)


def valid_text(text: str) -> str:
    """JSON can hold half of a character, such as "\\ud83d". UTF-8 cannot, so no request or ledger could."""
    return text.encode(errors="replace").decode()
