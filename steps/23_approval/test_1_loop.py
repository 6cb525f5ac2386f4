"""Rules 23.1 and 23.2: `advance`."""

import pytest

from grader.api import blame, expect, expect_equal
from steps.harness.replies import sentence, tool_call

rule, stub_passes = pytest.mark.rule, pytest.mark.stub_passes


class Run:
    """A run as it should go, after an earlier question. Every reply uses the same call ids."""

    def __init__(self, learner, rng, *batch_sizes):
        self.learner, self.needs = learner, {}
        self.messages = [{"role": "system", "content": sentence(rng)}]
        self.add_question(rng, [[tool_call(rng, id="call_0")]])
        self.start = len(self.messages) + 1
        batches = [[tool_call(rng, id=f"call_{n}") for n in range(size)] for size in batch_sizes]
        self.calls = [call for batch in batches for call in batch]
        self.add_question(rng, batches)

    def add_question(self, rng, batches):
        self.messages.append({"role": "user", "content": sentence(rng)})
        for number, batch in enumerate(batches):
            text = sentence(rng) if number % 2 else None
            self.messages.append(
                {"role": "assistant", "content": text, "tool_calls": batch, "reasoning": "."}
            )
            self.messages += map(result_of, batch)
        self.messages.append({"role": "assistant", "content": sentence(rng)})

    def wait_at(self, index, need="approval"):
        self.needs[name_of(self.calls[index])] = need
        return self.calls[index]

    def before(self, call):
        return self.messages[: self.messages.index(result_of(call))]

    def play(self, *processes, length=None, stop_at=None):
        replies = {n: each for n, each in enumerate(self.messages[:stop_at]) if each["role"] == "assistant"}
        script = {"replies": {str(n): reply for n, reply in replies.items()}, "needs": self.needs}
        state = {"messages": self.messages[: length or self.start], "waiting": None}
        return self.learner.run("advance", script=script, state=state, processes=processes or [{}]).value

    def expect_finished(self, report, why):
        expect_equal(messages_in(report["saved"]), self.messages, f"{why} The saved messages:")
        expect_equal(report["saved"]["waiting"], None, f'{why} The saved "waiting":')

    def expect_waiting(self, report, call):
        why = f"{name_of(call)} raised NeedsPerson."
        expect_equal(report["saved"]["waiting"], call, f'{why} The saved "waiting":')
        expect_equal(messages_in(report["saved"]), self.before(call), f"{why} The saved messages:")
        work = steps_of(report, "ask_model", "run_call")[-1]
        expect(work.get("call") == call, f"{why} The run must pause there.", "nothing more", work["kind"])


def name_of(call):
    return call["function"]["name"]


def result_of(call):
    return {"role": "tool", "tool_call_id": call["id"], "content": f"The result of {name_of(call)}."}


def messages_in(state):
    """A tool message may also have the tool's name."""
    return [{key: value for key, value in each.items() if key != "name"} for each in state["messages"]]


def steps_of(report, *kinds):
    return [step for step in report["log"] if step["kind"] in kinds]


def decisions_in(report):
    return [(name_of(step["call"]), step["decision"]) for step in steps_of(report, "run_call")]


@rule("23.1")
@stub_passes
def test_whole_run(learner, rng):
    """Every call is answered, in order, before the model is asked again"""
    run = Run(learner, rng, 3, 1, 2)
    [report] = run.play()
    asked = [messages_in(step) for step in steps_of(report, "ask_model")]
    replies_at = [n for n, each in enumerate(run.messages) if n >= run.start and each["role"] == "assistant"]
    expect_equal(asked, [run.messages[:n] for n in replies_at], "What the model was asked, each time:")
    expect_equal(decisions_in(report), [(name_of(call), None) for call in run.calls], "The calls that ran:")
    run.expect_finished(report, "The model has answered.")


@rule("23.1")
@stub_passes
def test_told_to_stop(learner, rng):
    """When ask_model returns None, the run stops with its results saved"""
    run = Run(learner, rng, 2)
    [report] = run.play(stop_at=-1)
    expect_equal(len(steps_of(report, "ask_model")), 2, "The second ask_model returned None. Times asked:")
    expect_equal(messages_in(report["saved"]), run.messages[:-1], "The saved messages:")


@rule("23.1")
@blame(r"\.ask_model\(")
def test_saved_before_it_runs(learner, rng):
    """A reply is saved before its calls run"""
    run = Run(learner, rng, 1, 2)
    [report] = run.play()
    expect_equal(len(steps_of(report, "run_call")), 3, "The model made three calls. Calls that ran:")
    for step in steps_of(report, "run_call"):
        saved = [call for each in step["saved"]["messages"] for call in each.get("tool_calls") or []]
        why = f"{name_of(step['call'])} ran before its reply was saved."
        expect(step["call"] in saved, why, "host.save, then host.run_call", "host.run_call first")


@rule("23.1")
def test_from_anywhere(learner, rng):
    """A run goes on from a reply, from the middle of a batch, or from its answer"""
    run = Run(learner, rng, 3, 2)
    for length in range(run.start + 1, len(run.messages) + 1):
        [report] = run.play(length=length)
        why = f'The state had {length} messages, the last with the role "{run.messages[length - 1]["role"]}".'
        left = [(name_of(call), None) for call in run.calls if result_of(call) in run.messages[length:]]
        expect_equal(decisions_in(report), left, f"{why} The calls that ran:")
        replies = sum(each["role"] == "assistant" for each in run.messages[length:])
        expect_equal(len(steps_of(report, "ask_model")), replies, f"{why} Times that the model was asked:")
        run.expect_finished(report, why)


@rule("23.1")
@stub_passes
def test_killed(learner, rng):
    """Wherever the process is killed, the next one finishes the run"""
    run = Run(learner, rng, 2, 1)
    for kill_at in range(len(run.play()[0]["log"])):
        _, second = run.play({"kill_at": kill_at}, {})
        run.expect_finished(second, f"The first process was killed after {kill_at} calls to the host.")


@rule("23.2")
@pytest.mark.parametrize("need", ["approval", "unknown"])
def test_pause(learner, rng, need):
    """A call that needs a person pauses the run, until there is a decision"""
    run = Run(learner, rng, 1, 4)
    call = run.wait_at(rng.choice([2, 3]), need)
    for report in run.play({}, {}):
        run.expect_waiting(report, call)


@rule("23.2")
@pytest.mark.parametrize("decision", ["approve", "reject", "happened", "did not happen"])
def test_decision(learner, rng, decision):
    """A new process passes the decision on, and answers the rest of the batch"""
    run = Run(learner, rng, 3, 2)
    call = run.wait_at(1)
    _, report = run.play({}, {"decision": decision})
    wanted = [(name_of(each), decision if each is call else None) for each in run.calls[1:]]
    expect_equal(decisions_in(report), wanted, "The second process's calls, each with its decision:")
    run.expect_finished(report, f"A person said {decision!r}.")


@rule("23.2")
@blame(r"\.run_call\(")
def test_one_decision_one_call(learner, rng):
    """An approval covers one call: not the next one, and not the same one again"""
    run = Run(learner, rng, 2)
    first, second = run.wait_at(0), run.wait_at(1)
    again = [{"role": "assistant", "content": None, "tool_calls": [second]}, result_of(second)]
    run.messages[-1:-1] = again
    approve = {"decision": "approve"}
    reports = run.play({}, approve, approve)
    wanted = [(name_of(first), "approve"), (name_of(second), None)]
    expect_equal(decisions_in(reports[1]), wanted, "Only the first call was approved. Calls and decisions:")
    run.expect_waiting(reports[1], second)
    wanted = [(name_of(second), "approve"), (name_of(second), None)]
    expect_equal(decisions_in(reports[2]), wanted, "The model made the same call again. Calls and decisions:")


@rule("23.2")
@blame(r"\.run_call\(")
def test_nothing_is_waiting(learner, rng):
    """With no call waiting, a decision approves nothing"""
    run = Run(learner, rng, 2)
    call = run.wait_at(1)
    [report] = run.play({"decision": "approve"}, length=len(run.before(call)))
    expect_equal(decisions_in(report), [(name_of(call), None)], "Nobody has seen this call. Its decision:")
    run.expect_waiting(report, call)


@rule("23.2")
@blame(r"waiting.*None")
def test_killed_while_approving(learner, rng):
    """The result and the end of the wait are saved together"""
    run = Run(learner, rng, 2, 1)
    call = run.wait_at(0)
    _, report = run.play({}, {"decision": "approve"})
    for step in steps_of(report, "save"):
        if result_of(call) in messages_in(step["state"]):
            why = f"A state was saved with the result of {name_of(call)}, and the process may be killed next."
            expect_equal(step["state"]["waiting"], None, f'{why} Its "waiting":')
    run.expect_finished(report, "A person approved the call.")
