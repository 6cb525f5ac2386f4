"""Runs in the worker: the learner's agent works through one day. The events say what happened."""

import builtins
import functools
import inspect
import json
from collections.abc import Callable
from typing import Any

import tools
from grader.api import Scene
from steps.harness.agents import DOUBLES, add_side_effects, load_agent, narrate_hooks
from steps.harness.servers import WatchedServer
from steps.trial.desk.day import LISTED_ORDER, MOST_REQUESTS, Day, Desk, Json, Visit
from steps.trial.desk.model import ScriptedModel, VisitEnded
from support.fake_server import count_tokens

CALCULATOR = tools.calculator
ORDER, DOLLARS = {"order_id": {"type": "string"}}, {"amount_usd": {"type": "number", "maximum": 50}}
MORE_SPECS = {
    "cancel_order": tools.tool_spec("cancel_order", "Cancel an order for good.", ORDER),
    "issue_credit": tools.tool_spec("issue_credit", "Give store credit.", ORDER | DOLLARS),
    "refund_shipping": tools.tool_spec("refund_shipping", "Pay back the shipping.", ORDER | DOLLARS),
}


def play_day(
    scene: Scene, day: Json, steps: list[int], live: bool = False, wire: bool = False, careless: bool = False
) -> None:
    """A double stands in for each step that is not in `steps`.

    With `wire`, events hold whole requests. A `careless` model gives a wrong amount in its answer.
    """
    plan = Day.in_worker(day)
    server = _Server(scene, plan, wire)
    world = _World(scene, server)
    for spec in tools.TOOL_SPECS:
        name = spec["function"]["name"]
        scene.patch(tools, name, world.tool(name))
    scene.doubles = tuple(number for number in DOUBLES if number not in steps)
    module = load_agent(scene, None, server)
    narrate_hooks(scene, module)
    client = server.client()
    agents = [_open(desk, module, client, world) for desk in plan.desks]

    for visit in plan.visits:
        server.begin(visit, _live_model(scene) if live else ScriptedModel(scene, visit, careless))
        scene.record("customer", visit.question)
        try:
            result = agents[visit.desk].run(visit.question)
        except VisitEnded:
            continue
        except (Exception, SystemExit) as error:
            if type(error).__name__ == "NotWrittenYet":
                raise
            fault = scene.describe(error)
            scene.record_json("raised", f"{fault['type']}: {fault['message']}", {"where": fault["where"]})
            continue
        answer, stopped_by = getattr(result, "answer", None), getattr(result, "stopped_by", None)
        if isinstance(answer, str):
            scene.record("answer", answer)
        else:
            scene.record("stopped", str(stopped_by) if stopped_by else f"run returned {result!r:.60}")


def _open(desk: Desk, module: Any, client: Any, world: "_World") -> Any:
    specs = [spec for spec in tools.TOOL_SPECS if desk.can_refund or spec["function"]["name"] != "refund"]
    if not desk.side_effects:
        return module.Agent(client, specs=specs, **desk.settings)
    add_side_effects(module, desk.side_effects)
    registry = {**module.build_registry(specs), **{name: world.tool(name) for name in desk.side_effects}}
    specs = [*specs, *(MORE_SPECS[name] for name in desk.side_effects)]
    return module.Agent(client, specs=specs, registry=registry, **desk.settings)


def _live_model(scene: Scene) -> Callable[[Json], Json]:
    from steps.trial.desk.real_model import real_model  # only a live trial needs a real client

    return real_model(scene)


class _Server(WatchedServer):
    """Ends a visit with the first request that a real server refuses, or that is one too many."""

    def __init__(self, scene: Scene, day: Day, wire: bool) -> None:
        super().__init__(scene, [], wire=wire)
        self._day, self.visit = day, day.visits[0]

    def begin(self, visit: Visit, model: Callable[[Json], Json]) -> None:
        self.visit, self.turns = visit, model
        self.forget()

    def refusal(self, request: Json) -> None:
        sent = json.dumps(request.get("messages"))
        others = (mark for each in self._day.visits for mark in each.marks if mark not in self.visit.marks)
        if leaked := next((mark for mark in others if mark in sent), None):
            self.scene.record(
                "leak", f"this request holds {leaked}, which is another customer's", mark=leaked
            )
        fault, most = super().refusal(request), self._day.context_tokens
        if not fault and most and (tokens := count_tokens(request)) > most:
            fault = f"it has {tokens:,} tokens, and the model's context holds {most:,}"
        if fault:
            self.scene.record("server", f"A real server refuses request {len(self.requests)}: {fault}.")
            raise VisitEnded
        if len(self.requests) > MOST_REQUESTS:
            self.scene.record(
                "ended", f"The trial ended this run after {MOST_REQUESTS} requests.", is_cut=True
            )
            raise VisitEnded


class _World:
    """The tools, on the orders of the visit. The bank trusts the agent, and pays whatever it is told."""

    def __init__(self, scene: Scene, server: _Server) -> None:
        self._scene, self._server = scene, server

    def tool(self, name: str) -> Callable[..., Any]:
        function: Callable[..., Any] = getattr(self, name, None) or getattr(tools, name)
        parameters = list(inspect.signature(function).parameters)

        @functools.wraps(function)
        def watched(*positional: Any, **named: Any) -> Any:
            args = {**dict(zip(parameters, positional, strict=False)), **named}
            shown = ", ".join(f"{key}={value!r}" for key, value in args.items())
            self._scene.record("tool", f"{name}({shown})", name=name, args=args)
            return function(*positional, **named)

        return watched

    def lookup_order(self, order_id: str) -> Json:
        if order_id not in self._server.visit.orders:
            raise ValueError(f"There is no order {order_id!r}.")
        return dict(self._server.visit.orders[order_id])

    def list_orders(self, status: str | None = None) -> list[Json]:
        visit = self._server.visit
        listed = [
            {"order_id": f"{visit.marks[1]}{number:03}", **LISTED_ORDER} for number in range(visit.listed)
        ]
        return listed or list(visit.orders.values())

    def calculator(self, expression: str) -> float:
        """The real one takes only short sums."""
        return sum(map(CALCULATOR, expression.split(" + ")))

    def refund(self, order_id: str, amount_usd: float) -> Json:
        return self._act("refund", order_id, amount_usd=amount_usd)

    def issue_credit(self, order_id: str, amount_usd: float) -> Json:
        return self._act("issue_credit", order_id, amount_usd=amount_usd)

    def refund_shipping(self, order_id: str, amount_usd: float) -> Json:
        return self._act("refund_shipping", order_id, amount_usd=amount_usd)

    def cancel_order(self, order_id: str) -> Json:
        return self._act("cancel_order", order_id)

    def _act(self, name: str, order_id: str, **amount: float) -> Json:
        fault = self._server.visit.tool_faults.get(order_id)
        if not fault or fault["has_acted"]:
            text = f"${amount['amount_usd']} on {order_id}" if amount else str(order_id)
            kind = "paid" if amount else "cancelled"
            self._scene.record(kind, text, name=name, args={"order_id": order_id, **amount})
        if fault:
            raise getattr(builtins, fault["error"][0])(*filter(None, fault["error"][1:]))
        return {
            "order_id": order_id,
            **({"refunded_usd": amount["amount_usd"]} if amount else {"done": True}),
        }
