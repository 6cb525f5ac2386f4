import json

import pytest

from grader.api import Mismatch, Returned, blame, expect, expect_equal
from steps.harness.assertions import decoded, expect_error
from steps.harness.replies import sentence, spec, word

rule, stub_passes = pytest.mark.rule, pytest.mark.stub_passes
pytestmark = pytest.mark.uses(2)
ALLOW = {"returns": None}


def call(name, arguments="{}"):
    text = json.dumps(arguments) if isinstance(arguments, dict) else arguments
    return {"id": "call_1", "name": name, "arguments": text}


def execute(learner, tools, calls, schemas=None, policy=ALLOW):
    specs = [spec(name, (schemas or {}).get(name)) for name in tools]
    inputs = {"specs": specs, "tools": tools, "calls": calls, "policy": policy}
    expect_nothing_raised(learner.try_to("execute", **inputs))
    seen = learner.run("execute", **inputs)
    return [
        {**outcome, "line": Returned(seen, "execute_call", nth)} for nth, outcome in enumerate(seen.value)
    ]


def expect_nothing_raised(seen):
    """The exceptions that these checks cause on purpose. The line that raises one is not at fault."""
    causes = {
        "SchemaError": "The check gave this tool a broken schema on purpose",
        "RecursionError": "The arguments were nested 1,500 deep",
    }
    last = seen.events[-1]["kind"] if seen.events else None
    if seen.raised and seen.raised.ordinary and (last in ("tool", "policy") or seen.raised.type in causes):
        cause = causes.get(seen.raised.type, f"The check made the {last} fail on purpose")
        message = f"{cause}, and {seen.raised.type} came out of execute_call. Catch every Exception."
        with blame("^except", "run_tool"):
            expect(False, message, "an error, returned as a string", seen.raised.type)


def expect_its_error(outcome, subject, naming=""):
    with blame(outcome["line"]):
        expect_error(outcome["content"], subject, naming=naming)


def expect_stopped_early(outcome, fault, naming="", advice=""):
    """`fault` is a sentence that says what is wrong with the call."""
    if outcome["policy"] or outcome["tool"]:
        message = f"{fault} Return an error for that, and do not call run_tool."
        raise Mismatch(message, "an error, and run_tool is not called", "run_tool was called")
    expect_its_error(outcome, f"{fault}{advice} The result", naming)


def expect_bad_arguments(learner, rng, texts, fault):
    name = word(rng)
    outcomes = execute(learner, {name: {"returns": 1}}, [call(name, text) for text in texts])
    for text, outcome in zip(texts, outcomes, strict=True):
        expect_stopped_early(outcome, f"The arguments {text!r:.60} are {fault}.")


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
@blame(r"run_tool|dispatch")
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
@blame(r"loads|eval\(")
def test_empty_arguments(learner, rng):
    """Arguments of "" or None mean {}"""
    name = word(rng)
    outcomes = execute(learner, {name: {"returns": 1}}, [call(name, ""), call(name, None)])
    for outcome, text in zip(outcomes, ("", None), strict=True):
        expect_equal(
            outcome["tool"],
            [{}],
            f"The arguments {text!r} mean {{}}, so the tool must run. You gave {outcome['content']!r:.150}.",
        )


@rule("5.2")
@pytest.mark.constant_passes
@blame(r"loads|eval\(")
def test_not_json(learner, rng):
    """Arguments that are not JSON are an error"""
    broken = [f'{{"item": "{word(rng)}', "{'item': 1}", '{"a": 1} {"b": 2}', 'say "hi"']
    nearly = ['{"a": 1,}', '{"a": "two\nlines"}', '```json\n{"a": 1}\n```']
    expect_bad_arguments(learner, rng, broken + nearly, "not valid JSON")


@rule("5.2")
@pytest.mark.constant_passes
@blame("isinstance", r"loads|eval\(")
def test_not_an_object(learner, rng):
    """JSON that is not an object is an error"""
    expect_bad_arguments(
        learner,
        rng,
        ['[["a", 1]]', "7", '"{\\"a\\": 1}"', "null", "[]", "0", "false", '""'],
        "JSON, but not an object",
    )


@rule("5.3")
@blame("schemas|validate")
def test_wrong_value(learner, rng):
    """A value that breaks the schema is an error that names its property"""
    faults = [("count", "2"), ("count", 0), ("count", True), ("size", "huge"), ("list", ["a", 1])]
    names, cases = with_schema(learner, rng, *faults)
    for (role, _), sent, outcome in cases:
        fault = f"In {sent['arguments']}, the value of {names[role]} does not fit the tool's schema."
        expect_stopped_early(outcome, fault, names[role], " The validation error's json_path names it.")


@rule("5.3")
@blame("schemas|validate")
def test_wrong_properties(learner, rng):
    """A missing, unexpected or nested property is an error that names it"""
    names, cases = with_schema(learner, rng, ("count",), ("other", 1), ("label", 5))
    for (role, *_), sent, outcome in cases:
        names_the_box = role == "label" and names["box"] in str(outcome["content"])
        problem = {
            "count": "is required, and missing",
            "other": "is not allowed",
            "label": "has the wrong type",
        }
        fault = f"The arguments are {sent['arguments']}. By the tool's schema, {names[role]} {problem[role]}."
        advice = f" The validation error's {'json_path' if role == 'label' else 'message'} names it."
        expect_stopped_early(outcome, fault, names["box" if names_the_box else role], advice)
    [empty] = execute(learner, {"f": {"returns": 1}}, [call("f", "")], {"f": {"required": [names["count"]]}})
    expect_stopped_early(empty, 'The arguments "" mean {}, and the schema requires a property.')


@rule("5.3")
@stub_passes
@blame("schemas|validate")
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
@blame("schemas|validate")
def test_schemas_belong_to_the_agent(learner):
    """Two agents may give one name different schemas"""
    specs = [spec("f", {"required": [name]}) for name in ("a", "b")]
    ran = learner.run("execute_on_each", specs=specs, call=call("f", {"a": 1})).value
    message = "The arguments fit the first agent's schema, and not the second's. Whether each tool ran:"
    expect_equal(ran, [True, False], message)


@rule("5.4")
@stub_passes
@blame("schemas|validate")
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
@blame("^except")
def test_never_raises(learner, rng):
    """No Exception escapes, wherever it comes from"""
    name = word(rng)
    [outcome] = execute(
        learner, {name: {"returns": 1}}, [call(name)], policy={"raises": ["RuntimeError", "oops"]}
    )
    expect_its_error(outcome, "The result when the policy raises")
    tools = {name: {"returns_set": True}, "bad_schema": {"returns": 1}}
    calls = [
        call(name),
        call("bad_schema", {"a": 1}),
        call(name, "[" * 1500),
        call(name, f'{{"a": {"9" * 5000}}}'),
    ]
    for outcome in execute(learner, tools, calls, {"bad_schema": {"type": "thing"}}):
        decoded(outcome["content"], "The result")


@rule("5.4")
@blame("^except")
def test_tool_raises(learner, rng):
    """A tool that raises is an error that holds the exception's message"""
    for kind, message, outcome in raising_tools(learner, rng):
        subject = f"The result for a tool that raises {kind} (does dispatch catch it first?)"
        expect_its_error(outcome, subject, message)


@rule("5.4")
@blame("^except")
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
        expect_its_error(silent, "The result for an exception whose message is empty")
    for line in lines:
        expect_its_error(long, "The result for an exception with six lines of message", naming=line)
    expect_its_error(quoting, "The result for an exception with quotes in its message")


@rule("5.1")
@blame(r"run_tool|dispatch")
def test_tool_runs_once(learner, rng):
    """A tool that fails is not run again"""
    for kind, _, outcome in raising_tools(learner, rng):
        expect_equal(
            len(outcome["tool"]),
            1,
            f"A tool that raised {kind} may have acted already, so neither execute_call nor dispatch may "
            "run it again. Times it ran:",
        )


@rule("5.1")
@stub_passes
@blame(r"^except( BaseException.*)?:", "^except")
def test_interrupt_in_a_tool(learner):
    """Ctrl-C during a tool still stops the program"""
    tools = {"slow": {"raises": ["KeyboardInterrupt", "Ctrl-C"]}}
    seen = learner.try_to("execute", specs=[], tools=tools, calls=[call("slow")], policy=ALLOW)
    passed = seen.raised and seen.raised.type == "KeyboardInterrupt"
    with blame("schemas", rule="5.3"):
        message = "This tool is not in agent.schemas, so any object fits. It must run."
        expect(passed or seen.of("tool"), message, "the tool runs", seen.raised or seen.value)
    message = "Ctrl-C must stop the program. Catch Exception, and not BaseException or everything."
    expect(passed, message, "KeyboardInterrupt is raised", seen.raised or seen.value)
