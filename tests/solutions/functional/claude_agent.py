"""Step 10 in another style: recursion, plain dicts, results as lists of blocks, and the SDK imported."""

import anthropic
from jsonschema import Draft202012Validator

MODEL, MAX_STEPS = "any-model", 5
TOOLS = {
    "lookup_price": lambda course: {"django-101": 4999, "sql-basics": 2999}[course],
    "add": lambda a, b: a + b,
}
PARAMETERS = {"lookup_price": {"course": "string"}, "add": {"a": "number", "b": "number"}}


def schema(name):
    properties = {key: {"type": kind} for key, kind in PARAMETERS[name].items()}
    return {
        "type": "object",
        "properties": properties,
        "required": [*properties],
        "additionalProperties": False,
    }


TOOL_DEFINITIONS = [{"name": name, "input_schema": schema(name)} for name in TOOLS]


def answer_to(call):
    try:
        Draft202012Validator(schema(call["name"])).validate(call["input"])
        text, failed = f"It is {TOOLS[call['name']](**call['input'])}.", False
    except Exception as error:
        text, failed = repr(error), True
    content = [{"type": "text", "text": text}]
    return {"type": "tool_result", "tool_use_id": call["id"], "is_error": failed, "content": content}


def run_agent(client: anthropic.Anthropic, question):
    def turn(history, log, step):
        if step > MAX_STEPS:
            return ["Stopped.", log]
        reply = client.messages.create(
            model=MODEL, system="Be brief.", max_tokens=300, messages=history, tools=TOOL_DEFINITIONS
        ).model_dump()
        if reply["stop_reason"] != "tool_use":
            return ["\n".join(block["text"] for block in reply["content"] if "text" in block), log]
        calls = [block for block in reply["content"] if block["type"] == "tool_use"]
        results = list(map(answer_to, calls))
        lines = [
            f"[{step}] {c['name']} {c['input']} {r['content']}" for c, r in zip(calls, results, strict=True)
        ]
        later = [{"role": "assistant", "content": reply["content"]}, {"role": "user", "content": results}]
        return turn(history + later, log + lines, step + 1)

    return turn([{"role": "user", "content": [{"type": "text", "text": question}]}], [], 1)
