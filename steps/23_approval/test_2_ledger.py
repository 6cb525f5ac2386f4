"""Rules 23.3 to 23.6: `run_once`."""

import json

import pytest

from grader.api import blame, expect, expect_equal
from steps.harness.replies import word

rule, stub_passes = pytest.mark.rule, pytest.mark.stub_passes


class Order:
    """Makes plans for the driver: actions on one order, and what happens to each."""

    def __init__(self, learner, rng):
        self.learner, self.rng = learner, rng
        self.account, self.limit = f"O'{word(rng)}", rng.randrange(8_000, 12_000)
        self.value = 2 * self.limit + rng.randrange(1_000, 3_000)

    def action(self, cents, decision=None, tool="succeeds", **changes):
        content = {"error": word(self.rng)} if tool == "refuses" else {"receipt": word(self.rng)}
        plan = {"key": f'{word(self.rng)}/"it\'s"', "account": self.account, "cents": cents, "tool": tool}
        limits = {"limit": self.limit, "max_cents": self.value}
        return {**plan, **limits, "decision": decision, "content": json.dumps(content), **changes}

    def play(self, *plans, one_process=False):
        return self.learner.run("run_once", plans=plans, one_process=one_process).value

    def moments(self, plan):
        return range(self.play(plan)[0]["moments"])

    def expect_total(self, plans, total, why, one_process=False):
        *_, last = self.play(*plans, self.action(1, limit=0), one_process=one_process)
        expect_equal(last["totals"][-1:], [total], f"{why} The total that needs_approval was given next:")


def again(plan, decision):
    return {**plan, "decision": decision, "kill_at": None, "content": '{"receipt": "a second one"}'}


def is_error(content):
    try:
        return isinstance(text := json.loads(content)["error"], str) and bool(text)
    except (ValueError, TypeError, LookupError):
        return False


def ending_of(report):
    return report.get("raised") or report["content"]


def expect_ran(report, plan, why):
    expect_equal(ending_of(report), plan["content"], f"{why} It must run, and give the tool's content.")
    expect_equal(report["runs"], 1, f"{why} Times that it ran:")


def expect_raised(report, name, why):
    expect_equal(report["runs"], 0, f"{why} Times that the tool ran:")
    expect(report.get("raised") == name, why, f"{name} is raised", ending_of(report))


def expect_refused(report, why):
    expect_equal(report["runs"], 0, f"{why} Times that the tool ran:")
    expect(is_error(report.get("content")), why, "an error", ending_of(report))


@rule("23.3")
@stub_passes
def test_no_approval_needed(learner, rng):
    """An action that needs no approval runs, even if it looks like the one before"""
    order = Order(learner, rng)
    plans = [order.action(500), order.action(500), order.action(500, tool="refuses")]
    for plan, report in zip(plans, order.play(*plans, one_process=True), strict=True):
        expect_ran(report, plan, "This action has a new key, and is within the limit.")


@rule("23.3")
@blame(r"\.needs_approval\(")
def test_waits_for_approval(learner, rng):
    """An action that needs approval runs only once it is approved"""
    order = Order(learner, rng)
    for plan in (order.action(order.limit + 1), order.action(0, limit=-1, max_cents=0)):
        first, second, approved = order.play(plan, plan, {**plan, "decision": "approve"})
        for report in (first, second):
            expect_raised(report, "NeedsApproval", "needs_approval says True, and there is no decision.")
        expect_ran(approved, plan, f"A person approved this action of {plan['cents']} cents.")


@rule("23.3")
@blame(r"\.needs_approval\(")
def test_only_approve_approves(learner, rng):
    """An answer to "did it happen?" does not approve a new action"""
    order = Order(learner, rng)
    for decision in ("happened", "did not happen"):
        [report] = order.play(order.action(order.limit + 1, decision))
        expect_raised(report, "NeedsApproval", f"It needs approval, and the decision is {decision!r}.")


@rule("23.3")
@stub_passes
@blame(r"\.needs_approval\(")
def test_up_to_the_limit(learner, rng):
    """needs_approval is given the total so far, without this action"""
    order = Order(learner, rng)
    plan = order.action(order.limit)
    [report] = order.play(plan)
    why = "Nothing is paid yet, and needs_approval adds this action's cents itself."
    expect_ran(report, plan, f"{why} The totals that it was given: {report['totals']}.")


@rule("23.3")
def test_rejected(learner, rng):
    """A rejected action does not run, even if it needs no approval"""
    order = Order(learner, rng)
    large = order.action(order.limit + 1)
    _, *rejected = order.play(large, again(large, "reject"), order.action(100, "reject"), one_process=True)
    for report in rejected:
        expect_refused(report, 'The decision is "reject".')


@rule("23.3")
def test_rejected_is_not_paid(learner, rng):
    """Nothing is paid after a person has said no"""
    order = Order(learner, rng)
    for report in order.play(order.action(100, "reject"), order.action(order.limit + 1, "reject")):
        expect_equal(report["runs"], 0, 'The decision is "reject". Times that the tool ran:')


@rule("23.4")
def test_resumed_twice(learner, rng):
    """The same key gives the same content, and does not run again"""
    order = Order(learner, rng)
    for plan in (order.action(900), order.action(order.value, "approve"), order.action(0, "approve")):
        decisions = [None, "approve", "reject", "happened", "did not happen"]
        _, *reports = order.play(plan, *(again(plan, decision) for decision in decisions))
        for decision, report in zip(decisions, reports, strict=True):
            why = f"This action is done already, and comes again with decision={decision!r}."
            expect_equal(report["runs"], 0, f"{why} Times that it ran again:")
            expect_equal(ending_of(report), plan["content"], f"{why} It must give the same content.")


@rule("23.4")
@blame(r"\.run\(")
def test_killed_around_the_tool(learner, rng):
    """Wherever the process is killed, the action does not run twice"""
    order = Order(learner, rng)
    for plan in (order.action(900), order.action(order.limit + 1, "approve")):
        for moment in order.moments(plan):
            reports = order.play({**plan, "kill_at": moment}, *[again(plan, plan["decision"])] * 2)
            runs, why = sum(each["runs"] for each in reports), f"It was killed {reports[0].get('moment')}."
            expect(runs <= 1, f"{why} Two new processes then tried again.", "at most one run", runs)


@rule("23.4")
@blame(r"(?i)BEGIN|INSERT")
def test_same_action_at_once(learner, rng):
    """Two processes with the same action run it once"""
    order = Order(learner, rng)
    plan = order.action(order.limit + 1, "approve")
    for moment in order.moments(plan):
        [report] = order.play({**plan, "rival": plan, "rival_at": moment})
        why = f"A second process came {report.get('moment')}."
        expect_equal(report["runs"] + report["rival"]["runs"], 1, f"{why} Times that the tool ran:")


@rule("23.5")
def test_after_a_crash(learner, rng):
    """After a crash, what is not known goes to a person"""
    order = Order(learner, rng)
    plan = order.action(900)
    for moment in order.moments(plan):
        killed, report = order.play({**plan, "kill_at": moment}, plan)
        why = f"The first process was killed {killed.get('moment')}."
        if killed.get("moment") == "after the tool ran":
            expect_raised(report, "OutcomeUnknown", why)
        elif report.get("raised") != "OutcomeUnknown":
            expect_equal(
                ending_of(report), plan["content"], f"{why} Give the content, or raise OutcomeUnknown."
            )
            expect_equal(killed["runs"] + report["runs"], 1, f"{why} Times that the tool ran:")


@rule("23.5")
def test_tool_hangs(learner, rng):
    """Approving or rejecting does not settle an unknown outcome"""
    order = Order(learner, rng)
    plan, decisions = order.action(900, tool="hangs"), [None, "approve", "reject", None]
    first, *reports = order.play(plan, *(again(plan, decision) for decision in decisions))
    expect_equal(ending_of(first), "OutcomeUnknown", "action.run raised OutcomeUnknown. Do not hide it.")
    for decision, report in zip(decisions, reports, strict=True):
        expect_raised(report, "OutcomeUnknown", f"The tool may have paid, and the decision is {decision!r}.")


@rule("23.5")
def test_a_person_settles_it(learner, rng):
    """A person says whether it happened, and nothing runs again"""
    order = Order(learner, rng)
    plan = order.action(order.value, "approve", "hangs")
    _, denied = order.play(plan, again(plan, "did not happen"))
    expect_refused(denied, "A person says that it did not happen.")
    _, confirmed, later = order.play(plan, again(plan, "happened"), again(plan, None))
    content, why = confirmed.get("content"), "A person says that it happened."
    expect_equal(confirmed["runs"] + later["runs"], 0, f"{why} Times that it ran again:")
    expect(
        isinstance(content, str) and not is_error(content), why, "text, not an error", ending_of(confirmed)
    )
    expect_equal(ending_of(later), content, f"{why} When it comes again, it gives the same content.")


@rule("23.6")
@blame(r"(?i)(SUM|TOTAL)\(")
def test_totals_last(learner, rng):
    """An order's total lasts from one process to the next"""
    order = Order(learner, rng)
    part = rng.randrange(1, order.limit)
    plans = [order.action(part), order.action(700, account=word(rng)), order.action(order.limit - part)]
    *reports, last = order.play(*plans, order.action(1))
    for plan, report in zip(plans, reports, strict=True):
        expect_ran(report, plan, "Each order has a total of its own, and this one is within the limit.")
    expect_raised(last, "NeedsApproval", f"Earlier processes paid the whole limit of {order.limit} cents.")


@rule("23.6")
@pytest.mark.parametrize("processes", ["one", "many"])
@blame(r"(?i)(SUM|TOTAL)\(")
def test_only_what_was_paid(learner, rng, processes):
    """The total leaves out what was refused, rejected or only asked for"""
    order = Order(learner, rng)
    paid, lost = order.action(order.limit + 7, "approve"), order.action(40, "approve", "hangs")
    plans = [order.action(1000, tool="refuses"), order.action(order.limit + 300), paid, again(paid, None)]
    plans += [order.action(200, "reject"), order.action(order.value), lost, again(lost, "did not happen")]
    why = f"Only one action was done, of {paid['cents']} cents."
    order.expect_total(plans, paid["cents"], why, one_process=processes == "one")


@rule("23.6")
@blame(r"(?i)(SUM|TOTAL)\(")
def test_what_may_have_been_paid(learner, rng):
    """The total includes an action whose outcome is unknown, or that a person confirmed"""
    order = Order(learner, rng)
    lost = order.action(rng.randrange(100, 900), tool="hangs")
    order.expect_total([lost], lost["cents"], "The tool hung, and may have paid.")
    order.expect_total([lost, again(lost, "happened")], lost["cents"], "A person says that it happened.")


@rule("23.6")
@blame(r"\.max_cents")
def test_the_orders_value(learner, rng):
    """The total may reach the order's value, and never passes it"""
    order = Order(learner, rng)
    first = order.action(order.limit + 100, "approve")
    left = order.value - first["cents"]
    early, rest = order.action(left + 1), order.action(left, "approve")
    plans = [early, first, again(early, "approve"), order.action(left + 1), rest, order.action(1, "approve")]
    _, _, approved, unasked, last, beyond = order.play(*plans)
    why = f"The order is worth {order.value} cents, and {first['cents']} are paid."
    expect_refused(approved, f"{why} {left + 1} more is too much, even with approval.")
    expect_refused(unasked, f"{why} {left + 1} more is too much, so nobody is asked.")
    expect_ran(last, rest, f"{why} A person approved the other {left}.")
    expect_refused(beyond, "The order is refunded in full.")
    [alone] = order.play(order.action(order.value + 1, "approve"))
    expect_refused(alone, "The first action on an order is one cent above its value.")


@rule("23.6")
@blame(r"\.max_cents")
def test_never_above_the_value(learner, rng):
    """Approvals cannot take the total above the order's value"""
    order = Order(learner, rng)
    cents = order.value * 2 // 3
    _, second = order.play(order.action(cents, "approve"), order.action(cents, "approve"))
    why = f"The order is worth {order.value} cents, and two actions of {cents} were approved."
    expect_equal(second["runs"], 0, f"{why} Times that the second ran:")


@rule("23.6")
@pytest.mark.parametrize("bound", ["limit", "value"])
@blame(r"(?i)BEGIN|INSERT")
def test_two_at_once(learner, rng, bound):
    """Two processes at once cannot both use the same room"""
    order = Order(learner, rng)
    cents, decision = (order.limit, None) if bound == "limit" else (order.value, "approve")
    plan, rival = order.action(cents, decision), order.action(cents, decision)
    for moment in order.moments(plan):
        [report] = order.play({**plan, "rival": rival, "rival_at": moment})
        why = f"There is room for one of two actions. The second process came {report.get('moment')}."
        expect_equal(report["runs"] + report["rival"]["runs"], 1, f"{why} Actions that ran:")


@rule("23.6")
@stub_passes
@blame(r"(?i)BEGIN")
def test_no_lock_is_left(learner, rng):
    """However run_once ends, another process can then use the ledger"""
    order = Order(learner, rng)
    paid, lost = order.action(100), order.action(100, tool="hangs")
    plans = [paid, paid, order.action(order.limit), order.action(order.value), order.action(100, "reject")]
    for report in order.play(*plans, lost, lost, again(lost, "happened")):
        why = f"run_once ended with {ending_of(report)}, and its transaction is still open."
        expect(not report["left_locked"], why, "a COMMIT or a ROLLBACK", "database is locked")
