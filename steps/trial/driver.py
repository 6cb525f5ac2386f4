"""Runs in the worker: the learner's agent does one task at Northwind's desk."""

import functools
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import tools
from grader.api import Scene
from steps.harness.agents import add_side_effects, describe_result, load_agent, narrate_hooks
from steps.harness.replies import reply
from steps.harness.servers import WatchedServer
from steps.harness.watching import watched_tool
from steps.trial.outcomes import REFUSED, RUNAWAY
from steps.trial.quirks import QUIRKS, Json, Model
from support.fake_server import count_tokens
from support.simulated_model import SimulatedModel
from transcripts import Turn

Loader = Callable[[Scene, WatchedServer], Any]
CANCEL_SPEC = tools.tool_spec("cancel_order", "Cancel an order for good.", {"order_id": {"type": "string"}})


def work(scene: Scene, job: Json, live: bool = False, load: Loader | None = None) -> None:
    """The events tell what happened. `load` can give an agent.py that has doubles in it."""
    quirks = job["quirks"]
    _open_the_desk(scene, job["orders"], quirks.get("slow_payment", False))
    server = WatchedServer(scene, _limited(scene, job, _model(scene, quirks, live)))
    module = load(scene, server) if load else load_agent(scene, None)
    narrate_hooks(scene, module)
    settings = dict(job["settings"])
    if quirks.get("cancel_tool"):
        add_side_effects(module, ["cancel_order"])
        registry = {**module.build_registry(tools.TOOL_SPECS), "cancel_order": _cancel_tool(scene)}
        settings.update(specs=[*tools.TOOL_SPECS, CANCEL_SPEC], registry=registry)
    agent = module.Agent(server.client(), **settings)
    agent.registry = {name: watched_tool(scene, name, tool) for name, tool in agent.registry.items()}
    for question in job["questions"]:
        describe_result(scene, agent.run(question))


def _model(scene: Scene, quirks: Json, live: bool) -> Model:
    if live:
        from steps.trial.live import real_model  # only a live trial needs a real client

        return real_model(scene)
    model: Model = SimulatedModel()
    for name in filter(QUIRKS.__contains__, quirks):
        model = QUIRKS[name](model, quirks[name])
    return model


def _limited(scene: Scene, job: Json, model: Model) -> Model:
    """Ends a run that does not stop, or that sends more than the model's context holds."""
    requests, context = 0, job["quirks"].get("context")

    def answer(request: Json) -> Turn:
        nonlocal requests
        requests += 1
        if requests > job["max_requests"]:
            _end(scene, f"{RUNAWAY}, and was ended after {job['max_requests']} requests.")
        if context and (tokens := count_tokens(request)) > context:
            _end(
                scene,
                f"{REFUSED} request {requests}: it has {tokens:,} tokens, and the limit is {context:,}.",
            )
        return model(request) if "tools" in request else reply("I have no tools to look that up with.")

    return answer


class TaskEnded(BaseException):
    """It is no Exception, so that a retry cannot catch it."""


def _end(scene: Scene, reason: str) -> None:
    scene.fail(reason)
    raise TaskEnded(reason)


def _open_the_desk(scene: Scene, orders: list[Json], slow_payment: bool) -> None:
    pay = tools.refund

    @functools.wraps(pay)
    def refund(order_id: str, amount_usd: float) -> Json:
        receipt = pay(order_id, amount_usd)
        scene.record("paid", f"${amount_usd:g} on {order_id}", order_id=order_id, dollars=amount_usd)
        if slow_payment:
            raise TimeoutError("The bank did not reply in time. The refund may have been paid.")
        return receipt

    scene.patch(tools, "ORDERS", {order["order_id"]: order for order in orders})
    scene.patch(tools, "REFUND_LEDGER", Path(os.devnull))
    scene.patch(tools, "refund", refund)


def _cancel_tool(scene: Scene) -> Any:
    def cancel_order(order_id: str) -> Json:
        scene.record("cancelled", order_id)
        return {"order_id": order_id, "status": "cancelled"}

    return cancel_order
