import json
import math

import pytest

from grader.api import expect, expect_equal

rule, stub_passes = pytest.mark.rule, pytest.mark.stub_passes
TOOL_NAMES = ["refund", "lookup_order", "calculator", "track_parcel", "send_email", "list_orders", "convert"]


def made_up_price(rng):
    rate = rng.randrange(50, 400) / 100
    return {"input": rate, "output": rate * 6, "cache_read": rate / 10, "cache_write": rate * 1.25}


def counts(rng):
    """Tokens that are new, read from the cache, written to it, and put out."""
    return [rng.randrange(101, 3000) for _ in range(4)]


def dollars(price, fresh, read, written, output):
    rates = price["input"], price["cache_read"], price["cache_write"], price["output"]
    return sum(count * rate for count, rate in zip((fresh, read, written, output), rates, strict=True)) / 1e6


def openai_usage(fresh, read, written, output):
    prompt = fresh + read + written
    return {
        "prompt_tokens": prompt,
        "completion_tokens": output,
        "total_tokens": prompt + output,
        "prompt_tokens_details": {"cached_tokens": read, "cache_write_tokens": written, "audio_tokens": 0},
        "completion_tokens_details": {"reasoning_tokens": output // 2},
    }


def anthropic_usage(fresh, read, written, output):
    cache = {"cache_read_input_tokens": read, "cache_creation_input_tokens": written}
    return {"input_tokens": fresh, "output_tokens": output, **cache, "service_tier": "standard"}


def expect_costs(learner, prices, cases):
    """Each case is a usage, a model and its cost."""
    values = learner.run("each", function="cost_of", cases=[[*case[:2], prices] for case in cases]).value
    for (usage, model, cost), value in zip(cases, values, strict=True):
        why = (
            f"The usage is {usage}. The model is {model!r}, whose price is {prices.get(model, 'not listed')}."
        )
        if cost is None:
            expect_equal(value, None, f"{why} The cost is unknown.")
        else:
            expect(type(value) in (int, float) and math.isclose(value, cost), why, f"{cost:.10g}", value)


def expect_affordable(learner, cases, expected):
    values = learner.run("each", function="can_afford", cases=cases).value
    for (costs, estimate, budget), value in zip(cases, values, strict=True):
        expect_equal(
            value, expected, f"The costs are {costs}, the estimate {estimate}, and the budget {budget}."
        )


def made_up_tools(rng):
    parameters = {"type": "object", "properties": {"to": {"type": "string"}, "amount": {"type": "number"}}}
    return [
        {"type": "function", "function": {"name": name, "description": "A tool.", "parameters": parameters}}
        for name in rng.sample(TOOL_NAMES, len(TOOL_NAMES))
    ]


def growing_requests(rng):
    """The requests of a conversation of three questions, each with a new status and the tools shuffled."""
    messages, tools, requests = (
        [{"role": "system", "content": "You work on the desk."}],
        made_up_tools(rng),
        [],
    )

    def request():
        status = f"It is 09:{len(requests):02}, and ${rng.randrange(100, 999) / 100} is left."
        requests.append(
            {"messages": list(messages), "tools": rng.sample(tools, len(tools)), "status": status}
        )

    for number in range(3):
        messages.append({"role": "user", "content": f"Where is order {rng.randrange(1000, 9999)}?"})
        request()
        for batch in range(2):
            ids = [f"call_{number}{batch}{n}" for n in range(2)]
            function = {"name": "lookup_order", "arguments": "{}"}
            calls = [{"id": each, "type": "function", "function": function} for each in ids]
            messages.append({"role": "assistant", "content": None, "tool_calls": calls, "reasoning": "Look."})
            messages += [
                {"role": "tool", "tool_call_id": each, "content": f"{rng.random()} " * 40} for each in ids
            ]
            request()
        messages.append({"role": "assistant", "content": "It has shipped."})
    return requests


def without_status(messages, status):
    """The messages, with the status and the white space around it taken out."""
    kept = []
    for message in messages:
        expect(isinstance(message, dict), "Each message must be a dict.", "a dict", message)
        if status in (content := str(message.get("content"))):
            message = {**message, "content": content.replace(status, "")}
            if not message["content"].strip() and message.get("role") in ("user", "system"):
                continue
        kept.append(trimmed(message))
    return kept


def trimmed(message):
    content = message.get("content")
    return {**message, "content": content.strip()} if isinstance(content, str) else message


def by_name(tools):
    return sorted(tools, key=lambda tool: json.dumps(tool, sort_keys=True, default=repr))


@rule("31.1")
def test_no_cache(learner, rng):
    """Input and output are paid for at their own prices, for a million tokens"""
    price, (fresh, _, _, output) = made_up_price(rng), counts(rng)
    chat = {"prompt_tokens": fresh, "completion_tokens": output}
    messages = {"input_tokens": fresh, "output_tokens": output}
    usages = [
        chat,
        {**chat, "prompt_tokens_details": None},
        {**chat, "prompt_tokens_details": {"cached_tokens": None, "cache_write_tokens": None}},
        messages,
        {**messages, "cache_read_input_tokens": None, "cache_creation_input_tokens": None},
    ]
    prices = {"large": made_up_price(rng), "small": price}
    expect_costs(learner, prices, [(usage, "small", dollars(price, fresh, 0, 0, output)) for usage in usages])


@rule("31.1")
@pytest.mark.parametrize("usage", [openai_usage, anthropic_usage], ids=["openai", "anthropic"])
def test_cache(learner, rng, usage):
    """Tokens that were read from the cache, or written to it, are paid for once"""
    price, (fresh, read, written, output) = made_up_price(rng), counts(rng)
    kinds = [(fresh, read, 0, output), (fresh, 0, written, output), (fresh, read, written, output)]
    expect_costs(
        learner, {"small": price}, [(usage(*each), "small", dollars(price, *each)) for each in kinds]
    )


@rule("31.1")
def test_no_price_for_the_cache(learner, rng):
    """A missing price of the cache is the price of input"""
    price, tokens = made_up_price(rng), counts(rng)
    prices, cases = {}, []
    for kind in ("cache_read", "cache_write"):
        prices[f"no {kind}"] = {name: rate for name, rate in price.items() if name != kind}
        cases.append((openai_usage(*tokens), f"no {kind}", dollars({**price, kind: price["input"]}, *tokens)))
    expect_costs(learner, prices, cases)


@rule("31.2")
@stub_passes
def test_unknown(learner, rng):
    """With no price or no counts, the cost is unknown, and not zero"""
    usage = openai_usage(*counts(rng))
    cases = [(usage, model, None) for model in ("other", "small-pro", "sma")]
    partial = [{"total_tokens": 90}, {"prompt_tokens": 90}, {"completion_tokens": 9}, {"input_tokens": 90}]
    partial += [{**usage, key: None} for key in ("prompt_tokens", "completion_tokens")]
    partial += [{"input_tokens": None, "output_tokens": 9}]
    cases += [(each, "small", None) for each in (None, {}, *partial)]
    expect_costs(learner, {"small": made_up_price(rng)}, cases)


@rule("31.2")
def test_zero_is_known(learner, rng):
    """A count of 0 and a price of 0 are known"""
    price, (fresh, read, _, output) = made_up_price(rng), counts(rng)
    prices = {"small": price, "local": {"input": 0, "output": 0}, "free cache": {**price, "cache_read": 0}}
    cases = [
        (openai_usage(fresh, 0, 0, 0), "small", dollars(price, fresh, 0, 0, 0)),
        (openai_usage(0, 0, 0, 0), "small", 0),
        (anthropic_usage(0, read, 0, output), "small", dollars(price, 0, read, 0, output)),
        (openai_usage(fresh, read, 0, output), "local", 0),
        (openai_usage(fresh, read, 0, output), "free cache", dollars(price, fresh, 0, 0, output)),
    ]
    expect_costs(learner, prices, cases)


@rule("31.3")
@stub_passes
def test_within_the_budget(learner, rng):
    """A request that fits is sent, and so is any request when there is no budget"""
    a, b, c = (rng.randrange(1, 64) / 64 for _ in range(3))
    cases = [
        [[], a, 2],
        [[a, b], c, a + b + c],
        [[0, 0.0], 0, 0],
        [[a, b], 99, None],
        [[a, None], None, None],
    ]
    expect_affordable(learner, cases, True)


@rule("31.3")
def test_over_the_budget(learner, rng):
    """A request that could pass the budget is not sent"""
    a, b, c = (rng.randrange(1, 64) / 64 for _ in range(3))
    cases = [[[a, b], c, a + b + c - 1 / 1024], [[], a, a / 2], [[a, a, a], 0, 2 * a], [[], a, 0]]
    expect_affordable(learner, cases, False)


@rule("31.3")
def test_unknown_cost_with_a_budget(learner, rng):
    """With a budget, an unknown cost stops the run"""
    a = rng.randrange(1, 64) / 64
    expect_affordable(
        learner, [[[None, a], a, 100], [[a, None], a, 100], [[a], None, 100], [[], None, 100]], False
    )


@rule("31.4")
@stub_passes
def test_everything_is_sent(learner, rng):
    """Every message and tool is sent, and the status once"""
    requests = growing_requests(rng)
    requests[-1]["tools"] = requests[-1]["tools"][:3]
    requests[-2]["tools"] = []
    for request, built in zip(requests, learner.run("build", requests=requests).value, strict=True):
        status, why = request["status"], f"The conversation has {len(request['messages'])} messages."
        sent = without_status(built["messages"], status)
        expect_equal(
            json.dumps(built["messages"], default=repr).count(status), 1, f"{why} Count the status in it."
        )
        expect_equal(
            sent, [*map(trimmed, request["messages"])], f"{why} This is what is sent, but for the status."
        )
        expect_equal(by_name(built["tools"]), by_name(request["tools"]), "These are the tools, in any order.")


@rule("31.4")
@stub_passes
def test_no_status(learner, rng):
    """With no status, the messages are sent as they are"""
    requests = [{**request, "status": ""} for request in growing_requests(rng)[:2]]
    for request, built in zip(requests, learner.run("build", requests=requests).value, strict=True):
        expect_equal(built["messages"], request["messages"], 'The status is "".')


@rule("31.5")
def test_order_of_tools(learner, rng):
    """The same tools are always sent in the same order"""
    requests = growing_requests(rng)[:5]
    for restart, why in ((False, "later request"), (True, "request of a new process")):
        first, *later = learner.run("build", requests=requests, restart=restart).value
        for built in later:
            expect_equal(built["tools"], first["tools"], f"A {why} got the same tools in another order.")


@rule("31.5")
def test_status_comes_last(learner, rng):
    """The conversation is the same as last time up to its end, and the status follows"""
    requests = growing_requests(rng)
    for request, built in zip(requests, learner.run("build", requests=requests).value, strict=True):
        *earlier, last = request["messages"]
        why = "Whatever stands before the conversation's end must not change from one request to the next."
        expect_equal(built["messages"][: len(earlier)], earlier, why)
        rest = "".join(str(message.get("content")) for message in built["messages"][len(earlier) :])
        expect(rest.startswith(last["content"]), why, "the last message's text, and then the status", rest)


@rule("31.6")
@stub_passes
def test_arguments_stay(learner, rng):
    """The saved conversation and the list of tools are not changed"""
    requests = growing_requests(rng)[:3]
    for request, built in zip(requests, learner.run("build", requests=requests).value, strict=True):
        expect_equal(built["given"], request, "This is what build_request's arguments hold after the call.")
