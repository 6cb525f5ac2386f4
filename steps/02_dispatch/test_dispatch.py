import pytest

import tools
import transcripts
from grader.api import Returned, blame, expect, expect_equal
from steps.harness.assertions import decoded, expect_error
from steps.harness.replies import sentence, spec, word

rule = pytest.mark.rule
NORTHWIND = [declared["function"]["name"] for declared in tools.TOOL_SPECS]


def registry_of(names):
    return {name: f"<the function {name}>" for name in names}


def expect_refused(learner, declared, members, fault, case):
    seen = learner.try_to("build", specs=[spec(name) for name in declared], members=members)
    expect(seen.raised, f"{case}, so build_registry must raise.", "an exception", seen.value)
    expect(seen.raised.ordinary, "Raise an ordinary exception.", "ValueError, for one", seen.raised.type)
    expect(fault in seen.raised.message, f"{case}. The exception must name it.", fault, seen.raised.message)


@rule("2.1")
@pytest.mark.constant_passes
@blame(r"\] = |vars\(|dir\(|__dict__", r"getattr|vars\(|__dict__")
def test_northwind_registry(learner):
    """The registry maps each declared name to its function"""
    got = learner.run("build", specs=tools.TOOL_SPECS).value
    expect_equal(
        got, registry_of(NORTHWIND), "Map each name in the specs, and no other, to the function itself."
    )


@rule("2.1")
@blame(r"\bfor\b")
def test_only_declared(learner, rng):
    """A function that no spec declares stays out"""
    for names in (rng.sample(NORTHWIND, 2), []):
        got = learner.run("build", specs=[spec(name) for name in names]).value
        expect_equal(
            got, registry_of(names), f"The `specs` argument declares {len(names)} tools. Use it alone."
        )


@rule("2.1")
@blame(r"getattr|vars\(|__dict__")
def test_other_module(learner, rng):
    """Functions come from the module that is passed in, under their declared names"""
    members = {word(rng): "function", f"_{word(rng)}": "function", word(rng): "partial", "refund": "function"}
    specs = [spec(name) for name in members]
    seen = learner.try_to("build", specs=specs, members={**members, "other": "function"})
    got = f"{seen.raised.type}: {seen.raised.message}" if seen.raised else seen.value
    message = "Look each name up in the `module` argument, which is not `tools` here. Any callable will do."
    expect_equal(got, registry_of(members), message)


@rule("2.1")
@blame(r"\] = ")
def test_fresh_registry(learner, rng):
    """Each registry starts empty"""
    first, second = rng.sample(NORTHWIND, 2)
    got = learner.run("build_twice", first=[spec(first)], second=[spec(second)]).value
    advice = "Make a new dict inside the function: a global one, or a default argument, is shared."
    expect_equal(got, [second], f"A second registry must not hold the first one's tools. {advice}")


@rule("2.2")
@blame(r"^raise|^continue|getattr")
def test_missing_function(learner, rng):
    """A declared name that is missing raises an exception that names it"""
    present, missing = word(rng), word(rng)
    for name in (missing, "calculator"):
        case = f"{name} is declared, and `module` does not have it"
        expect_refused(learner, [present, name], {present: "function"}, name, case)


@rule("2.2")
@blame(r"callable|hasattr| is None", r"getattr|vars\(|__dict__")
def test_not_callable(learner, rng):
    """A declared name that is not callable raises an exception that names it"""
    name, other = word(rng), word(rng)
    for kind in ("text", "none"):
        case = f"{name} is in the module, and is not callable"
        expect_refused(learner, [name, other], {name: kind, other: "function"}, name, case)


@rule("2.3")
@blame(r"args\b")
def test_keyword_arguments(learner, rng):
    """The tool runs once, with args as keyword arguments"""
    name, other = word(rng), word(rng)
    args = {word(rng): "12", "name": [1, 2], "args": None, "registry": 0}
    seen = learner.run("dispatch", values={other: 1, name: 2}, calls=[(name, args), (name, {}), (name, {})])
    runs = seen.of("tool")
    expect_equal(
        [run["name"] for run in runs], [name] * 3, "Three dispatches must run the named tool three times."
    )
    expect_equal(runs[0]["positional"], [], "Unpack args with **. Arguments passed by position:")
    expect_equal([run["args"] for run in runs], [args, {}, {}], "The tool must get exactly the keys of args.")


@rule("2.3")
@blame(r"args\b", topic="")
def test_json_result(learner):
    """A real tool's value comes back as JSON, with no wrapper"""
    real = transcripts.load("recorded-status")
    got = learner.run("dispatch_first_call", turn=real["turns"][0], question=real["question"]).value
    expect_equal(
        decoded(got, "What dispatch returns"), tools.ORDERS["NW-1007"], "Encode the value itself, once."
    )


@rule("2.3")
@blame(r"args\b|dumps")
def test_every_kind_of_value(learner, rng):
    """Text, numbers, None and empty values are encoded too"""
    values = [
        sentence(rng),
        'a "quoted" é\n',
        '{"a": 1}',
        "",
        rng.random(),
        0,
        False,
        None,
        [],
        {},
        "x" * 4000,
    ]
    by_name = {f"tool_{index}": value for index, value in enumerate(values)}
    seen = learner.run("dispatch", values=by_name, calls=[(name, {}) for name in by_name])
    for nth, (content, value) in enumerate(zip(seen.value, values, strict=True)):
        subject = f"The result for a tool that returns {value!r:.50}"
        with blame(Returned(seen, "dispatch", nth)):
            expect_equal(decoded(content, subject), value, f"{subject} must decode to that same value.")


@rule("2.4")
@blame("not in|error")
def test_unknown_tool(learner, rng):
    """An unknown name returns an error that names it"""
    name = word(rng)
    seen = learner.run("dispatch", values={word(rng): 1}, calls=[(name, {}), ('say "hi" \\', {})])
    with blame(Returned(seen, "dispatch")):
        expect_error(seen.value[0], "The result for an unknown tool", naming=name)
        expect_error(seen.value[1], "The result for an unknown name with quotes in it")


@rule("2.4")
@blame(r"registry\b")
def test_registry_is_the_boundary(learner, rng):
    """Only a name that is in the registry, exactly, is run"""
    name = word(rng)
    calls = [("calculator", {"expression": "1 + 1"}), (name.upper(), {}), (name[:-1], {})]
    got = learner.run("dispatch", values={name: 1}, calls=calls).value
    for content, (unknown, _) in zip(got, calls, strict=True):
        expect_error(content, f"{unknown} is not in this registry. Its result", naming=unknown)
