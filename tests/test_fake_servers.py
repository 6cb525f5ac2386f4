"""The fakes are the real SDKs, and refuse what real servers refuse."""

import openai
import pytest

from fake_client import FakeChatServer, fake_client
from given import retry_after
from steps.harness.replies import http_error, reply
from support.fake_anthropic import FakeMessagesServer
from support.fake_server import FakeServerError

USER = {"role": "user", "content": "Hello"}
CALL = {"id": "a", "type": "function", "function": {"name": "f", "arguments": "{}"}}
SIGNED = {**CALL, "extra_content": {"signature": "s"}}
ASKS = {"role": "assistant", "content": None, "tool_calls": [SIGNED], "reasoning_content": "Hm."}
RESULT = {"role": "tool", "tool_call_id": "a", "content": "1"}
CHAT_FAULTS = {
    "no tool message answers": [ASKS, USER],
    "no such call": [RESULT],
    "left to answer": [ASKS, RESULT, RESULT],
    "empty tool_calls": [{"role": "assistant", "content": "Hi", "tool_calls": []}],
    "not a string": [{**ASKS, "tool_calls": [{**CALL, "function": {"name": "f", "arguments": {}}}]}, RESULT],
    "content must be text": [ASKS, {**RESULT, "content": {"value": 1}}],
    "must be text": [ASKS, {**RESULT, "content": None}],
    "neither content nor": [{"role": "assistant", "content": None}],
    "lost the reasoning_content": [{**ASKS, "reasoning_content": None}, RESULT],
    "lost the extra_content": [{**ASKS, "tool_calls": [CALL]}, RESULT],
}
THINKS = {"type": "thinking", "thinking": "Hm.", "signature": "s"}
USES = {"type": "tool_use", "id": "a", "name": "f", "input": {}}
ANSWERS = {"type": "tool_result", "tool_use_id": "a", "content": "1"}
TEXT = {"type": "text", "text": "Here."}
MESSAGES_FAULTS = {
    "no tool_result": ([THINKS, USES], [TEXT]),
    "blocks first": ([THINKS, USES], [TEXT, ANSWERS]),
    "no such call": ([THINKS, USES], [ANSWERS, {**ANSWERS, "tool_use_id": "b"}]),
    "is_error and no content": ([THINKS, USES], [{**ANSWERS, "content": "", "is_error": True}]),
    "changed or dropped": ([USES], [ANSWERS]),
    "was changed": ([{**THINKS, "thinking": "Ha."}, USES], [ANSWERS]),
    "empty text": ([THINKS, USES], [ANSWERS, {**TEXT, "text": ""}]),
}


@pytest.mark.parametrize("fault", CHAT_FAULTS)
def test_chat_refuses(fault):
    server = FakeChatServer([reply(None, [SIGNED], reasoning_content="Hm."), reply("Done.")])
    create = server.client().chat.completions.create
    message = create(model="m", messages=[USER]).choices[0].message
    with pytest.raises(FakeServerError, match=fault):
        create(model="m", messages=[USER, *CHAT_FAULTS[fault]])
    assert len(server.complaints) == 1
    assert (
        create(model="m", messages=[USER, message.model_dump(), RESULT]).choices[0].message.content == "Done."
    )


@pytest.mark.parametrize("fault", MESSAGES_FAULTS)
def test_messages_refuses(fault):
    turns = [{"status": 200, "body": {"content": content}} for content in ([THINKS, USES], [TEXT])]
    client = FakeMessagesServer(turns).client()

    def send(*contents):
        later = [{"role": r, "content": c} for r, c in zip(("assistant", "user"), contents, strict=False)]
        return client.messages.create(model="m", max_tokens=9, messages=[USER, *later]).content

    first = send()
    with pytest.raises(FakeServerError, match=fault):
        send(*MESSAGES_FAULTS[fault])
    assert send(first, [ANSWERS])[0].text == "Here."


def test_failures_are_the_sdks_own_and_a_retry_cannot_swallow_a_complaint():
    create = fake_client(
        [http_error(429, {"retry-after": "3"}), {"failure": "timeout"}]
    ).chat.completions.create
    with pytest.raises(openai.RateLimitError) as caught:
        create(model="m", messages=[USER])
    assert retry_after(caught.value) == 3
    with pytest.raises(openai.APITimeoutError):
        create(model="m", messages=[USER])
    with pytest.raises(FakeServerError, match="run out") as caught:
        create(model="m", messages=[USER])
    assert not isinstance(caught.value, Exception)
