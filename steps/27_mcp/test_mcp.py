import base64

import pytest

from grader.api import expect, expect_equal
from steps.harness.assertions import decoded
from steps.harness.replies import word
from support.toolbox import VALID_NAME

rule = pytest.mark.rule


def listed(rng, name=None, **fields):
    """A tool as a server lists it. Its description is how a check finds the learner's Tool for it."""
    argument = word(rng)
    schema = {"type": "object", "properties": {argument: {"type": "string"}}, "required": [argument]}
    description = f"Tool {rng.randrange(10**9)}: {word(rng)}."
    return {"name": name or f"get_{word(rng)}", "description": description, "inputSchema": schema, **fields}


def text(content):
    return {"type": "text", "text": content}


def use(learner, pages, taken=(), read_only=(), calls=()):
    return learner.run("use_server", pages=pages, taken=taken, read_only=read_only, calls=calls)


def load(learner, pages, **names):
    """The learner's Tools, in the order of the server's list."""
    tools, wanted = use(learner, pages, **names).value["tools"], [tool for page in pages for tool in page]
    message = (
        f"The server lists {len(wanted)} tools, on {len(pages)} page(s). The descriptions of your Tools:"
    )
    descriptions = [tool.get("description", "") for tool in wanted]
    expect_equal(sorted((tool["description"] for tool in tools), key=str), sorted(descriptions), message)
    return sorted(tools, key=lambda tool: descriptions.index(tool["description"]))


def call_each(learner, tools, calls, **names):
    """Each of `calls` is a listed tool, arguments and a reply. Gives the outcomes, and what arrived."""
    load(learner, [tools], **names)
    calls = [{"description": tool["description"], "arguments": a, "reply": r} for tool, a, r in calls]
    seen = use(learner, [tools], calls=calls, **names)
    return seen.value["outcomes"], [[event["name"], event["arguments"]] for event in seen.of("call")]


def outcome_of(learner, rng, reply):
    tool = listed(rng)
    return call_each(learner, [tool], [(tool, {}, reply)])[0][0]


def content_of(learner, rng, *blocks, **fields):
    outcome = outcome_of(learner, rng, {"content": blocks, **fields})
    if fault := outcome.get("raised"):
        place = " ({}:{})".format(*fault["where"]) if fault["where"] else ""
        message = (
            f"The server sent blocks of type {[block['type'] for block in blocks]}, and no error.{place}"
        )
        expect(False, message, "a string", f"{fault['type']}: {fault['message']}")
    returned = outcome["returned"]
    expect(isinstance(returned, str), "The Tool's function must return a string.", "a string", returned)
    return returned


def expect_in_order(content, parts, message):
    places = [content.find(part) for part in parts]
    expect(-1 not in places and places == sorted(places), message, f"a string with {parts}", content)


def expect_usable_names(tools, taken=()):
    names = [tool["name"] for tool in tools]
    for name in names:
        valid = isinstance(name, str) and VALID_NAME.fullmatch(name)
        expect(valid, "A provider would refuse this name.", f"all of it matches {VALID_NAME.pattern}", name)
        expect(name not in taken, "The agent already has a tool with this name.", f"none of {taken}", name)
    expect(len(set(names)) == len(names), "Two Tools have the same name.", "different names", names)


def awkward_names(rng):
    stem, long = word(rng), word(rng).ljust(70, "x")
    return [
        f"{stem}.read",
        f"{stem}/read",
        f"{stem} read",
        "3d_view",
        "größe",
        "天气",
        "时间",
        long,
        f"{long}2",
    ]


@rule("27.1")
def test_specs(learner, rng):
    """Each tool keeps its description and its schema"""
    tools = [listed(rng) for _ in range(3)]
    tools[0]["inputSchema"] |= {"$defs": {"Unit": {"enum": [word(rng)]}}, "additionalProperties": False}
    for tool, wanted in zip(load(learner, [tools]), tools, strict=True):
        expect_equal(tool["parameters"], wanted["inputSchema"], f"The parameters of {wanted['name']}:")


@rule("27.1")
def test_pages(learner, rng):
    """Every page is read, even after an empty one"""
    sizes = [2, *(rng.randint(1, 3) for _ in range(rng.randint(1, 3))), 0, 1]
    load(learner, [[listed(rng) for _ in range(size)] for size in sizes])


@rule("27.1")
def test_little_to_list(learner, rng):
    """A tool may have no description, and a server may have no tools"""
    load(learner, [[{"name": word(rng), "inputSchema": {"type": "object"}}]])
    load(learner, [[]])


@rule("27.2")
def test_invalid_names(learner, rng):
    """Names that a provider refuses are replaced, each by a different one"""
    expect_usable_names(load(learner, [[listed(rng, name) for name in awkward_names(rng)]]))


@rule("27.2")
def test_taken_names(learner, rng):
    """A name that is taken is replaced, even if the replacement is taken too"""
    stem = word(rng)
    names = ["refund", stem.ljust(64, "x"), f"{stem}.read"]
    tools, taken = [listed(rng, name) for name in names], names[:2]
    for _ in range(3):  # as when the same server is started several times
        loaded = load(learner, [tools], taken=taken)
        expect_usable_names(loaded, taken)
        taken = taken + [tool["name"] for tool in loaded]


@rule("27.2")
def test_good_names_stay(learner, rng):
    """A valid name is kept, even if it is what you would call an earlier tool"""
    first, good = listed(rng, f"{word(rng)}.read"), [listed(rng, n) for n in ("Get-Time_2", "_" + "x" * 63)]
    good.append(listed(rng, load(learner, [[first]])[0]["name"]))
    tools = load(learner, [[first], good], taken=["refund"])
    expect_usable_names(tools)
    wanted = [tool["name"] for tool in good]
    expect_equal(
        [tool["name"] for tool in tools[1:]], wanted, "These names are valid and free, so they stay."
    )


@rule("27.2")
def test_same_names_again(learner, rng):
    """A saved conversation finds the same names when the server starts again"""
    tools = [listed(rng, name) for name in awkward_names(rng)]
    first, again, elsewhere = learner.run("load_again", pages=[tools]).value
    expect(first, "The server lists tools.", "a Tool for each", first)
    expect_equal(again, first, "load_tools ran twice on the same list, and the names changed.")
    expect_equal(elsewhere, first, "The names changed in a new process. Python's hash() differs in each one.")


@rule("27.3")
def test_right_tool(learner, rng):
    """Each function calls its own tool, by the server's name for it"""
    tools = [listed(rng, name) for name in (f"{word(rng)}.read", "refund", None, None)]
    calls = [(tool, {word(rng): word(rng)}, {"content": [text("ok")]}) for tool in rng.sample(tools, 4)]
    _, received = call_each(learner, tools, calls, taken=["refund"])
    expect_equal(received, [[tool["name"], arguments] for tool, arguments, _ in calls], "The server got:")


@rule("27.3")
def test_arguments(learner, rng):
    """Arguments arrive unchanged, whatever they are called"""
    tool = listed(rng)
    usual = ("name", "tool", "client", "arguments", "tool_name", "server_name", "dry-run")
    cases = [{}, {key: word(rng) for key in usual}, {"a": [1, {"b": None}], "c": False, "d": None, "e": ""}]
    _, received = call_each(learner, [tool], [(tool, case, {"content": [text("ok")]}) for case in cases])
    expect_equal(received, [[tool["name"], case] for case in cases], "The server got:")


@rule("27.3")
def test_no_second_try(learner, rng):
    """A call that fails is not sent again, since it may have had its effect"""
    tool = listed(rng)
    for reply in ({"content": [text("Please try again.")], "isError": True}, "refuse"):
        _, received = call_each(learner, [tool], [(tool, {}, reply)])
        expect_equal(len(received), 1, "The call failed. The number of times that the server got it:")


@rule("27.3")
def test_cancelled(learner, rng):
    """When the function is cancelled, the server is told"""
    outcome = outcome_of(learner, rng, "hang")
    why = "The tool hung, and the assistant cancelled your function."
    expect(outcome.get("cancelled"), f"{why} Do not catch or shield that.", "the call is cancelled", outcome)


@rule("27.4")
def test_text(learner, rng):
    """Every block of text is returned, in order"""
    parts = [f'{word(rng)} {number}: "größe"' for number in (3, 1, 2)]
    expect_in_order(
        content_of(learner, rng, *map(text, parts)), parts, "The result has three blocks of text."
    )
    long = "\n".join(f"  line {number}: {word(rng)}" for number in range(500))
    content = content_of(learner, rng, text(long))
    expect(long in content, "Return a long text whole. Step 7 limits its length.", "all 500 lines", content)


@rule("27.4")
def test_resources(learner, rng):
    """An embedded resource gives its text, and a link gives its URI"""
    inside, uri, last = f"{word(rng)} inside", f"file:///{word(rng)}.txt", f"{word(rng)} at the end"
    embedded = {
        "type": "resource",
        "resource": {"uri": "file:///a", "mimeType": "text/plain", "text": inside},
    }
    link = {"type": "resource_link", "uri": uri, "name": "report"}
    content = content_of(learner, rng, embedded, link, text(last))
    expect_in_order(content, [inside, uri, last], "The result has a resource, a link and some text.")


@rule("27.4")
def test_binary(learner, rng):
    """Binary data is named by its MIME type, and left out"""
    data, caption = base64.b64encode(rng.randbytes(90)).decode(), word(rng)
    blob = {"uri": "file:///a", "blob": data}
    for mime_type, block in (
        ("image/png", {"type": "image", "data": data, "mimeType": "image/png"}),
        ("audio/wav", {"type": "audio", "data": data, "mimeType": "audio/wav"}),
        ("application/pdf", {"type": "resource", "resource": {**blob, "mimeType": "application/pdf"}}),
        ("", {"type": "resource", "resource": blob}),
    ):
        content = content_of(learner, rng, block, text(caption))
        expect_in_order(content, [mime_type, caption], f"The result has a binary {block['type']}, then text.")
        expect(data[:16] not in content, "The model cannot read base64.", "no binary data", content)


@rule("27.4")
def test_structured(learner, rng):
    """Structured content is used when there are no blocks"""
    value, summary = {word(rng): [rng.randrange(100), True, None]}, f"{word(rng)} in words"
    content = content_of(learner, rng, structuredContent=value)
    expect_equal(decoded(content, "With no blocks, the string"), value, "The structured content:")
    content = content_of(learner, rng, text(summary), structuredContent=value)
    expect_in_order(content, [summary], "The result has both text and structured content.")
    content_of(learner, rng)


@rule("27.5")
def test_is_error(learner, rng):
    """A result with is_error raises a ToolError that holds its text"""
    parts = [f"no such {word(rng)}", f"try {word(rng)}"]
    image = {"type": "image", "data": "AAAA", "mimeType": "image/png"}
    outcome = outcome_of(learner, rng, {"content": [*map(text, parts), image], "isError": True})
    expect("raised" in outcome, "The result has is_error, and would pass for a success.", "raised", outcome)
    expect_in_order(
        outcome["raised"]["message"],
        parts,
        "The error has two texts and an image. The model needs the texts.",
    )
    silent = outcome_of(learner, rng, {"content": [], "isError": True})
    expect("raised" in silent, "The result has is_error, and no text.", "raised", silent)
    for each in (outcome, silent):
        why = "The tool says that it failed. After another exception, a person is asked what happened."
        expect(each["is_tool_error"], why, "a ToolError", each["raised"]["type"])


@rule("27.5")
def test_server_fails(learner, rng):
    """A server that refuses a request, or dies, raises an exception"""
    tool = listed(rng)
    replies = {"refuses the request": "refuse", "dies during the call": "die", "is already dead": "die"}
    outcomes, _ = call_each(learner, [tool], [(tool, {}, reply) for reply in replies.values()])
    for what, outcome in zip(replies, outcomes, strict=True):
        expect(
            "raised" in outcome, f"The server {what}. That must not pass for a success.", "raised", outcome
        )


@rule("27.5")
def test_unknown_outcome(learner, rng):
    """A call whose end was not seen does not raise a ToolError"""
    for what, reply in (("refuses the request", "refuse"), ("dies during the call", "die")):
        outcome = outcome_of(learner, rng, reply)
        why = f"The server {what}, so the tool may have done its work. A ToolError says that it failed."
        expect(not outcome.get("is_tool_error"), why, "another exception", "a ToolError")


@rule("27.6")
def test_claims(learner, rng):
    """A server's claim that a tool is harmless is not believed"""
    claims = {"readOnlyHint": True, "destructiveHint": False, "idempotentHint": True, "openWorldHint": False}
    for tool in load(learner, [[listed(rng, annotations=claims), listed(rng, f"read_{word(rng)}")]]):
        declared = {field: tool[field] for field in ("read_only", "trusted", "private", "outbound")}
        wanted = {"read_only": False, "trusted": False, "private": True, "outbound": True}
        expect_equal(declared, wanted, f"The user has declared nothing about {tool['name']}.")


@rule("27.6")
def test_users_choice(learner, rng):
    """The user declares a tool read-only by the name that you gave it"""
    tools = [
        listed(rng, annotations={"readOnlyHint": False}),
        listed(rng, "files.read"),
        listed(rng, "search"),
    ]
    names = [tool["name"] for tool in load(learner, [tools], taken=["search"])]
    chosen = [*names[:2], "search"]
    loaded = load(learner, [tools], taken=["search"], read_only=chosen)
    fields = ["read_only", "trusted", "private", "outbound"]
    message = f"read_only is {chosen}, where 'search' is another server's tool. {fields}:"
    actual = {tool["name"]: [tool[field] for field in fields] for tool in loaded}
    expect_equal(actual, {name: [name in chosen, False, True, True] for name in names}, message)
