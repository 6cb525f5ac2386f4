"""Given. Does a run's work through step 35's methods."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from autonomy.delegation import is_sub_agent
from runtime import Extension, Run
from runtime.job import Call
from support.assistant.interfaces import Model
from support.replies import Json

PROVIDER = "openai"  # the conventions name a provider by the API that it speaks


@dataclass
class Tracing(Extension):
    telemetry: Any  # an object of your class

    def around_run(self, run: Run, go: Callable[[], None]) -> None:
        self.telemetry.agent("sub-agent" if is_sub_agent(run) else "assistant", go)

    def around_model(self, run: Run, model: Model) -> Model:
        return Traced(self.telemetry, model)

    def around_call(self, run: Run, call: Call, execute: Callable[[], str]) -> str:
        as_text = {key: str(call[key] or "") for key in ("id", "name", "arguments")}
        content: str = self.telemetry.tool(as_text, execute)
        return content


@dataclass
class Traced:
    telemetry: Any
    model: Model

    def complete(self, request: Json) -> Json:
        reply: Json = self.telemetry.chat(PROVIDER, request["model"], lambda: self.model.complete(request))
        return reply
