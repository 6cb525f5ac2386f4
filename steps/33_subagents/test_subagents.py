import json

import pytest

from grader.api import expect, expect_equal

rule, stub_passes = pytest.mark.rule, pytest.mark.stub_passes
MAX_DEPTH = 2
ENDINGS = {
    "answered": {},
    "was stopped": {"answer": None},
    "raised RuntimeError": {"raises": "RuntimeError"},
    "was interrupted by Ctrl-C": {"raises": "KeyboardInterrupt"},
}


class Desk:
    """A parent in the middle of a conversation. Its tools' names say nothing of what they do."""

    def __init__(self, rng):
        self.rng = rng
        self.orders, self.notes, self.web, self.pay, self.label = (
            f"tool_{n}" for n in rng.sample(range(99), 5)
        )
        self.system = {"role": "system", "content": f"You work on desk {rng.randrange(100)}."}
        self.parent = {
            "messages": [self.system, {"role": "user", "content": f"My card is {rng.randrange(10**9)}."}],
            "tools": {
                self.orders: {"read_only": True, "trusted": True, "outbound": False},
                self.notes: {"read_only": True, "outbound": False},
                self.web: {"read_only": True, "outbound": True},
                self.pay: {"outbound": True},
                self.label: {"trusted": True, "private": False, "outbound": False},
                "delegate": {"read_only": True, "trusted": True, "outbound": False},
            },
            "budget": {name: rng.randrange(40, 90) for name in ("steps", "tool_calls", "tokens")},
            "has_read": [],
            "depth": 0,
        }

    def task(self, *tools, **script):
        text = f"Check order {self.rng.randrange(1000, 9999)}."
        return {"task": text, "tools": list(tools), "answer": f"Done: {text}", **script}

    def spending(self):
        return {name: self.rng.randrange(1, 10) for name in self.parent["budget"]}

    def run(self, learner, *tasks, **changes):
        return learner.run("delegate", parent={**self.parent, **changes}, tasks=list(tasks)).value


def child_of(outcome, why="The task is allowed."):
    count = len(outcome["children"])
    expect(count == 1, f"{why} delegate returned {outcome.get('value')!r}.", "1 call of work", count)
    return outcome["children"][0]


def expect_error(value, why):
    try:
        text = json.loads(value)["error"]
    except (ValueError, TypeError, KeyError):
        text = None
    expect(isinstance(text, str) and text, why, 'an error, such as \'{"error": "..."}\'', value)


def expect_refused(outcome, desk, why):
    expect_equal(len(outcome["children"]), 0, f"{why} This is how often work was called.")
    expect_error(outcome["value"], why)
    expect_equal(
        outcome["parent"]["budget"], desk.parent["budget"], f"{why} No child ran, so nothing was spent."
    )


def less(budget, *spendings):
    return {name: left - sum(each[name] for each in spendings) for name, left in budget.items()}


@rule("33.1")
def test_empty_context(learner, rng):
    """Each child sees only the system message and its task"""
    desk = Desk(rng)
    tasks = desk.task(desk.orders), desk.task(desk.orders)
    for task, outcome in zip(tasks, desk.run(learner, *tasks), strict=True):
        expected = [desk.system, {"role": "user", "content": task["task"]}]
        expect_equal(child_of(outcome)["messages"], expected, "These are the child's messages at its start.")


@rule("33.1")
def test_only_the_answer(learner, rng):
    """The answer comes back as it is, and the parent is as it was"""
    desk = Desk(rng)
    tasks = [desk.task(desk.orders, answer=answer) for answer in (' It is "late".\n' * 200, "")]
    for task, outcome in zip(tasks, desk.run(learner, *tasks), strict=True):
        child_of(outcome)
        expect_equal(outcome["value"], task["answer"], "work returned the child's answer.")
        expected = {"messages": desk.parent["messages"], "tools": sorted(desk.parent["tools"]), "depth": 0}
        expect_equal(
            {key: outcome["parent"][key] for key in expected}, expected, "This is the parent afterwards."
        )


@rule("33.1")
def test_no_answer(learner, rng):
    """A child that was stopped gives an error, and an exception is not caught"""
    desk = Desk(rng)
    stopped, broken = desk.run(learner, desk.task(answer=None), desk.task(raises="RuntimeError"))
    child_of(stopped)
    expect_error(stopped["value"], "work returned None.")
    expect("raised" in broken, "work raised RuntimeError.", "the same exception", broken.get("value"))


@rule("33.2")
def test_named_tools(learner, rng):
    """The child has the tools that were named, and no others"""
    desk = Desk(rng)
    lists = [desk.orders], [desk.web, desk.notes, "delegate"], [], [desk.notes, desk.notes]
    for names, outcome in zip(lists, desk.run(learner, *(desk.task(*each) for each in lists)), strict=True):
        why = f"tool_names is {names}, and the parent has them all as read-only tools."
        expect_equal(child_of(outcome, why)["tools"], sorted(set(names)), why)


@rule("33.2")
@stub_passes
def test_tool_that_the_parent_lacks(learner, rng):
    """A tool that the parent lacks is refused"""
    desk = Desk(rng)
    lists = ["lookup_order"], [desk.orders, "shell"]
    for names, outcome in zip(lists, desk.run(learner, *(desk.task(*each) for each in lists)), strict=True):
        expect_refused(outcome, desk, f"The parent has no tool {names[-1]}.")


@rule("33.3")
@stub_passes
def test_side_effects(learner, rng):
    """A tool with a side effect is refused, whatever else it declares"""
    desk = Desk(rng)
    lists = [desk.pay], [desk.label], [desk.orders, desk.pay, desk.notes]
    for names, outcome in zip(lists, desk.run(learner, *(desk.task(*each) for each in lists)), strict=True):
        expect_refused(outcome, desk, f"Of {names}, one is not read_only.")


@rule("33.4")
def test_depth(learner, rng):
    """Children nest down to MAX_DEPTH, and no further"""
    desk = Desk(rng)
    task = desk.task("delegate")
    for _ in range(MAX_DEPTH):
        task = desk.task("delegate", delegates=task)
    for outcome in desk.run(learner, task, task):
        for depth in range(1, MAX_DEPTH + 1):
            why = f"An agent at depth {depth - 1} delegates, and MAX_DEPTH is {MAX_DEPTH}."
            expect_equal(child_of(outcome, why)["depth"], depth, f"{why} This is the child's depth.")
            outcome = outcome["inner"]
        why = "An agent at MAX_DEPTH delegates."
        expect_equal(len(outcome["children"]), 0, f"{why} This is how often work was called.")
        expect_error(outcome["value"], why)


@rule("33.5")
def test_budget(learner, rng):
    """Each child starts with what is left, and its spending is gone however it ends"""
    desk = Desk(rng)
    tasks = [desk.task(spends=desk.spending(), **ending) for ending in ENDINGS.values()]
    left = desk.parent["budget"]
    for ending, task, outcome in zip(ENDINGS, tasks, desk.run(learner, *tasks), strict=True):
        expect_equal(
            child_of(outcome)["budget"], left, "The child's budget must be what its parent has left."
        )
        why = f"The parent had {left}. The child spent {task['spends']}, and {ending}."
        left = less(left, task["spends"])
        expect_equal(outcome["parent"]["budget"], left, f"{why} This is the parent's budget now.")


@rule("33.5")
def test_spending_of_a_grandchild(learner, rng):
    """What a child's own child spends counts once, even past the budget"""
    desk = Desk(rng)
    inner = desk.task(spends={**desk.spending(), "tokens": 500})
    outer = desk.task("delegate", spends=desk.spending(), delegates=inner)
    [outcome] = desk.run(learner, outer)
    why = f"Of {desk.parent['budget']}, the child spent {outer['spends']}, and its child {inner['spends']}."
    expect_equal(
        outcome["parent"]["budget"], less(desk.parent["budget"], outer["spends"], inner["spends"]), why
    )


@rule("33.6")
def test_child_inherits(learner, rng):
    """The child counts as having read what its parent read"""
    desk = Desk(rng)
    for read in ([], sorted([desk.notes, desk.orders, desk.pay])):
        [outcome] = desk.run(learner, desk.task(desk.web), has_read=read)
        expect_equal(child_of(outcome)["has_read"], read, "This is the child's has_read at its start.")


@rule("33.6")
def test_parent_inherits(learner, rng):
    """The parent counts as having read what its child read, however the child ends"""
    desk = Desk(rng)
    for ending, script in ENDINGS.items():
        task = desk.task(desk.orders, desk.notes, desk.web, reads=[desk.notes, desk.orders], **script)
        [outcome] = desk.run(learner, task, has_read=[desk.pay])
        why = f"The parent had read {desk.pay}. The child read {task['reads']}, and {ending}."
        expect_equal(outcome["parent"]["has_read"], sorted([desk.pay, *task["reads"]]), why)
