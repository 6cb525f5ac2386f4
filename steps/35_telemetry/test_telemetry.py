import json

import pytest

from grader.api import expect, expect_equal

rule, stub_passes = pytest.mark.rule, pytest.mark.stub_passes
USAGE = [f"gen_ai.usage.{name}" for name in ("input_tokens", "output_tokens", "cache_read.input_tokens")]
ARGUMENTS, RESULT = "gen_ai.tool.call.arguments", "gen_ai.tool.call.result"


def agent(rng, **script):
    name = f"desk-{rng.randrange(10**6)}"
    node = {"method": "agent", "arguments": [name], "returns": "Done.", **script}
    return {**node, "span": f"invoke_agent {name}"}


def chat(rng, text="Hello.", usage=None, **script):
    model = f"model-{rng.randrange(10**6)}"
    reply = {"model": f"{model}-0131", "choices": [{"message": {"content": text}}], "usage": usage}
    node = {"method": "chat", "arguments": [f"cloud-{rng.randrange(99)}", model], "returns": reply, **script}
    return {**node, "span": f"chat {model}"}


def tool(rng, arguments="{}", **script):
    call = {
        "id": f"call_{rng.randrange(10**6)}",
        "name": f"tool_{rng.randrange(10**6)}",
        "arguments": arguments,
    }
    node = {"method": "tool", "arguments": [call], "returns": '"ok"', **script}
    return {**node, "span": f"execute_tool {call['name']}"}


def play(learner, *nodes, **settings):
    return learner.run("play", nodes=list(nodes), **settings).value


def span_of(seen, node):
    names = [span["name"] for span in seen["spans"]]
    why = f"`{node['method']}` was called once with {node['arguments']}."
    expect(names.count(node["span"]) == 1, why, f"one span named {node['span']!r}", names)
    return seen["spans"][names.index(node["span"])]


def attributes(span, names):
    return {name: span["attributes"][name] for name in names if name in span["attributes"]}


def expect_error_type(span, error_type, why):
    found = {"is ERROR": span["status"] == "ERROR", "error.type": span["attributes"].get("error.type")}
    expect_equal(found, {"is ERROR": error_type is not None, "error.type": error_type}, why)


def expect_parents(seen, pairs):
    for node, parent in pairs:
        why = f"This is the parent of the span {node['span']!r}."
        expect_equal(span_of(seen, node)["parent"], parent and parent["span"], why)


@rule("35.1")
def test_names(learner, rng):
    """Each method makes one span, with the conventions' name, kind and attributes"""
    nodes = a, c, t = agent(rng), chat(rng), tool(rng)
    seen = play(learner, *nodes)
    call = t["arguments"][0]
    expected = [
        ("INTERNAL", {"gen_ai.agent.name": a["arguments"][0]}),
        ("CLIENT", {"gen_ai.provider.name": c["arguments"][0], "gen_ai.request.model": c["arguments"][1]}),
        ("INTERNAL", {"gen_ai.tool.name": call["name"], "gen_ai.tool.call.id": call["id"]}),
    ]
    for node, (kind, wanted) in zip(nodes, expected, strict=True):
        span, wanted = span_of(seen, node), {"gen_ai.operation.name": node["span"].split()[0], **wanted}
        expect_equal(span["kind"], kind, f"This is the kind of the span {span['name']!r}.")
        expect_equal(attributes(span, wanted), wanted, f"These are attributes of the span {span['name']!r}.")
    expect_equal(len(seen["spans"]), 3, "Three methods were called. This is the number of spans.")


@rule("35.1")
@stub_passes
def test_work_is_unchanged(learner, rng):
    """The function runs once, and its value or its exception comes out"""
    scripts = {}, {"raises": ["ValueError", "no"]}, {"raises": ["KeyboardInterrupt", ""]}
    nodes = [make(rng, **script) for make in (agent, chat, tool) for script in scripts]
    for node, call in zip(nodes, play(learner, *nodes)["calls"], strict=True):
        expected = {"raised": node["raises"][0]} if "raises" in node else {"returned": node["returns"]}
        found = {key: call[key] for key in ("runs", "raised", "returned") if key in call}
        expect_equal(
            found, {"runs": 1, **expected}, f"This is what `{node['method']}` did with its function."
        )


@rule("35.1")
def test_spans_end(learner, rng):
    """A span ends and has its attributes, however its function ends"""
    scripts = {}, {"raises": ["TimeoutError", "late"]}, {"raises": ["KeyboardInterrupt", ""]}
    needed = {"agent": "gen_ai.agent.name", "chat": "gen_ai.request.model", "tool": "gen_ai.tool.name"}
    nodes = [make(rng, **script) for make in (agent, chat, tool) for script in scripts]
    seen = play(learner, *nodes)
    for node in nodes:
        span, name = span_of(seen, node), needed[node["method"]]
        ending = f"raised {node['raises'][0]}" if "raises" in node else "returned"
        why = f"The function of `{node['method']}` {ending}."
        expect(
            span["ended"], f"{why} A span that never ends is never exported.", "an ended span", "still open"
        )
        expect(name in span["attributes"], why, f"the attribute {name}", span["attributes"])


@rule("35.2")
def test_exceptions(learner, rng):
    """An exception marks its own span, and not the span that dealt with it"""
    names = rng.sample(["ValueError", "TimeoutError", "KeyError"], 3)
    failing = [make(rng, raises=[name, "no"]) for make, name in zip((agent, chat, tool), names, strict=True)]
    fine = chat(rng)
    run = agent(rng, inside=[*failing, fine])
    for record_content in (False, True):
        seen = play(learner, run, record_content=record_content)
        for node, name in zip(failing, names, strict=True):
            expect_error_type(span_of(seen, node), name, f"The function of `{node['method']}` raised {name}.")
        for node in (fine, run):
            expect_error_type(span_of(seen, node), None, f"The function of `{node['method']}` returned.")


@rule("35.2")
def test_error_results(learner, rng):
    """A tool's result is an error only if it is a JSON object with an "error" key"""
    errors = ['{"error": "no such order"}', ' {"executed": false, "error": "denied"}']
    others = [
        '"no error"',
        '["error"]',
        '{"log": {"error": 1}}',
        '{"errors": 0}',
        "error: not JSON",
        "",
        "7",
        "null",
    ]
    nodes = [tool(rng, returns=result) for result in errors + others]
    seen = play(learner, *nodes)
    for node in nodes:
        error_type = "tool_error" if node["returns"] in errors else None
        expect_error_type(span_of(seen, node), error_type, f"The tool's result is {node['returns']!r}.")


@rule("35.3")
def test_tree(learner, rng):
    """Spans nest as the work does, and the next run is a new tree"""
    asked, looked, broken, after, next_run = (
        chat(rng),
        tool(rng),
        tool(rng, raises=["KeyError", "x"]),
        chat(rng),
        agent(rng),
    )
    child = agent(rng, inside=[asked, looked])
    delegated = tool(rng, inside=[child])
    run = agent(rng, inside=[delegated, broken, after])
    seen = play(learner, run, next_run)
    pairs = [(run, None), (delegated, run), (child, delegated), (asked, child), (looked, child)]
    expect_parents(seen, [*pairs, (broken, run), (after, run), (next_run, None)])


@rule("35.3")
def test_current_span(learner, rng):
    """A span is OpenTelemetry's current span while its function runs"""
    nodes = agent(rng), chat(rng), tool(rng)
    for node, call in zip(nodes, play(learner, *nodes)["calls"], strict=True):
        why = (
            f"Another library asked for the current span inside `{node['method']}`, to put its own under it."
        )
        expect_equal(call.get("current"), node["span"], why)


@rule("35.3")
def test_threads(learner, rng):
    """Calls that run in several threads at the same time have the right parents"""
    children = [agent(rng) for _ in range(3)]
    calls = [tool(rng, inside=[child]) for child in children]
    run = agent(rng, beside=calls)
    expect_parents(play(learner, run), [*((call, run) for call in calls), *zip(children, calls, strict=True)])


@rule("35.4")
def test_usage(learner, rng):
    """The counts that the reply has are on the span, and no others"""
    read, output = rng.randrange(1024, 2000), rng.randrange(10, 300)
    total = read + rng.randrange(1, 900)
    plain = {"prompt_tokens": total, "completion_tokens": output, "total_tokens": total + output}
    cases = [
        ({**plain, "prompt_tokens_details": {"cached_tokens": read}}, [total, output, read]),
        ({**plain, "completion_tokens": 0, "prompt_tokens_details": {"cached_tokens": 0}}, [total, 0, 0]),
        (plain, [total, output]),
        ({**plain, "prompt_tokens_details": None}, [total, output]),
        ({**plain, "prompt_tokens_details": {"cached_tokens": None}}, [total, output]),
        ({"prompt_tokens": total}, [total]),
        (None, []),
    ]
    nodes = [chat(rng, usage=usage) for usage, _ in cases] + [chat(rng, returns={"choices": []})]
    seen = play(learner, *nodes)
    for node, (usage, counts) in zip(nodes, [*cases, ("missing", [])], strict=True):
        expected = dict(zip(USAGE, counts, strict=False))
        expect_equal(attributes(span_of(seen, node), USAGE), expected, f"The reply's usage is {usage}.")


@rule("35.5")
@stub_passes
def test_no_content(learner, rng):
    """By default, no span holds any content"""
    secret = f"sk{rng.randrange(10**15, 10**16)}"
    nodes = {
        "a call's arguments": tool(rng, json.dumps({"card": secret})),
        "a tool's result": tool(rng, returns=json.dumps(secret)),
        "a tool's error": tool(rng, returns=json.dumps({"error": secret})),
        "the model's text": chat(rng, secret),
        "an agent's answer": agent(rng, returns=secret),
        **{
            f"an exception in `{make.__name__}`": make(rng, raises=["ValueError", secret])
            for make in (agent, chat, tool)
        },
    }
    for place, node in nodes.items():
        for span in play(learner, node)["spans"]:
            whole = json.loads(span["everything"])
            leaks = {part: value for part, value in whole.items() if secret in json.dumps(value)}
            expect(
                not leaks, f"The secret {secret} was in {place}.", "no part of the span that has it", leaks
            )


@rule("35.6")
def test_content_when_asked(learner, rng):
    """With record_content, a tool's span has its arguments and its result"""
    arguments, result = f'{{"order":  {rng.randrange(9999)}', json.dumps({"note": "café " * 300})
    error = '{"error": "no"}'
    cases = [
        (tool(rng, arguments, returns=result), {ARGUMENTS: arguments, RESULT: result}, "returned"),
        (tool(rng, arguments, returns=error), {ARGUMENTS: arguments, RESULT: error}, "returned an error"),
        (tool(rng, arguments, raises=["ValueError", "no"]), {ARGUMENTS: arguments}, "raised"),
    ]
    seen = play(learner, *(node for node, _, _ in cases), record_content=True)
    for node, expected, why in cases:
        expect_equal(attributes(span_of(seen, node), expected), expected, f"The tool {why}.")
