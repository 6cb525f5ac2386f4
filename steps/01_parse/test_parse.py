import pytest

import transcripts
from grader.api import Returned, blame, expect, expect_equal
from steps.harness.replies import ABSENT, calls_in, parsed, reply, sentence, tool_call, word

rule = pytest.mark.rule


def parse(learner, *turns):
    return learner.run("parse", turns=turns).value


def expect_parsed(learner, calls, message, content=None):
    seen = learner.run("parse", turns=[reply(content, calls)])
    [got] = seen.value
    if len(calls) > 2 and got == [parsed(calls[0])]:
        with blame(r"^break|\[:\d+\]|\[0\]", Returned(seen, "parse_tool_calls")):
            expect_equal(len(got), len(calls), f"{message} Calls in your list:")
    if len(calls) > 1 and got == [parsed(calls[-1])] * len(calls) != [parsed(call) for call in calls]:
        with blame(r"= (\{\}|dict\(\))$"):
            advice = "Every item is the last call. Make a new dict for each call, inside the loop."
            expect(False, advice, f"{len(calls)} different calls", got[:2])
    expect_equal(got, [parsed(call) for call in calls], message)


def expect_arguments(learner, rng, values, message):
    replies = parse(learner, *(reply(None, [tool_call(rng, arguments=value)]) for value in values))
    got = [call["arguments"] for calls in replies for call in calls]
    expect_equal(got, [None if value is ABSENT else value for value in values], message)


@rule("1.1")
@pytest.mark.constant_passes
@blame(r"""["']id["']|\bid=""", "^return")
def test_one_call(learner):
    """One call gives a list of one dict, with id, name and arguments"""
    turn = transcripts.load("loop")["turns"][0]
    [got] = parse(learner, turn)
    wanted = [parsed(call) for call in calls_in([turn])]
    is_one_dict = isinstance(got, list) and len(got) == 1 and isinstance(got[0], dict)
    expect(
        is_one_dict, "The model asked for one call, so return a list with one plain dict.", repr(wanted), got
    )
    expect_equal(sorted(got[0]), ["arguments", "id", "name"], "The dict must have exactly these keys.")
    expect_equal([got[0]["id"], got[0]["name"]], ["call_1", "lookup_order"], "The id or the name is wrong.")


@rule("1.2")
@blame(r"\.arguments")
def test_arguments_stay_text(learner, rng):
    """Arguments stay the text that the server sent"""
    texts = [f'{{"z":1,  "a": "{word(rng)} é"}}', f' {{\n  "n": {rng.randrange(99)}.50\n}}\n']
    expect_arguments(
        learner, rng, texts, "Pass the arguments on untouched: do not parse, strip or re-encode them."
    )


@rule("1.1")
@blame(r"\.tool_calls", "^return")
def test_several_calls(learner, rng):
    """Several calls all come back, in order"""
    calls = [tool_call(rng, id=f"call_{90 - n}", name=f"{'zyx'[n % 3]}_{word(rng)}") for n in range(12)]
    expect_parsed(learner, calls, "The model asked for 12 calls at once. Return all of them, in its order.")


@rule("1.3")
@blame(r"\.tool_calls")
def test_no_calls(learner, rng):
    """A reply with no calls gives an empty list"""
    turns = [reply('{"name": "refund", "arguments": {}}'), reply(sentence(rng), []), reply(None, None)]
    seen = learner.run("parse", turns=[*turns, reply(None, [tool_call(rng)])])
    *got, with_a_call = seen.value
    expect(with_a_call, "The list is empty only when there are no calls.", "one call", with_a_call)
    for nth, case in enumerate(("None, and the text looks like a call", "[]", "None")):
        with blame(Returned(seen, "parse_tool_calls", nth)):
            expect_equal(got[nth], [], f"When message.tool_calls is {case}, return an empty list.")


@rule("1.3")
@blame(r"\.content")
def test_text_beside_calls(learner, rng):
    """Text beside the calls changes nothing"""
    expect_parsed(
        learner, [tool_call(rng)], "A reply can hold text and calls together.", content=sentence(rng)
    )


@rule("1.2")
@blame(r"\.arguments")
def test_broken_arguments(learner, rng):
    """Arguments that are not JSON come back as they are"""
    texts = [f'{{"item": "{word(rng)}', "{'item': 1}", '"{\\"item\\": 1}"', "```json\n{}\n```"]
    expect_arguments(
        learner, rng, texts, "Models write broken JSON. Step 5 reports it; here it passes as it is."
    )


@rule("1.2")
@blame(r"\.arguments")
def test_odd_arguments(learner, rng):
    """Empty, absent and object arguments are not filled in or converted"""
    values = ["", ABSENT, {"item": word(rng)}]
    expect_arguments(learner, rng, values, "Some servers send '', nothing or an object. Keep what was sent.")


@rule("1.1")
@blame(r"\.tool_calls")
def test_repeated_calls(learner, rng):
    """Calls that repeat, or share an id, are all kept"""
    call = tool_call(rng)
    calls = [call, call, tool_call(rng, id=""), tool_call(rng, id="")]
    expect_parsed(learner, calls, "Some servers repeat an id or leave it empty. Each call is still a call.")


@rule("1.1")
@blame(r"\.type|\.name")
def test_odd_fields(learner, rng):
    """A call's missing type, extra fields or odd name change nothing"""
    calls = [
        tool_call(rng, type=ABSENT),
        tool_call(rng, index=1, extra_content={"signature": word(rng)}),
        tool_call(rng, name=f"functions.Get_{word(rng)}<|channel|>commentary "),
    ]
    expect_parsed(
        learner, calls, "Take id, name and arguments as they are, whatever else the call has or lacks."
    )


@rule("1.1")
@blame(r"\.tool_calls")
def test_real_model(learner):
    """Each reply that a real model gave is parsed on its own"""
    turns = transcripts.load("recorded-status")["turns"]
    wanted = [[parsed(call) for call in calls_in([turn])] for turn in turns]
    expect_equal(parse(learner, *turns), wanted, "Two replies were parsed, one after the other.")
