import json
from itertools import accumulate

import pytest

from grader.api import expect, expect_equal
from steps.harness.assertions import expect_error, expect_fields
from steps.harness.replies import word

rule, stub_passes = pytest.mark.rule, pytest.mark.stub_passes
NEVER = 30.0  # a time-out that no call reaches
# On a busy machine a quick call may miss the short time-out. The batch then runs again with the long one.
SHORT, LONG = 0.1, 0.6


class Batch:
    """In `shape`, each letter is a call: r reads, w has a side effect, and a capital letter hangs."""

    def __init__(self, rng, shape):
        self.shape, self.read_only = shape, [word(rng) for _ in range(2)]
        names = {"r": self.read_only, "w": [f"get_{word(rng)}", f"set_{word(rng)}"]}
        self.scripts = [
            {
                "call": {
                    "id": f"call_{rng.randrange(3)}",
                    "name": rng.choice(names[kind.lower()]),
                    "arguments": json.dumps({"item": f"{word(rng)}{number}"}),
                },
                "content": json.dumps(f"{word(rng)} from call {number + 1}"),
                "hangs": kind.isupper(),
            }
            for number, kind in enumerate(shape)
        ]
        kinds = {"r": "read", "w": "side effect", "R": "read that hangs", "W": "side effect that hangs"}
        self.about = f"The batch is: {', '.join(kinds[kind] for kind in shape)}."

    def meeting(self, *groups):
        """Each call of a group waits, as at a barrier, until the whole group has started."""
        for group in groups:
            for number in group:
                self.scripts[number]["meets"] = group.stop
        return self

    def inputs(self, **limits):
        usual = {"max_calls": len(self.shape), "max_parallel": 8, "timeout": NEVER}
        return {"scripts": self.scripts, "read_only": self.read_only, **usual, **limits}

    def run(self, learner, **limits):
        seen = learner.run("run_batch", **self.inputs(**limits)).value
        self.contents, self.blocks_exit = seen["contents"], seen["blocks_exit"]
        self.log = [tuple(entry) for entry in seen["log"]]
        self.started = [number for kind, number in self.log if kind == "start"]
        fits = isinstance(self.contents, list) and len(self.contents) == len(self.shape)
        expect(
            fits, f"{self.about} Each call needs a content.", f"a list of {len(self.shape)}", self.contents
        )
        return self

    def run_with_timeout(self, learner, **limits):
        self.run(learner, timeout=SHORT, **limits)
        late = {number for number, content in enumerate(self.contents) if "timed_out" in str(content)}
        if any(self.shape[number].islower() or number not in self.started for number in late):
            self.run(learner, timeout=LONG, **limits)
        return self

    def story(self):
        return ", ".join(f"{number + 1} {kind}s" for kind, number in self.log)

    def before(self, first, second):
        return first in self.log and (
            second not in self.log or self.log.index(first) < self.log.index(second)
        )

    def expect_results(self, numbers):
        for number in numbers:
            message = f"{self.about} Content {number + 1} must be what execute returned for that call."
            expect_equal(self.contents[number], self.scripts[number]["content"], message)

    def expect_started(self, numbers, why):
        ran, wanted = sorted(number + 1 for number in self.started), [number + 1 for number in numbers]
        expect_equal(ran, wanted, f"{self.about} {why} The calls that ran:")

    def expect_errors(self, numbers, why, **fields):
        for number in numbers:
            subject = f"{self.about} {why}, so content {number + 1}"
            expect_fields(expect_error(self.contents[number], subject), fields, f"{subject} needs this key.")

    def expect_overlap(self, group):
        overlap = all(self.before(("start", one), ("end", other)) for one in group for other in group)
        message = f"{self.about} Calls {group[0] + 1} to {group[-1] + 1} must run at the same time."
        expect(overlap, message, "all of them start before one ends", self.story())


@rule("26.1")
@stub_passes
def test_order(learner, rng):
    """Contents keep the order of the calls, even when the last call ends first"""
    batch = Batch(rng, "rrrr")
    for number, script in enumerate(batch.scripts[:-1]):
        script["outlasts"] = number + 1
    batch.run(learner).expect_results(range(4))


@rule("26.1")
@stub_passes
def test_each_call_once(learner, rng):
    """Every call of a large batch runs once, though ids repeat"""
    batch = Batch(rng, "r" * 8).run(learner, max_parallel=3)
    batch.expect_started(range(8), "Each call must run once.")
    batch.expect_results(range(8))


@rule("26.1")
@stub_passes
def test_equal_calls(learner, rng):
    """Two calls that are equal in every field each get a content"""
    batch = Batch(rng, "rrr")
    batch.scripts[1] = batch.scripts[0]
    batch.about += " Calls 1 and 2 are equal."
    batch.run(learner).expect_results(range(3))


@rule("26.1")
@stub_passes
def test_small_batches(learner, rng):
    """A batch may have one call, or none"""
    for shape in ("r", "w", ""):
        batch = Batch(rng, shape).run(learner)
        batch.expect_started(range(len(shape)), "Each call must run once.")
        batch.expect_results(range(len(shape)))


@rule("26.2")
def test_reads_overlap(learner, rng):
    """The calls run at the same time"""
    group = range(rng.randint(3, 6))
    Batch(rng, "r" * len(group)).meeting(group).run(learner).expect_overlap(group)


@rule("26.2")
def test_max_parallel(learner, rng):
    """A large batch runs max_parallel calls at once, and no more"""
    for limit in (rng.randint(2, 3), 9):
        batch = Batch(rng, "r" * (limit + 4))
        for script in batch.scripts:
            script["meets"] = limit
        batch.run(learner, max_parallel=limit).expect_results(range(len(batch.shape)))
        most = max(accumulate((1 if kind == "start" else -1 for kind, _ in batch.log), initial=0))
        expect_equal(most, limit, f"There are {limit + 4} reads, and max_parallel={limit}. The most at once:")


@rule("26.3")
@stub_passes
def test_exceptions(learner, rng):
    """An exception from execute is not lost in its thread"""
    for shape, error in (("rr", "ValueError"), ("w", "TimeoutError")):
        batch = Batch(rng, shape)
        batch.scripts[-1]["raises"] = error
        seen = learner.try_to("run_batch", **batch.inputs(timeout=1.0))
        actual = seen.raised.type if seen.raised else seen.value["contents"]
        why = f"{batch.about} execute raised {error} for call {len(shape)}."
        expect(actual == error, why, f"run_calls raises {error}", actual)


@rule("26.4")
@stub_passes
def test_others_go_on(learner, rng):
    """After a call that hangs, the other calls still run, and each has its own time"""
    for shape, limit, hung in (("rRrr", 8, 1), ("Rrr", 1, 0)):
        batch = Batch(rng, shape).run_with_timeout(learner, max_parallel=limit)
        batch.expect_results(number for number in range(len(shape)) if number != hung)


@rule("26.5")
def test_hung_call(learner, rng):
    """A call that hangs times out, and run_calls returns without it"""
    for shape, hung in (("rRr", 1), ("R", 0), ("W", 0)):
        batch = Batch(rng, shape).run_with_timeout(learner)
        batch.expect_errors([hung], f"Call {hung + 1} runs past the time-out", timed_out=True)
        batch.expect_started(range(len(shape)), "A call that timed out may still have its effect.")
        message = f"{batch.about} Do not wait for call {hung + 1}. (`with ThreadPoolExecutor()` does wait.)"
        expect(("end", hung) not in batch.log, message, f"it returns before {hung + 1} ends", batch.story())


@rule("26.5")
def test_late_result(learner, rng):
    """A result that comes after the time-out is not used"""
    batch = Batch(rng, "Rr")
    batch.scripts[0]["until"], batch.scripts[1]["outlasts"] = 1, 0
    batch.run_with_timeout(learner, max_parallel=1)
    batch.expect_errors([0], "Call 1 timed out, and ended only while call 2 ran", timed_out=True)
    batch.expect_results([1])


@rule("26.4")
def test_time_counts_from_the_start(learner, rng):
    """A call's time counts from its start, and not from when you begin to wait for it"""
    batch = Batch(rng, "R" * 12)
    batch.about = "The batch is 12 reads that start together, and end long after the time-out."
    batch.run_with_timeout(learner, max_parallel=12)
    batch.expect_errors(range(12), "Each call's time counts from its own start", timed_out=True)


@rule("26.6")
def test_program_can_exit(learner, rng):
    """A call that hangs does not keep the program from exiting"""
    for shape in ("Rr", "W"):
        batch = Batch(rng, shape).run_with_timeout(learner)
        message = (
            f"{batch.about} At exit, Python waits for the thread of call 1, unless it is a daemon thread. "
            "It also waits for the threads of a ThreadPoolExecutor."
        )
        expect(not batch.blocks_exit, message, "a daemon thread", "a thread that Python waits for")
