"""The answer keys of steps 21, 25 and 28, put together as the assistant does."""

import pytest

from steps.harness.replies import spec
from steps.solution import agent
from steps.solution.production import repair, responses, streaming
from support.model_client import ModelClient

MODES = {
    "chat": {},
    "chat-stream": {"stream": True},
    "responses": {"api": "responses"},
    "responses-stream": {"api": "responses", "stream": True},
}
each_mode = pytest.mark.parametrize("mode", MODES.values(), ids=MODES)


def model_client(client, **options):
    return ModelClient(client, repair, streaming, responses, **options)


def recording_agent(client, names, schema=None, **settings):
    """An agent whose tools only note their calls, in its `ran`."""
    ran = []
    registry = {name: lambda _name=name, **args: ran.append((_name, args)) for name in names}
    made = agent.Agent(client, specs=[spec(name, schema) for name in registry], registry=registry, **settings)
    made.ran = ran
    return made
