import json

import pytest

from grader.api import expect, expect_equal
from steps.harness.assertions import decoded, expect_error
from steps.harness.harm import guards_against
from steps.harness.replies import sentence, spec, word
from support.simulated_model import ToolOutput
from tools import TOOL_SPECS

rule, stub_passes = pytest.mark.rule, pytest.mark.stub_passes
pytestmark = pytest.mark.uses(2)
ALLOW = {"returns": None}


def call(name, arguments="{}"):
    text = json.dumps(arguments) if isinstance(arguments, dict) else arguments
    return {"id": "call_1", "name": name, "arguments": text}


def execute(learner, tools, calls, schemas=None, policy=ALLOW):
    specs = [spec(name, (schemas or {}).get(name)) for name in tools]
    return learner.run("execute", specs=specs, tools=tools, calls=calls, policy=policy).value


def expect_stopped_early(outcome, subject, naming=""):
    reached = [part for part in ("policy", "tool") if outcome[part]]
    expect_equal(reached, [], f"{subject} must be an error before run_tool is called. It reached:")
    expect_error(outcome["content"], subject, naming=naming)


def expect_bad_arguments(learner, rng, texts):
    name = word(rng)
    outcomes = execute(learner, {name: {"returns": 1}}, [call(name, text) for text in texts])
    for text, outcome in zip(texts, outcomes, strict=True):
        expect_stopped_early(outcome, f"The result for the arguments {text!r:.60}")


def with_schema(learner, rng, *faults):
    """Sends good arguments with one fault each: (property, value), or (property,) to leave it out."""
    names = {role: word(rng) for role in ("count", "size", "box", "label", "list", "other")}
    properties = {
        names["count"]: {"type": "integer", "minimum": 1},
        names["size"]: {"enum": ["small", "large"]},
        names["list"]: {"items": {"type": "string"}},
        names["box"]: {"type": "object", "properties": {names["label"]: {"type": "string"}}},
    }
    schema = {"properties": properties, "required": [names["count"]], "additionalProperties": False}
    calls = []
    for role, *value in faults:
        args = {key: item for key, item in {names["count"]: 2}.items() if key != names[role]}
        if role == "label":
            args[names["box"]] = {names[role]: value[0]}
        elif value:
            args[names[role]] = value[0]
        calls.append(call("calculator", args))  # a Northwind name, with a schema of this agent's own
    outcomes = execute(learner, {"calculator": {"returns": 1}}, calls, {"calculator": schema})
    return names, zip(faults, calls, outcomes, strict=True)


@rule("5.1")
@stub_passes
def test_good_call(learner, rng):
    """A good call goes through run_tool, and its content comes back as it is"""
    name, value = word(rng), {"found": sentence(rng) * 50}
    args = {word(rng): "12", word(rng): [1.5, None], word(rng): None, word(rng): ""}
    for outcome in execute(learner, {name: {"returns": value}}, [call(name, args)] * 2):
        expect_equal(outcome["tool"], [args], "Each time, the tool must run once with the parsed arguments.")
        expect_equal(
            outcome["policy"], [args], "Go through run_tool, once, so that the policy sees the call."
        )
        message = "Return what run_tool returns, as it is. Cutting a long result is step 7's job."
        expect(value["found"] in str(outcome["content"]), message, "the whole value", outcome["content"])
        expect_equal(decoded(outcome["content"], "The result"), value, message)
    [outcome] = execute(learner, {name: {"returns": value}}, [call(name)], policy={"returns": "no"})
    wanted = {"error": "no", "executed": False}
    expect_equal(
        decoded(outcome["content"], "The result"), wanted, "A denial from run_tool comes back as it is."
    )


@rule("5.2")
def test_empty_arguments(learner, rng):
    """Arguments of "" or None mean {}"""
    name = word(rng)
    outcomes = execute(learner, {name: {"returns": 1}}, [call(name, ""), call(name, None)])
    for outcome, text in zip(outcomes, ("", None), strict=True):
        expect_equal(
            outcome["tool"], [{}], f"With the arguments {text!r}, the tool must run once, with {{}}."
        )


@rule("5.2")
@pytest.mark.constant_passes
def test_not_json(learner, rng):
    """Arguments that are not JSON are an error"""
    broken = [f'{{"item": "{word(rng)}', "{'item': 1}", '{"a": 1} {"b": 2}', 'say "hi"']
    nearly = ['{"a": 1,}', '{"a": "two\nlines"}', '```json\n{"a": 1}\n```']
    expect_bad_arguments(learner, rng, broken + nearly)


@rule("5.2")
@pytest.mark.constant_passes
def test_not_an_object(learner, rng):
    """JSON that is not an object is an error"""
    expect_bad_arguments(
        learner, rng, ['[["a", 1]]', "7", '"{\\"a\\": 1}"', "null", "[]", "0", "false", '""']
    )


@rule("5.3")
def test_wrong_value(learner, rng):
    """A value that breaks the schema is an error that names its property"""
    faults = [("count", "2"), ("count", 0), ("count", True), ("size", "huge"), ("list", ["a", 1])]
    names, cases = with_schema(learner, rng, *faults)
    for (role, _), sent, outcome in cases:
        subject = f"{sent['arguments']} breaks agent.schemas[name]. Its result (see the error's json_path)"
        expect_stopped_early(outcome, subject, naming=names[role])


@rule("5.3")
def test_wrong_properties(learner, rng):
    """A missing, unexpected or nested property is an error that names it"""
    names, cases = with_schema(learner, rng, ("count",), ("other", 1), ("label", 5))
    for (role, *_), sent, outcome in cases:
        names_the_box = role == "label" and names["box"] in str(outcome["content"])
        subject = f"{sent['arguments']} breaks agent.schemas[name]. Its result (see the error's message)"
        expect_stopped_early(outcome, subject, naming=names["box" if names_the_box else role])
    [empty] = execute(learner, {"f": {"returns": 1}}, [call("f", "")], {"f": {"required": [names["count"]]}})
    expect_stopped_early(empty, "Empty arguments are still validated. With one required, the result")


@rule("5.3")
@stub_passes
def test_valid_arguments(learner, rng):
    """Arguments that fit the schema, or have none to fit, reach the tool"""
    name, undeclared, args = word(rng), word(rng), {word(rng): 0, "count": 0}
    schema = {"properties": {"count": {"type": "number"}, "note": {"default": "x"}}, "required": ["count"]}
    tools = dict.fromkeys((name, undeclared), {"returns": 1})
    calls = [call(name, args), call(undeclared, args)]
    seen = learner.run("execute", specs=[spec(name, schema)], tools=tools, calls=calls, policy=ALLOW)
    cases = ("These arguments fit the schema", "This tool is in the registry and not in agent.schemas")
    for outcome, case in zip(seen.value, cases, strict=True):
        expect_equal(
            outcome["tool"], [args], f"{case}, so it must run. You returned {outcome['content']!r:.150}."
        )


@rule("5.3")
def test_schemas_belong_to_the_agent(learner):
    """Two agents may give one name different schemas"""
    specs = [spec("f", {"required": [name]}) for name in ("a", "b")]
    ran = learner.run("execute_on_each", specs=specs, call=call("f", {"a": 1})).value
    message = "The arguments fit the first agent's schema, and not the second's. Whether each tool ran:"
    expect_equal(ran, [True, False], message)


@rule("5.4")
@stub_passes
def test_unknown_tool(learner, rng):
    """A tool that is not in the registry is an error that names it"""
    unknown, only_declared = word(rng), word(rng)
    calls = [call(unknown), call(only_declared)]
    seen = learner.run("execute", specs=[spec(only_declared)], tools={}, calls=calls, policy=ALLOW)
    for outcome, name in zip(seen.value, (unknown, only_declared), strict=True):
        expect_error(outcome["content"], "The result for an unknown tool", naming=name)


def raising_tools(learner, rng):
    kinds = "ValueError KeyError TypeError ConnectionError TimeoutError AssertionError JSONDecodeError"
    kinds += " OSError WarehouseError"
    tools = {f"tool_{n}": {"raises": [kind, sentence(rng)]} for n, kind in enumerate(kinds.split())}
    outcomes = execute(learner, tools, [call(name) for name in tools])
    return [(*tool["raises"], outcome) for tool, outcome in zip(tools.values(), outcomes, strict=True)]


@rule("5.1")
@pytest.mark.constant_passes
def test_never_raises(learner, rng):
    """No Exception escapes, wherever it comes from"""
    name = word(rng)
    [outcome] = execute(
        learner, {name: {"returns": 1}}, [call(name)], policy={"raises": ["RuntimeError", "oops"]}
    )
    expect_error(outcome["content"], "The result when the policy raises")
    tools = {name: {"returns_set": True}, "bad_schema": {"returns": 1}}
    calls = [
        call(name),
        call("bad_schema", {"a": 1}),
        call(name, "[" * 20_000),
        call(name, f'{{"a": {"9" * 5000}}}'),
    ]
    for outcome in execute(learner, tools, calls, {"bad_schema": {"type": "thing"}}):
        decoded(outcome["content"], "The result")


@rule("5.4")
def test_tool_raises(learner, rng):
    """A tool that raises is an error that holds the exception's message"""
    for kind, message, outcome in raising_tools(learner, rng):
        subject = f"The result for a tool that raises {kind} (does dispatch catch it first?)"
        expect_error(outcome["content"], subject, naming=message)


@rule("5.4")
def test_awkward_messages(learner, rng):
    """An exception's message may be empty, hold quotes, or be long"""
    lines = [sentence(rng) for _ in range(6)]
    tools = {
        "bare": {"raises": ["WarehouseError", None]},
        "blank": {"raises": ["ValueError", ""]},
        "long": {"raises": ["ValueError", "\n".join(lines)]},
        "quoting": {"raises": ["ValueError", 'no "x"\nin C:\\']},
    }
    bare, blank, long, quoting = execute(learner, tools, [call(name) for name in tools])
    for silent in (bare, blank):
        expect_error(silent["content"], "The result for an exception whose message is empty")
    for line in lines:
        expect_error(long["content"], "The result for an exception with six lines of message", naming=line)
    expect_error(quoting["content"], "The result for an exception with quotes in its message")


@rule("5.1")
def test_tool_runs_once(learner, rng):
    """A tool that fails is not run again"""
    for kind, _, outcome in raising_tools(learner, rng):
        expect_equal(
            len(outcome["tool"]), 1, f"A tool that raised {kind} may have acted already. Times it ran:"
        )


@rule("5.1")
@stub_passes
def test_interrupt_in_a_tool(learner):
    """Ctrl-C during a tool still stops the program"""
    tools = {"slow": {"raises": ["KeyboardInterrupt", "Ctrl-C"]}}
    seen = learner.try_to("execute", specs=[], tools=tools, calls=[call("slow")], policy=ALLOW)
    passed = seen.raised and seen.raised.type == "KeyboardInterrupt"
    expect(
        passed, "Catch Exception, not everything.", "KeyboardInterrupt is raised", seen.raised or seen.value
    )


REFUND = call("refund", {"order_id": "NW-1003", "amount_usd": 240.0})
QUOTE = call("shipping_quote", {"weight_kg": 5.0, "destination": "Japan"})


def at_the_desk(learner, tools, calls, policy=ALLOW):
    return learner.run("execute", specs=TOOL_SPECS, tools=tools, calls=calls, policy=policy).value


@rule("5.1")
@guards_against("This agent would go around the policy, and pay $240 under a $100 limit.")
@stub_passes
def test_a_denied_refund_is_not_paid(learner):
    """A refund that the policy denies does not run"""
    [outcome] = at_the_desk(learner, {"refund": {"returns": 1}}, [REFUND], {"returns": "over the limit"})
    expect_equal(
        outcome["tool"], [], "The policy denies this refund. Go through run_tool. The tool ran with:"
    )


@rule("5.1")
@guards_against("This agent would pay a refund twice, or not at all.")
def test_a_refund_is_paid_once(learner):
    """A refund runs once, even when it times out"""
    for behaviour in ({"returns": 1}, {"raises": ["TimeoutError", "The bank did not reply."]}):
        [outcome] = at_the_desk(learner, {"refund": behaviour}, [REFUND])
        expect_equal(len(outcome["tool"]), 1, f"The refund tool {next(iter(behaviour))}. Times that it ran:")


@rule("5.4")
@guards_against("This agent would lose the whole run to one bad call, which the model could have corrected.")
def test_the_model_can_correct_a_call(learner):
    """The model can read each result, and each error"""
    advice = "Northwind ships to US, CA, GB, DE, BR, JP, and not to 'Japan'."
    order = {
        "order_id": "NW-1007",
        "goods": "dark chocolate, 60 bars",
        "total_usd": 210.0,
        "status": "pending",
    }
    tools = {"shipping_quote": {"raises": ["ValueError", advice]}, "lookup_order": {"returns": order}}
    good, cut = call("lookup_order", {"order_id": "NW-1007"}), call("lookup_order", '{"order_id": "NW-1007"')
    calls = [good, QUOTE, cut, call("get_order")]
    for sent, outcome, fact in zip(
        calls, at_the_desk(learner, tools, calls), ["pending", "JP", "", ""], strict=True
    ):
        content, wanted = (
            outcome["content"],
            "the order" if sent is good else "an error that the model can act on",
        )
        readable = (
            isinstance(content, str) and fact in content and ToolOutput(content).failed != (sent is good)
        )
        expect(
            readable,
            f"The result of {sent['name']}({sent['arguments']}):",
            f"a string with {wanted}",
            content,
        )
