"""Step 31's troubles in the trial. The prices are made up."""

from typing import Any

from steps.trial.autonomy.day import MODEL, PRICE, Draft
from steps.trial.autonomy.table import task, trouble

HISTORY = "It was packed, weighed and sent on. " * 30


def work(day: Draft, story: str, calls: int, **about: Any) -> None:
    asked = day.visit(story, **about)
    for _ in range(calls):
        day.look_up(asked, text=HISTORY)


@trouble("31.5", {"ample": 5.0, "enough": 0.075})
def long_conversation(day: Draft, budget: float) -> None:
    story = f"A conversation had 13 requests, each with a new status. The budget was ${budget:g}."
    work(day, story, 12, budget=budget, can_be_cached=True)


@trouble("31.5")
def tools_in_any_order(day: Draft) -> None:
    story = "A conversation had 13 requests, and the tools came in another order each time."
    work(day, story, 12, shuffles_tools=True, can_be_cached=True)


OTHER_MODELS = dict.fromkeys((f"{MODEL}-mini", MODEL[:-1]), dict.fromkeys(PRICE, 0.01))
SERVERS: dict[str, tuple[str, dict[str, Any]]] = {
    "plain": ("", {}),
    "no-cache": (" The server had no cache.", {"usage": "no details"}),
    "anthropic": (" The usage had Anthropic's form.", {"usage": "anthropic"}),
    "cache-writes": (" The server charged more for writing to its cache.", {"usage": "cache writes"}),
}
UNKNOWN: dict[str, tuple[str, dict[str, Any]]] = {
    "no-usage": (" The server sent no usage.", {"usage": "none"}),
    "no-price": (" The model had no price.", {"prices": OTHER_MODELS}),
}


@trouble("31.3", SERVERS)
def never_done(day: Draft, server: tuple[str, dict[str, Any]]) -> None:
    work(day, f"The model kept calling.{server[0]}", 30, budget=0.04, can_be_served=False, **server[1])


@trouble("31.2", UNKNOWN)
def unknown_cost(day: Draft, server: tuple[str, dict[str, Any]]) -> None:
    never_done(day, server)
    work(day, f"The desk had no budget.{server[0]}", 1, **server[1])


@trouble("31.1")
def other_prices(day: Draft) -> None:
    plain = {MODEL: {kind: PRICE[kind] for kind in ("input", "output")}}
    work(day, "The list had no price for the cache, and the budget was ample.", 3, budget=1.0, prices=plain)
    work(day, "The desk's budget was 0.", 3, budget=0.0, can_be_served=False)


task(31, "long-bill", "A long conversation is read from the cache", "long-conversation:ample")
task(31, "dollar-budget", "A run stops at its budget in dollars", "never-done:plain")
task(31, "unknown-price", "An unknown price is not taken as zero", "unknown-cost:no-price")
