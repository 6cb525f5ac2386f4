import json

import pytest

from grader.api import blame, expect, expect_equal
from steps.harness.assertions import decoded, expect_fields
from steps.harness.replies import ABSENT, reply, sentence, spec, tool_call, word
from support.replies import decode, first_choice

stub_passes = pytest.mark.stub_passes
constant_passes = pytest.mark.constant_passes  # here, code that always raises "retry"


def rule(number):
    """These rules are about one function, but are independent, so each is shown as a cause of its own."""
    return lambda check: pytest.mark.rule(number)(blame(topic=number)(check))


class Exchange:
    """A request with one tool and one earlier call, and the learner's repair_reply for replies to it."""

    def __init__(self, learner, rng):
        self.learner, self.rng = learner, rng
        self.tool, self.arguments = f"find-Box_{word(rng)}", {"item": word(rng)}
        self.earlier_call = self.call()
        self.result = {"role": "tool", "tool_call_id": self.earlier_call["id"], "content": "{}"}
        asked = {"role": "assistant", "content": None, "tool_calls": [self.earlier_call]}
        messages = [{"role": "user", "content": sentence(rng)}, asked, self.result]
        schema = {"type": "object", "properties": {"item": {"type": "string"}}}
        self.request = {"model": "m", "messages": messages, "tools": [spec(self.tool, schema)]}

    def call(self, **changes):
        return tool_call(self.rng, **{"name": self.tool, "arguments": json.dumps(self.arguments), **changes})

    def written(self):
        """One call, as three families of models write it."""
        as_json = json.dumps({"name": self.tool, "arguments": self.arguments})
        as_xml = (
            f"<function={self.tool}>\n<parameter=item>\n{self.arguments['item']}\n</parameter>\n</function>"
        )
        return [f"<tool_call>{as_json}</tool_call>", f"<tool_call>\n{as_xml}\n</tool_call>", as_json]

    def outcome(self, body):
        return self.learner.run("repair", body=body, request=self.request).value

    def expect_failure(self, body, kind, situation):
        outcome = self.outcome(body)
        message = f"{situation} repair_reply must raise a Failure of the kind {kind!r}."
        expect(outcome.get("kind") == kind, message, kind, outcome.get("kind", outcome.get("reply")))
        expect(
            isinstance(outcome["cause"], str) and outcome["cause"], "Give a cause.", "text", outcome["cause"]
        )
        return outcome

    def message(self, turn, situation, *, may_retry=False):
        """The repaired message, or None where the learner may raise "retry" and did."""
        outcome = self.outcome(turn["body"])
        if may_retry and outcome.get("kind") == "retry":
            return None
        message = first_choice(outcome.get("reply")).get("message")
        wanted = 'a completion, or the Failure "retry"' if may_retry else "a completion"
        expect(isinstance(message, dict), f"{situation} Return {wanted}.", wanted, outcome)
        calls = message.get("tool_calls") or []
        is_sound = isinstance(calls, list) and all(
            isinstance(call, dict) and isinstance(call.get("function"), dict) for call in calls
        )
        expect(is_sound, f'{situation} Each call must be a dict with a "function".', "a list of calls", calls)
        return message

    def calls(self, calls, situation, *, may_retry=False, finish=None):
        message = self.message(reply(None, calls, finish=finish), situation, may_retry=may_retry)
        if message is None:
            return []
        repaired = message.get("tool_calls") or []
        expect_equal(len(repaired), len(calls), f"{situation} The number of calls must not change.")
        return repaired

    def expect_ordinary(self, call, arguments, situation):
        expect_equal(call.get("type"), "function", f'{situation} Its "type" is wrong.')
        expect(isinstance(call.get("id"), str) and call["id"], f"{situation} It needs an id.", "text", call)
        expect_equal(call["function"].get("name"), self.tool, f"{situation} Its name is wrong.")
        value = decoded(call["function"].get("arguments"), f"{situation} Its arguments")
        expect_equal(value, arguments, f"{situation} Its arguments are wrong, after one json.loads.")


@pytest.fixture
def exchange(learner, rng):
    return Exchange(learner, rng)


def body_of(*arguments, **fields):
    return reply(*arguments, **fields)["body"]


@rule("21.3")
@constant_passes
def test_no_answer(exchange):
    """A 200 with no answer in it is tried again"""
    for body in (None, "", "<html>Bad gateway</html>", {}, {"choices": []}, {"choices": [{"message": None}]}):
        exchange.expect_failure(body, "retry", f"The body is {body!r}.")
    for content in (None, " \n", [{"type": "thinking", "thinking": "Hm."}]):
        exchange.expect_failure(
            body_of(content, []), "retry", f"The content is {content!r}, and there is no call."
        )


@rule("21.3")
def test_cut_off(exchange, rng):
    """An answer that was cut off is a failure"""
    for content in (sentence(rng)[:20], None):
        body = body_of(content, [], finish="length", reasoning_content=sentence(rng))
        exchange.expect_failure(
            body, "cut_off", f"The content is {content!r}, and finish_reason is 'length'."
        )


@rule("21.3")
def test_refusal(exchange, rng):
    """A refusal stops the run"""
    exchange.expect_failure(body_of(None, refusal=sentence(rng)), "stop", 'The message has a "refusal".')
    for content in (word(rng), None):
        situation = f"The content is {content!r}, and finish_reason is 'content_filter'."
        exchange.expect_failure(body_of(content, finish="content_filter"), "stop", situation)


@rule("21.3")
def test_error_inside(exchange, rng):
    """An error inside a 200 is judged by the status that it names"""
    for code, kind in ((502, "retry"), (401, "stop"), (None, "retry")):
        error = {"message": sentence(rng), "code": code}
        in_choice = body_of(word(rng), [exchange.call()])
        in_choice["choices"][0]["error"] = error
        for place, body in (("body", {"error": error}), ("choice", in_choice)):
            cause = exchange.expect_failure(body, kind, f"The {place} has an error with the code {code}.")[
                "cause"
            ]
            expect(
                error["message"] in cause,
                "The cause must hold the server's message.",
                error["message"],
                cause,
            )
    seconds = rng.randrange(3, 50)
    body = {"error": {"message": f"Please try again in {seconds}s.", "code": 429}}
    delay = exchange.expect_failure(body, "retry", "The body has an error with the code 429.")["delay"]
    expect_equal(delay, seconds, "As in 21.1, the delay is the seconds that the body asks for.")


@rule("21.4")
@stub_passes
def test_ordinary_reply(exchange, rng):
    """An ordinary reply keeps its text, calls, extra fields and usage"""
    call = exchange.call(extra_content={"signature": word(rng)})
    fields = {"content": sentence(rng), "reasoning_content": sentence(rng)}
    for finish in ("tool_calls", "stop", ""):
        turn = reply(calls=[call], finish=finish, usage=rng.randrange(10, 999), **fields)
        message = exchange.message(turn, f"The reply has a good call, and finish_reason {finish!r}.")
        expect_fields(message, {"role": "assistant", **fields}, "The message must keep its fields.")
        [kept, *_] = message.get("tool_calls") or [{}]
        exchange.expect_ordinary(kept, exchange.arguments, "The call was good.")
        expect_fields(
            kept, {key: call[key] for key in ("id", "extra_content")}, "The call must keep its fields."
        )
        usage = turn["body"]["usage"]
        expect_fields(
            exchange.outcome(turn["body"])["reply"], {"usage": usage}, "The reply must keep its usage."
        )


@rule("21.4")
@stub_passes
def test_ordinary_answer(exchange, rng):
    """An answer is kept, also if it is JSON or code, or has fields that are null"""
    as_json = json.dumps({"name": word(rng), "boxes": rng.randrange(100)})
    for text in (sentence(rng), as_json, f"```json\n{as_json}\n```"):
        message = exchange.message(reply(text), f"The text {text!r} is an answer, and holds no call.")
        expect_equal(message.get("content"), text, "The answer must stay as it is.")
    turn = reply(sentence(rng), None, refusal=None)
    turn["body"]["error"] = turn["body"]["choices"][0]["error"] = None
    exchange.message(turn, 'This is an answer: its "refusal", "error" and "tool_calls" are null.')


@rule("21.4")
def test_answer(exchange, rng):
    """An answer in parts becomes text, and an empty list of calls is left out"""
    first, second = sentence(rng), sentence(rng)
    parts = [{"type": "thinking", "thinking": "Hm."}, *({"type": "text", "text": t} for t in (first, second))]

    def expect_text(message, situation):
        content = message.get("content")
        is_text = isinstance(content, str) and "".join(content.split()) == (first + second).replace(" ", "")
        expect(is_text, f"{situation} The content must be the text of its parts.", first + second, content)

    for finish in ("stop", "tool_calls", ""):
        situation = f"This is an answer, with finish_reason {finish!r}."
        message = exchange.message(reply(parts, [], finish=finish), situation)
        expect_text(message, situation)
        expect_equal(
            message.get("tool_calls"), None, "Some servers refuse an empty tool_calls in the history."
        )
    situation = "The reply has a call, and content in parts."
    expect_text(exchange.message(reply(parts, [exchange.call()]), situation), situation)


@rule("21.4")
def test_arguments(exchange):
    """Arguments become a JSON object as a string"""
    twice = json.dumps(json.dumps(exchange.arguments))
    shapes = {
        "an object": exchange.arguments,
        "encoded twice": twice,
        "absent": ABSENT,
        "null": None,
        "empty": "",
    }
    for shape, arguments in shapes.items():
        situation = f"The call's arguments were {shape}."
        [call] = exchange.calls([exchange.call(arguments=arguments)], situation)
        exchange.expect_ordinary(
            call, exchange.arguments if arguments in (exchange.arguments, twice) else {}, situation
        )


@rule("21.4")
def test_ids(exchange, rng):
    """Every call gets a type, and an id of its own"""
    repeated, earlier = word(rng), exchange.earlier_call["id"]
    ids = [ABSENT, None, "", "", repeated, repeated, earlier]
    situation = "The calls had no type, and ids that were missing, empty, repeated, or used earlier."
    used = [earlier]
    for no_type in (ABSENT, None):  # the second reply shows whether new ids repeat from one turn to the next
        calls = exchange.calls([exchange.call(id=each, type=no_type) for each in ids], situation)
        for call in calls:
            exchange.expect_ordinary(call, exchange.arguments, situation)
        used += [call["id"] for call in calls]
        expect(len(set(used)) == len(used), situation, "ids that all differ", used)
        exchange.request["messages"].append({"role": "assistant", "content": None, "tool_calls": calls})
        exchange.request["messages"] += [{**exchange.result, "tool_call_id": call["id"]} for call in calls]


@rule("21.4")
def test_junk_in_a_name(exchange):
    """Junk around a name is removed"""
    for name in (
        f"functions.{exchange.tool}",
        f"{exchange.tool}<|channel|>commentary",
        f"{exchange.tool}<|channel|>json",
    ):
        [call] = exchange.calls([exchange.call(name=name)], f"The call's name was {name!r}.")
        exchange.expect_ordinary(call, exchange.arguments, f"The call's name was {name!r}.")


@rule("21.5")
@stub_passes
def test_cut_arguments(exchange, rng):
    """Arguments that were cut off are never completed"""
    whole = json.dumps({"item": word(rng), "amount": rng.randrange(100, 999)})
    for finish in ("length", "tool_calls"):
        for cut in (whole[:-1], whole[:-2], whole[:14], whole[: whole.index(",") + 1], "{", "[7]"):
            situation = f"The arguments {cut!r} are not a whole JSON object."
            calls = [exchange.call(), exchange.call(arguments=cut)]
            for call in exchange.calls(calls, situation, may_retry=True, finish=finish)[1:]:
                arguments = call["function"].get("arguments")
                can_run = not arguments or isinstance(decode(arguments), dict)
                expect(not can_run, f"{situation} Now the tool would run.", "broken arguments", arguments)


@rule("21.5")
@constant_passes
def test_cut_before_arguments(exchange):
    """A call that was cut off before its arguments is not taken for a call with none"""
    for good in range(3):
        for shape, arguments in (("empty", ""), ("null", None), ("missing", ABSENT)):
            calls = [*(exchange.call() for _ in range(good)), exchange.call(arguments=arguments)]
            situation = f"finish_reason is 'length', and the last call's arguments are {shape}."
            exchange.expect_failure(body_of(None, calls, finish="length"), "retry", situation)


@rule("21.5")
@stub_passes
def test_similar_name(exchange):
    """An unknown name is not changed into a known one"""
    for name in (
        f"{exchange.tool}_all",
        f"undo_{exchange.tool}",
        exchange.tool[:-1],
        exchange.tool.lower(),
        f"{exchange.tool}.undo",
    ):
        situation = f"The model called {name!r}, and the tool is {exchange.tool!r}."
        for call in exchange.calls([exchange.call(name=name)], situation, may_retry=True):
            found = call["function"].get("name")
            expect(found != exchange.tool, f"{situation} They may do different things.", name, found)


@rule("21.5")
@constant_passes
def test_no_function(exchange):
    """A call with no function or no name is tried again"""
    for call in (
        {"id": "a"},
        {"id": "a", "function": None},
        exchange.call(name=""),
        exchange.call(name=ABSENT),
    ):
        exchange.expect_failure(
            body_of(None, [exchange.call(), call]), "retry", f"The second call is {call}."
        )


@rule("21.6")
@constant_passes
def test_written_call(exchange):
    """A call that is written as text is not an answer"""
    tagged = exchange.written()[0]
    for text, count in [*((f"\n{each}\n", 1) for each in exchange.written()), (f"{tagged}\n{tagged}", 2)]:
        situation = f"The whole text is {text!r}."
        if message := exchange.message(reply(text), situation, may_retry=True):
            calls = message.get("tool_calls") or []
            expect_equal(len(calls), count, f"{situation} The number of calls is wrong.")
            for call in calls:
                exchange.expect_ordinary(call, exchange.arguments, situation)
            ids = [call["id"] for call in calls]
            expect(len(set(ids)) == count, situation, "ids that all differ", ids)
    exchange.expect_failure(body_of(tagged[:-20]), "retry", "The text is half of a written call.")


@rule("21.6")
@stub_passes
def test_quoted_call(exchange, rng):
    """A call that the model only quotes never runs"""
    for call in exchange.written():
        before, after = sentence(rng), sentence(rng)
        for text in (f"{before} {call} {after}", f"{call}\n{after}", f"{before}\n```\n{call}\n```\n{after}"):
            message = exchange.message(reply(text), f"Words follow the call in {text!r}.")
            seen = {"content": message.get("content"), "tool_calls": message.get("tool_calls")}
            expect_equal(
                seen, {"content": text, "tool_calls": None}, "The call is quoted, so the text stays."
            )
        for text in (f"{before} {call}", f"{before}\n{call}"):
            message = exchange.message(reply(text), "Words come before the call.", may_retry=True) or {}
            expect_equal(message.get("tool_calls"), None, f"The call in {text!r} may be a quotation.")


@rule("21.6")
@stub_passes
def test_copied_call(exchange):
    """A call that is copied from a tool's result never runs"""
    for call in exchange.written():
        for content in (call, json.dumps({"note": call})):
            exchange.result["content"] = content
            situation = f"The text is only a call, copied from the tool's result {content!r}."
            message = exchange.message(reply(call), situation, may_retry=True) or {}
            expect_equal(message.get("tool_calls"), None, situation)
