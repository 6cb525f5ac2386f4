"""The answer keys of steps 21, 25 and 28, put together as the assistant does."""

import pytest

from runtime.models import model_for
from steps.harness.model_clients import on_model
from steps.harness.replies import spec
from steps.solution import agent
from steps.solution.production import repair, responses, streaming
from support.replies import Failure

MODES = {
    "chat": {},
    "chat-stream": {"stream": True},
    "responses": {"api": "responses"},
    "responses-stream": {"api": "responses", "stream": True},
}
each_mode = pytest.mark.parametrize("mode", MODES.values(), ids=MODES)


def model_on(client, api="chat", stream=False, on_text=lambda text: None, repair=repair):
    return model_for(client, repair, streaming, responses, api, on_text if stream else None)


def failure_of(model):
    with pytest.raises(Failure) as raised:
        model.complete({"model": "m", "messages": [{"role": "user", "content": "Go."}]})
    return raised.value


def recording_agent(model, names, schema=None, **settings):
    """An agent whose tools only note their calls, in its `ran`."""
    ran = []
    registry = {name: lambda _name=name, **args: ran.append((_name, args)) for name in names}
    specs = [spec(name, schema) for name in registry]
    made = on_model(agent.Agent)(model, specs=specs, registry=registry, **settings)
    made.ran = ran
    return made
