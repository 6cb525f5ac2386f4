"""Given. Puts step 31 around each request: build it, ask the budget, send it, and note its cost."""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import pydantic

from autonomy.delegation import question_id
from runtime import BadInput, Extension, Run
from support.assistant.interfaces import Model
from support.replies import Failure, Json

PRICES = Path(__file__).with_name("prices.json")
LONGEST_REPLY_TOKENS = 4096  # under a budget, unless the user has set a limit
BYTES_PER_TOKEN = 3  # most text has about 4, so this estimate is a little high

Dollars = Annotated[float, pydantic.Field(ge=0, allow_inf_nan=False, strict=True)]


class Price(pydantic.BaseModel, extra="forbid"):
    input: Dollars
    output: Dollars
    cache_read: Dollars | None = None
    cache_write: Dollars | None = None


def read_prices(path: Path) -> dict[str, dict[str, float]]:
    try:
        prices = pydantic.TypeAdapter(dict[str, Price]).validate_python(json.loads(path.read_bytes()))
    except pydantic.ValidationError as error:
        first = error.errors()[0]
        raise BadInput(f"{path}: {'.'.join(map(str, first['loc']))}: {first['msg']}.") from None
    except (OSError, ValueError, RecursionError) as error:
        raise BadInput(f"Cannot read the prices in {path}: {error}") from None
    return {model: price.model_dump(exclude_none=True) for model, price in prices.items()}


@dataclass
class Billing(Extension):
    cost: Any  # your module
    prices: dict[str, dict[str, float]]
    budget: float | None = None  # for each question, with its sub-agents

    def around_model(self, run: Run, model: Model) -> Model:
        return Billed(self, costs_of(run), model)

    def around_run(self, run: Run, go: Callable[[], None]) -> None:
        try:
            go()
        finally:
            if (costs := costs_of(run)) and None not in costs:
                requests = f"{len(costs)} request{'s' * (len(costs) != 1)}"
                run.on_event("note", f"The bill so far: {dollars(costs)} for {requests}.")


def costs_of(run: Run) -> list[float | None]:
    """Of each reply to this question. They are saved, so that a pause does not reset the budget."""
    if run.session.extras.get("bill", {}).get("question_id") != question_id(run):
        run.session.extras["bill"] = {"question_id": question_id(run), "costs": []}
    costs: list[float | None] = run.session.extras["bill"]["costs"]
    return costs


def dollars(costs: list[float | None]) -> str:
    return "an unknown amount" if None in costs else f"${sum(cost or 0 for cost in costs):,.4f}"


@dataclass
class Billed:
    billing: Billing
    costs: list[float | None]
    model: Model

    def complete(self, request: Json) -> Json:
        request = self._built(request)
        self._ask_budget(request)
        try:
            reply = self.model.complete(request)
        except Failure as failure:
            if failure.tokens:  # of what kinds is not known, so they get the highest price
                self.costs.append(
                    self._cost_of(request, {"prompt_tokens": 0, "completion_tokens": failure.tokens})
                )
            raise
        self.costs.append(self._cost_of(request, reply.get("usage")))
        return reply

    def _built(self, request: Json) -> Json:
        status, budget = "", self.billing.budget
        if budget is not None:
            now = time.strftime("%H:%M:%S", time.localtime(time.time()))  # the trial's clock moves time.time
            status = f"(It is {now}. You have spent {dollars(self.costs)} of ${budget:g}.)"
            if "max_tokens" not in request:
                request = {"max_completion_tokens": LONGEST_REPLY_TOKENS, **request}
        if request["messages"][0]["role"] != "system":  # a request for a summary
            return request
        messages, tools = self.billing.cost.build_request(
            request["messages"], request.get("tools", []), status
        )
        return {**request, "messages": messages, **({"tools": tools} if tools else {})}

    def _ask_budget(self, request: Json) -> None:
        """The estimate is the worst case: nothing is read from the cache, and the reply is its longest."""
        size = len(json.dumps(request, ensure_ascii=False).encode(errors="replace")) // BYTES_PER_TOKEN
        longest = request.get("max_tokens") or request.get("max_completion_tokens") or LONGEST_REPLY_TOKENS
        usage = {"prompt_tokens": size, "completion_tokens": longest}
        estimate = self._cost_of(request, {**usage, "prompt_tokens_details": {"cache_write_tokens": size}})
        if self.billing.cost.can_afford(list(self.costs), estimate, self.billing.budget):
            return
        if request["model"] not in self.billing.prices:
            raise Failure(
                "stop", f"A budget needs the price of {request['model']!r}. Give it with --prices FILE."
            )
        spent = f"it has spent {dollars(self.costs)}, and the next request may cost {dollars([estimate])}"
        raise Failure("stop", f"The run stopped at its budget of ${self.billing.budget}: {spent}.")

    def _cost_of(self, request: Json, usage: Json | None) -> float | None:
        cost: float | None = self.billing.cost.cost_of(usage, request["model"], self.billing.prices)
        return cost
