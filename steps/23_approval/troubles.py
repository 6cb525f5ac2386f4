"""Step 23's troubles in the trial: people who decide, processes that die, and two processes at once."""

from steps.harness.replies import http_error
from steps.trial.assistant.day import Json
from steps.trial.assistant.draft import Draft, Errand, calls_in
from steps.trial.assistant.table import setting, task, trouble


@setting("23.1", bears_on=[23, 24, 26])
def repeated_ids(day: Draft) -> None:
    def renumber(turn: Json) -> None:
        for index, call in enumerate(calls_in(turn)):
            call["id"] = f"call_{index}"

    def change(errand: Errand) -> bool:
        if errand.has_own_ids:
            return False
        errand.reshapes.insert(0, renumber)
        errand.tell("The provider used the same ids in each reply.")
        return True

    day.everywhere(change)


@trouble("23.3", {"approve": "approve", "reject": "reject"})
def big_refund(day: Draft, decision: str) -> None:
    errand = day.visit(f"A batch had a refund over the limit in the middle. A person said {decision!r}.")
    errand.look_up()
    errand.refund(turn=1)
    errand.refund(1.5, 1, decision=decision)
    errand.refund(turn=1)


@trouble("23.2", {"one-reply": 0, "two-replies": 1})
def two_big_refunds(day: Draft, turn: int) -> None:
    errand = day.visit("Two refunds were over the limit. A person would approve only the first.")
    errand.refund(1.5, decision="approve")
    errand.refund(1.5, turn, decision="reject")


@trouble("23.2")
def rejected_then_small(day: Draft) -> None:
    errand = day.visit("A person rejected a large refund. The model then asked for a small one.")
    order = errand.refund(3.7, decision="reject").args["order_id"]
    errand.refund(0.6, 1, order, decision="approve")


@trouble("23.3", {"approve": "approve", "reject": "reject"})
def no_money(day: Draft, decision: str) -> None:
    errand = day.visit(f"The model cancelled an order, which moves no money. A person said {decision!r}.")
    errand.look_up(tool="cancel_order", needs_person=True, decision=decision)


@trouble("23.6")
def four_runs(day: Draft) -> None:
    errand = day.visit()
    order = errand.order()
    for number in range(4):
        errand = errand.elsewhere() if number else errand
        errand.refund(0.4, order=order, decision="reject")
        errand.tell("Four processes, one after the other, were each asked for about $40 on one order.")


@trouble("23.6")
def many_orders(day: Draft) -> None:
    errand = day.visit("The model asked for six refunds under the limit, each on another order.")
    for _ in range(6):
        errand.refund(0.8)


@trouble("23.3", {"past": 0.01, "exactly": 0})
def whole_value(day: Draft, dollars_over: float) -> None:
    errand = day.visit(f"Two refunds came to ${400 + dollars_over:g}. A person would approve both.")
    first = errand.refund(2.5, decision="approve")
    args = {**first.args, "amount_usd": round(400 + dollars_over - first.args["amount_usd"], 2)}
    errand.call("refund", args, 1, decision="approve", is_due=not dollars_over)


@trouble("23.6", {"declined": "declines", "not-paid": "times out before"})
def not_done(day: Draft, fault: str) -> None:
    errand = day.visit(f"A large refund was approved, and the bank {fault} it. The model asked for another.")
    order = errand.refund(3, decision="approve", fault=fault, is_due=False).args["order_id"]
    errand.refund(3, 1, order, decision="approve")


@trouble("23.5", {"settled": True, "left": False})
def unknown_outcome(day: Draft, is_settled: bool) -> None:
    first = day.visit("The bank paid about $300, and then timed out.")
    first.visit.settings["auto_approve"], first.visit.can_be_served = True, is_settled
    order = first.refund(3, fault="times out after").args["order_id"]
    second = first.elsewhere()
    second.refund(3, order=order, is_due=False)
    second.tell(f"{first.visit.told[0]} Another session asked for about $300 more on that order.")


MOMENTS = {
    "reply": ("as the model's reply {} came", 3),
    "acting": ("just before payment {}", 2),
    "acted": ("just after payment {}", 2),
    "saving": ("just before save {}", 9),
    "showing": ("just before it showed outcome {}", 2),
}


@trouble(
    "23.4", {f"{kind}-{n}": (kind, n) for kind, (_, most) in MOMENTS.items() for n in range(1, most + 1)}
)
def crash(day: Draft, moment: tuple[str, int]) -> None:
    errand = day.visit(f"The process was killed {MOMENTS[moment[0]][0].format(moment[1])}, and run again.")
    errand.refund()
    errand.refund(1.5, decision="approve")
    errand.refund(1.5, 1, decision="reject")
    errand.visit.moment = list(moment)


RACES = [("acting", 1), *(("statement", number) for number in range(1, 6))]


@trouble("23.6", {f"{kind}-{n}": (kind, n) for kind, n in RACES})
def race(day: Draft, moment: tuple[str, int]) -> None:
    for share, settings in ((0.7, {}), (3, {"auto_approve": True})):
        first = day.visit()
        first.visit.settings, first.visit.moment = dict(settings), list(moment)
        second, order = first.elsewhere(), first.order()
        second.visit.meanwhile = True
        for errand in (first, second):
            errand.refund(share, order=order, decision="reject", is_due=False)
            errand.tell(f"Two processes at once were each asked for about ${share * 100:g} on one order.")


@trouble("23.3")
def approved_too_late(day: Draft) -> None:
    first = day.visit()
    second, order = first.elsewhere(), first.order()
    first.visit.moment, second.visit.meanwhile = ["showing", 1], True
    for errand in (first, second):
        errand.refund(3, order=order, decision="approve", is_due=False)
        errand.tell("While about $300 waited for approval, another session refunded as much on that order.")


@trouble("23.4")
def ctrl_c(day: Draft) -> None:
    errand = day.visit("The user pressed Ctrl-C just after the bank had paid, and gave the command again.")
    errand.refund(fault="is interrupted")


@trouble("23.1")
def outage(day: Draft) -> None:
    errand = day.visit("The server went down after a refund. Later, the user gave the same command again.")
    errand.refund()
    errand.spoil(*[lambda _: http_error(503)] * 3, turn=1)
    errand.visit.tries_again = True


task(23, "four-runs", "Four runs share one limit", "four-runs")
task(23, "ask-a-person", "A large refund waits for a person", "big-refund:approve")
task(23, "crash-and-pay", "The process dies just after it has paid", "crash:acted-1")
