import json
from contextlib import contextmanager
from itertools import groupby

import pytest

import transcripts
from grader.api import Returned, blame, expect, expect_equal
from steps.harness.assertions import expect_fields, without_nulls
from steps.harness.replies import ABSENT, calls_in, parsed, reply, sentence, tool_call, word

rule, stage = pytest.mark.rule, pytest.mark.stage
pytestmark = pytest.mark.uses(1)
TOLERANCE_MS = 2


class Run:
    """One scenario: what the model says, how the hooks behave, and what the learner's loop made of it."""

    def __init__(self, learner, rng, turns, runs=1, **hooks):
        self.turns, self.system = turns, sentence(rng)
        self.calls = [parsed(call) for call in calls_in(turns)]
        self.questions = [f" {sentence(rng)} Why?\n" for _ in range(runs)]
        self.outputs = hooks.setdefault("outputs", [json.dumps({"found": word(rng)}) for _ in self.calls])
        self.inputs = {"turns": turns, "questions": self.questions, "settings": {"system": self.system}}
        with ending_at_the_answer(turns):
            self.seen = learner.run("run", **self.inputs, hooks=hooks)
        self.results = self.seen.value
        self.result = self.results[-1]

    def facts(self, hook, name):
        return [event[name] for event in self.seen.of(hook)]

    def order_of(self, *hooks):
        """Asking the same question twice in a row changes nothing, so it counts once."""
        kinds = [event["kind"] for event in self.seen.of(*hooks)]
        questions = ("over_budget", "refuse_call")
        return [k for kind, group in groupby(kinds) for k in ([kind] if kind in questions else group)]

    def messages(self, role):
        return [m for m in self.result["messages"] if isinstance(m, dict) and m.get("role") == role]

    def expect_tool_messages(self, contents, message):
        got = [[m.get("tool_call_id"), m.get("content")] for m in self.messages("tool")]
        wanted = [[call["id"], content] for call, content in zip(self.calls, contents, strict=True)]
        expect_equal(got, wanted, f"{message} Each tool message is shown as [tool_call_id, content].")

    def expect_entries(self, calls, contents, message):
        pairs = zip(calls, contents, strict=False)
        wanted = [{"name": c["name"], "arguments": c["arguments"], "result": content} for c, content in pairs]
        if isinstance(got := self.result["tool_calls"], list):
            expect_equal(len(got), len(wanted), f"{message} Number of entries:")
        expect_equal(got, wanted, message)


@contextmanager
def ending_at_the_answer(turns):
    """A loop that does not end fails every check, and this says why."""
    try:
        yield
    except AssertionError as error:
        if "transcript has run out" not in str(error) or transcripts.message_of(turns[-1]).get("tool_calls"):
            raise
        message = (
            "A reply with no calls is the answer, whatever its finish_reason. Your loop did not stop there."
        )
        with blame(r"finish_reason|^(el)?if .*(calls|content)", "^while", rule="3.6"):
            expect(False, message, "the run ends, with break or return", "another request to the model")


def direct_answer(learner, rng):
    return Run(learner, rng, [reply(f" {sentence(rng)}\n")])


def ordinary(learner, rng):
    """Three calls at once, then one more, then the answer."""
    tokens = [rng.randrange(100, 900) for _ in range(3)]
    turns = [
        reply(None, [tool_call(rng, name=f"{letter}_{word(rng)}") for letter in "zam"], usage=tokens[0]),
        reply(None, [tool_call(rng)], usage=tokens[1]),
        reply(sentence(rng), usage=tokens[2]),
    ]
    seconds = [rng.randrange(low, 2 * low) / 1000 for low in (40, 1200, 150, 400)]
    run = Run(learner, rng, turns, tool_seconds=seconds)
    run.tokens, run.seconds = tokens, seconds
    return run


def with_refusals(learner, rng):
    """Of three calls, the first runs and the others are refused. on_tool_result changes each content."""
    turns = [reply(None, [tool_call(rng) for _ in range(3)]), reply(sentence(rng))]
    refusal, suffix = json.dumps({"error": sentence(rng)}), f" [{word(rng)}]"
    run = Run(learner, rng, turns, refuse_after=1, refusal=refusal, suffix=suffix, tool_seconds=[0.5])
    run.contents, run.suffix = [run.outputs[0], refusal, refusal], suffix
    return run


def with_odd_calls(learner, rng):
    twice, broken = tool_call(rng), tool_call(rng, id="", arguments='{"item": ')
    turns = [
        reply(None, [broken, tool_call(rng, id="", arguments=""), twice, twice]),
        reply(None, [twice, tool_call(rng, arguments=ABSENT)]),
        reply(sentence(rng)),
    ]
    outputs = ['{"error": "bad JSON"}', '{"error": "denied", "executed": false}', "1", "2", "3", "null"]
    return Run(learner, rng, turns, outputs=outputs)


def stopped_by_budget(learner, rng):
    name = rng.choice(["max_tool_calls", "token_budget"])
    turns = [reply(sentence(rng), [tool_call(rng)]), reply(sentence(rng))]
    run = Run(learner, rng, turns, stop_after=1, stop_name=name)
    run.name = name
    return run


def stopped_by_provider(learner, rng):
    return Run(learner, rng, [reply(sentence(rng), [tool_call(rng)])], fail_after=1)


def two_runs(learner, rng):
    return Run(learner, rng, [reply(None, [tool_call(rng)]), reply("First."), reply("Second.")], runs=2)


def marathon(learner, rng):
    """Three calls at once, then a hundred or so turns, all far past the agent's limits."""
    length = rng.randrange(101, 111)
    settings = {"max_steps": 1, "max_tool_calls": 1, "token_budget": 1, "max_result_chars": 100}
    batch = reply(None, [tool_call(rng) for _ in range(3)])
    turns = [batch, reply(None, [tool_call(rng)], usage=5000), reply(sentence(rng))]
    return 3 + length, learner.run("marathon", turns=turns, length=length, settings=settings).value


def expect_sent_back(kept, turns, message):
    expect_equal(
        len(kept), len(turns), "Count of assistant messages: append one for each reply, the last too."
    )
    for got, turn in zip(without_nulls(kept), turns, strict=True):
        wanted = without_nulls(transcripts.message_of(turn))
        expect_fields(got, wanted, message)


@rule("3.1")
@stage(1)
@blame(r"system|messages =", r"Result\(")
def test_opening_messages(learner, rng):
    """A run opens with self.system, then the question"""
    run = direct_answer(learner, rng)
    wanted = [{"role": "system", "content": run.system}, {"role": "user", "content": run.questions[0]}]
    got = without_nulls(run.result["messages"][:2])
    expect_equal(got, wanted, "result.messages must begin with this agent's self.system, then the question.")
    expect_equal(run.result["question"], run.questions[0], "result.question must be the question.")


@rule("3.6")
@stage(1)
@blame(r"\.answer\b", r"finish_reason|^(el)?if .*(calls|content)")
def test_direct_answer(learner, rng):
    """A reply with no calls ends the run, and its text is the answer"""
    run = direct_answer(learner, rng)
    wanted = {"answer": transcripts.message_of(run.turns[0])["content"], "stopped_by": None}
    expect_fields(run.result, wanted, "The answer is the reply's text, exactly, and nothing stopped the run.")


@rule("3.1")
@stage(1)
@blame(r"assistant_message|model_dump|to_dict|append\(message\)|assistant")
def test_plain_dicts(learner, rng):
    """Every message is a plain dict"""
    messages = ordinary(learner, rng).result["messages"]
    expect(messages, "result.messages must hold the conversation.", "a list of dicts", messages)
    for message in messages:
        with blame(r"append\((\[|\w+s\))"):
            advice = "A whole list is one item of result.messages. Append each message alone, or use extend."
            expect(not isinstance(message, list), advice, "a dict", message)
        advice = "result.messages must hold only plain dicts. assistant_message(message) makes one."
        expect(isinstance(message, dict), advice, "a dict", message)


@rule("3.7")
@stage(1)
@blame(r"^for \w+ in .*calls", "execute_call")
def test_parallel_calls(learner, rng):
    """Every call in a batch is run, in order"""
    run = ordinary(learner, rng)
    message = "The model asked for three calls at once, then one more. Give each to execute_call(self, call)."
    expect_equal(run.facts("execute_call", "call"), run.calls, message)
    with_agent = all(run.facts("execute_call", "with_agent"))
    expect(with_agent, "The first argument of execute_call is the agent.", "self", "another object")


@rule("3.8")
@stage(1)
@blame("tool_call_id")
def test_tool_messages(learner, rng):
    """Every call is answered by a tool message with its id"""
    run = ordinary(learner, rng)
    run.expect_tool_messages(
        run.outputs, 'Each call needs a "tool" message with its id, and its content as it is.'
    )


@rule("3.5")
@stage(1)
@blame(r"assistant_message|model_dump|to_dict|append\(message\)|assistant")
def test_assistant_messages(learner, rng):
    """Each reply joins the messages, ahead of its tool messages"""
    run = ordinary(learner, rng)
    roles = [message["role"] for message in run.result["messages"]][2:]
    wanted = ["assistant", "tool", "tool", "tool", "assistant", "tool", "assistant"]
    message = (
        "Append each reply once, before its calls are answered, and the last one too. After the question:"
    )
    expect_equal(roles, wanted, message)
    expect_sent_back(run.messages("assistant"), run.turns, "Keep the message as the server sent it.")


@rule("3.3")
@stage(1)
@blame("call_model")
def test_whole_conversation(learner, rng):
    """Each completion goes through call_model, with the whole conversation"""
    run = ordinary(learner, rng)
    expect_equal(
        len(run.seen.of("call_model")), 3, "Three completions must be three calls of self.call_model."
    )
    history = without_nulls(run.result["messages"])
    replies_at = [index for index, message in enumerate(history) if message["role"] == "assistant"]
    for request, end in zip(run.facts("sent", "request"), replies_at, strict=False):
        message = "A model remembers nothing, so send all of result.messages each time."
        expect_equal(without_nulls(request["messages"]), history[:end], message)


@rule("3.2")
@stage(3)
@blame("over_budget")
def test_budget_before_each_completion(learner, rng):
    """over_budget is asked before each completion"""
    order = ordinary(learner, rng).order_of("over_budget", "call_model", "on_tool_result")
    before = [order[index - 1] if index else None for index, kind in enumerate(order) if kind == "call_model"]
    message = (
        "Ask self.over_budget(result) at the top of each turn, the first too. Before each completion came:"
    )
    expect_equal(before, ["over_budget"] * 3, message)


@rule("3.3")
@stage(3)
@blame(r"\.steps\b")
def test_counting_steps(learner, rng):
    """steps goes up by 1, after over_budget and before call_model"""
    run = ordinary(learner, rng)
    expect_equal(run.result["steps"], 3, "The run made three completions, so result.steps is 3.")
    if not any(run.facts("over_budget", "rebuilt")):  # call_model cannot see a Result that was copied
        expect_equal(run.facts("call_model", "steps"), [1, 2, 3], "result.steps, at each call of call_model:")
    asked_at = sorted(set(run.facts("over_budget", "steps")) - {3})
    expect_equal(
        asked_at, [0, 1, 2], "Ask over_budget before adding 1. result.steps, each time it was asked:"
    )


@rule("3.6")
@stage(2)
@blame(r"finish_reason|^(el)?if .*(calls|content)")
def test_finish_reason(learner, rng):
    """The calls decide whether the run goes on, and neither text nor finish_reason does"""
    text, reasons = sentence(rng), ["stop", "", "length", "content_filter"]
    turns = [reply(sentence(rng), [tool_call(rng)], finish=reason) for reason in reasons]
    endings = [reply(text, [], finish="tool_calls"), reply(text, finish="length")]
    first, second = Run(learner, rng, turns + endings, runs=2).results
    message = f"Four replies had text and a call, with finish_reason {reasons}. The fifth had no call."
    expect_fields(first, {"answer": text, "stopped_by": None}, message)
    with blame(r"\.steps\b", rule="3.3"):
        expect_equal(first["steps"], 5, "The run made five completions. Add 1 for each. result.steps:")
    message = "The reply had text and no call, with finish_reason 'length'."
    expect_fields(second, {"answer": text, "stopped_by": None}, message)


@rule("3.2")
@stage(3)
@blame("over_budget")
def test_budget_stops_the_run(learner, rng):
    """A string from over_budget stops the run, and goes in stopped_by"""
    run = stopped_by_budget(learner, rng)
    message = f"After one completion, over_budget said {run.name!r}."
    expect_fields(run.result, {"stopped_by": run.name, "steps": 1}, message)
    expect_equal(len(run.seen.of("call_model")), 1, f"{message} The number of completions:")
    run = Run(learner, rng, [reply(sentence(rng))], stop_after=0)
    expect_fields(
        run.result, {"stopped_by": "max_steps", "steps": 0}, "over_budget said 'max_steps' at once."
    )


@rule("3.2")
@stage(3)
@blame("over_budget")
def test_answer_on_the_last_step(learner, rng):
    """A budget that a completion uses up does not undo that completion"""
    text = sentence(rng)
    run = Run(learner, rng, [reply(text)], stop_after=1)
    message = "The answer used the last of the budget. over_budget matters only before a completion."
    expect_fields(run.result, {"answer": text, "stopped_by": None}, message)
    ran = len(stopped_by_budget(learner, rng).seen.of("execute_call"))
    expect_equal(ran, 1, "The last completion asked for a call. Only refuse_call may refuse it. Calls run:")


@rule("3.2")
@stage(3)
@blame(r"max_|_budget\b(?!\()|range\(")
def test_no_limit_of_its_own(learner, rng):
    """run checks no limit itself"""
    calls, got = marathon(learner, rng)
    message = "No hook said stop, refuse or cut, so the run goes on. Leave every limit to the hooks."
    expect_fields(got, {"calls run": calls, "stopped_by": None, "results kept whole": calls}, message)


@rule("3.3")
@stage(1)
@blame("call_model")
def test_long_conversation(learner, rng):
    """A long conversation is still sent whole"""
    _, got = marathon(learner, rng)
    message = "Send all of result.messages, uncut, however long. Whole tool results in the last request:"
    expect(got["results kept whole"], "The run must keep its tool results.", "some", 0)
    expect_equal(got["results sent whole"], got["results kept whole"], message)


@rule("3.3")
@stage(2)
@blame("provider_error", r"is None|\.usage", "call_model")
def test_provider_error(learner, rng):
    """None from call_model stops the run with provider_error"""
    run = stopped_by_provider(learner, rng)
    message = "The second call of call_model gave None. That stops the run, and still counts as a step."
    expect_fields(run.result, {"stopped_by": "provider_error", "steps": 2}, message)
    expect_equal(len(run.seen.of("call_model")), 2, "Retrying is call_model's job. Calls of it:")


@rule("3.4")
@stage(3)
@blame(r"\.tokens\b")
def test_tokens(learner, rng):
    """tokens adds up every completion, as the run goes"""
    run = ordinary(learner, rng)
    expect_equal(run.result["tokens"], sum(run.tokens), f"The completions had total_tokens of {run.tokens}.")
    so_far = sorted(set(run.facts("over_budget", "tokens")) - {0, sum(run.tokens)})
    expect_equal(so_far, [run.tokens[0], sum(run.tokens[:2])], "over_budget must see the tokens used so far.")


@rule("3.4")
@stage(2)
@blame("usage")
def test_missing_usage(learner, rng):
    """Missing usage, or a missing total, adds 0"""
    parts, total = {"prompt_tokens": 7, "completion_tokens": 5}, rng.randrange(100, 900)
    usages = [{**parts, "total_tokens": total}, None, parts]
    turns = [reply(None, [tool_call(rng)], usage=usage) for usage in usages] + [reply("Done.", usage=ABSENT)]
    message = f"One reply had total_tokens of {total}. The others had no usage, or no total: they add 0."
    expect_equal(Run(learner, rng, turns).result["tokens"], total, message)


@rule("3.5")
@stage(1)
@blame(r"assistant_message|model_dump|to_dict|append\(message\)|assistant")
def test_extra_fields(learner, rng):
    """Text and extra fields on a message and its calls are kept"""
    call = tool_call(rng, extra_content={"google": {"thought_signature": word(rng)}}, **{word(rng): 1})
    turns = [
        reply(
            sentence(rng), [call], reasoning_content=sentence(rng), **{word(rng): [word(rng)], word(rng): ""}
        ),
        reply(sentence(rng), reasoning_content=sentence(rng)),
    ]
    message = "Some providers refuse a history without their own fields. assistant_message keeps them all."
    run = Run(learner, rng, turns)
    expect_sent_back(run.messages("assistant"), turns, message)
    sent = [each for each in run.facts("sent", "request")[-1]["messages"] if each["role"] == "assistant"]
    expect_sent_back(sent, turns[:1], "The next request must have those fields too.")


@rule("3.6")
@stage(1)
@blame(r"\.answer\b")
def test_empty_answer(learner, rng):
    """A last reply with no text gives the answer \"\""""
    last = reply(None, finish="length", reasoning_content=sentence(rng))
    run = Run(learner, rng, [reply(sentence(rng), [tool_call(rng)]), last])
    message = "The last reply had no calls and no text, so the answer is an empty string, and not None."
    expect_fields(run.result, {"answer": "", "stopped_by": None}, message)
    expect_equal(len(run.messages("assistant")), 2, "An empty reply is appended too. Assistant messages:")


@rule("3.6")
@stage(3)
@pytest.mark.constant_passes
@blame(r"\.answer\b")
def test_stopped_run_has_no_answer(learner, rng):
    """A stopped run's answer is None"""
    for run in (stopped_by_budget(learner, rng), stopped_by_provider(learner, rng)):
        expect_equal(run.result["answer"], None, "The run was stopped. Text beside a call is not an answer.")


@rule("3.7")
@stage(3)
@blame("refuse_call")
def test_one_call_at_a_time(learner, rng):
    """refuse_call is asked just before each call"""
    order = ordinary(learner, rng).order_of("refuse_call", "execute_call")
    expect_equal(order, ["refuse_call", "execute_call"] * 4, "Ask, then run, for one call after another.")


@rule("3.7")
@stage(3)
@blame(r"execute_call|^if .*refus")
def test_refused_calls(learner, rng):
    """A refused call does not run, and the run goes on"""
    run = with_refusals(learner, rng)
    expect_equal(
        run.facts("execute_call", "call"), run.calls[:1], "Only the first of three calls was allowed."
    )
    answered, asked = [m.get("tool_call_id") for m in run.messages("tool")], [c["id"] for c in run.calls]
    message = "The model must hear of each refusal."
    if answered == asked[:2]:
        message += " Your loop over the calls ended at the first one. Is there a break?"
    expect_equal(answered, asked, f"{message} Calls with a tool message:")
    expect_fields(
        run.result, {"stopped_by": None, "steps": 2}, "Only over_budget stops a run; a refusal does not."
    )


@rule("3.8")
@stage(3)
@blame("on_tool_result")
def test_on_tool_result_sees_everything(learner, rng):
    """Every content goes through on_tool_result once, a refusal too"""
    run = with_refusals(learner, rng)
    message = "One call ran and two were refused. on_tool_result must get each content as it is:"
    expect_equal(run.facts("on_tool_result", "content"), run.contents, message)
    expect_equal(run.facts("on_tool_result", "call"), run.calls, "on_tool_result must get the parsed call.")
    expect_equal(run.facts("on_tool_result", "steps"), [1] * 3, "It must get the run's result. Its steps:")


@rule("3.8")
@stage(3)
@blame("on_tool_result")
def test_model_sees_what_the_hook_returns(learner, rng):
    """What on_tool_result returns is the tool message's content"""
    run = with_refusals(learner, rng)
    contents = [content + run.suffix for content in run.contents]
    run.expect_tool_messages(contents, "on_tool_result changed each content. Send what it returned.")


@rule("3.7")
@stage(3)
@blame("refuse_call")
def test_each_call_is_asked_about(learner, rng):
    """One refusal does not decide for the calls after it"""
    turns = [reply(None, [tool_call(rng) for _ in range(3)]), reply(sentence(rng))]
    run = Run(learner, rng, turns, refuse_only=1, refusal='{"error": "not now", "executed": false}')
    expect_equal(
        run.facts("execute_call", "call"), run.calls[::2], "Only the second of three calls was refused."
    )


@rule("3.7")
@stage(1)
@blame(r"^for \w+ in .*calls")
def test_odd_calls(learner, rng):
    """Repeated calls, empty ids and bad arguments are treated like any other"""
    run = with_odd_calls(learner, rng)
    message = "Every call goes to execute_call as it was parsed, even a repeat, or one after an error."
    expect_equal(run.facts("execute_call", "call"), run.calls, message)
    run.expect_tool_messages(run.outputs, "Ids can be empty or repeat, and each call is still answered.")


@rule("3.8")
@stage(3)
@blame(r"elapsed\w* =", "on_tool_result")
def test_elapsed_ms(learner, rng):
    """elapsed_ms is that call's own time, in milliseconds"""
    run = ordinary(learner, rng)
    got = run.facts("on_tool_result", "elapsed_ms") + with_refusals(learner, rng).facts(
        "on_tool_result", "elapsed_ms"
    )
    wanted = [round(seconds * 1000) for seconds in run.seconds] + [500, 0, 0]
    close = len(got) == len(wanted) and all(
        abs(a - b) <= TOLERANCE_MS for a, b in zip(got, wanted, strict=True)
    )
    message = "Time execute_call alone, with a clock from `time`, in milliseconds. The last two were refused."
    if len(got) == len(wanted) and abs(got[0] - wanted[0]) <= TOLERANCE_MS < got[2] - wanted[2]:
        message += " A later call's time includes an earlier one's, so start the clock again for each call."
    expect(close, message, f"about {wanted}", [round(ms, 3) for ms in got])


@rule("3.9")
@stage(2)
@blame(r"result\.tool_calls|[\"']arguments")
def test_tool_calls_record(learner, rng):
    """result.tool_calls has each call's name, raw arguments and result"""
    for run in (ordinary(learner, rng), with_odd_calls(learner, rng)):
        run.expect_entries(
            run.calls, run.outputs, "Add one entry for each call that ran, even if it gave an error."
        )


@rule("3.9")
@stage(3)
@blame(r"result\.tool_calls|[\"']arguments")
def test_refusals_are_not_recorded(learner, rng):
    """result.tool_calls leaves out refusals, and holds what the model saw"""
    run = with_refusals(learner, rng)
    message = (
        "One call ran and two were refused. Record only the one that ran, with what on_tool_result returned."
    )
    run.expect_entries(run.calls[:1], [run.outputs[0] + run.suffix], message)


@rule("3.9")
@stage(3)
@blame(r"result\.tool_calls|[\"']arguments")
def test_recorded_before_the_next_call(learner, rng):
    """Each call is recorded before the next one is looked at"""
    counts = [count for count, _ in groupby(ordinary(learner, rng).facts("refuse_call", "recorded"))]
    message = "refuse_call counts result.tool_calls, so add to it inside the batch. Its length at each call:"
    expect_equal(counts, [0, 1, 2, 3], message)


@rule("3.1")
@stage(2)
@blame(r"Result\(|messages =")
def test_second_run(learner, rng):
    """A second run on the same agent starts afresh"""
    run = two_runs(learner, rng)
    first, second = run.results
    got = [message.get("content") for message in second["messages"]]
    expect_equal(
        got, [run.system, run.questions[1], "Second."], "The second run must have only its own messages."
    )
    expect_fields(second, {"steps": 1, "tokens": 10, "tool_calls": []}, "The second run counts from 0.")
    expect_equal(
        len(first["messages"]), 5, "The second run must leave the first alone. The first's messages:"
    )


@rule("3.10")
@stage(2)
@pytest.mark.constant_passes
@blame("duration_ms")
def test_duration(learner, rng):
    """duration_ms is set, however the run ends"""
    for ending, scenario in (
        ("an answer", ordinary),
        ("a spent budget", stopped_by_budget),
        ("provider_error", stopped_by_provider),
        ("an answer, and was this agent's second", two_runs),
    ):
        run = scenario(learner, rng)
        result = run.result
        close = abs(result["duration_ms"] - result["true_ms"]) <= TOLERANCE_MS
        message = f"The run ended with {ending}. duration_ms is the whole run's time, in milliseconds."
        never_set = result["duration_ms"] == 0
        with blame(*[Returned(run.seen, "run")] * never_set):
            advice = " It is still 0: set it before every return." * never_set
            expect(close, message + advice, f"about {result['true_ms']:.0f}", result["duration_ms"])


@rule("3.10")
@stage(3)
@blame("^except")
def test_exceptions_pass(learner, rng):
    """run does not catch an exception from a hook"""
    turns = [reply(None, [tool_call(rng)]), reply(sentence(rng))]
    hooks = ("over_budget", "call_model", "refuse_call", "execute_call", "on_tool_result")
    for hook, kind in [*((hook, "RuntimeError") for hook in hooks), ("call_model", "KeyboardInterrupt")]:
        seen = learner.try_to(
            "run", turns=turns, questions=["Why?"], settings={}, hooks={"raising": [hook, kind]}
        )
        got = seen.raised and f"{seen.raised.type}: {seen.raised.message}"
        expect_equal(
            got, f"{kind}: raised by {hook}", f"{hook} raised, and run must not catch it. What run raised:"
        )


@rule("3.6")
@stage(1)
@pytest.mark.uses(2)
@pytest.mark.parametrize("name", ["loop", "reasoning", "recorded-status"])
@blame(topic="")
def test_replay(learner, name):
    """A whole transcript runs to its answer, on a server that refuses bad requests"""
    transcript = transcripts.load(name)
    seen = learner.run("replay", transcript=transcript, keep=3)
    wanted = [call["function"]["name"] for call in calls_in(transcript["turns"])]
    expect_equal([run["name"] for run in seen.of("tool")], wanted, "The tools that ran:")
    expect_equal(
        seen.value["answer"], transcripts.message_of(transcript["turns"][-1])["content"], "The answer:"
    )


@rule("3.1")
@stage(2)
@blame(r"self\.\w+ = .*(result|messages)", r"Result\(")
def test_run_after_a_failure(learner, rng):
    """A run that failed leaves nothing behind for the next one"""
    run = Run(learner, rng, [reply(sentence(rng), [tool_call(rng)])], runs=2, fail_after=1)
    asked = [message.get("content") for message in run.messages("user")]
    expect_equal(
        asked, run.questions[1:], "The first run ended in a provider_error. The second one's questions:"
    )
