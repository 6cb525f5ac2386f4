"""Real HTTP on loopback, from the assistant and from agent.py: keys, redirects, time-outs and refusals."""

import json
import socket
import time
from contextlib import ExitStack
from pathlib import Path

import httpx2
import pytest

import claude_command_line
import command_line
from assistant import NORTHWIND
from fake_client import FakeChatServer, call_turn, text_turn
from live import Endpoint
from runtime.command_line import main
from support.fake_server import count_tokens
from tests.lab.runtime.assistants import SOLVED, importer, start_afresh
from tests.loopback import serving

KEY, OWN_KEY = "sk-made-up-for-openai", "made-up-for-this-server"
HELLO = text_turn("Hello.")
RESPONSES = ["--api", "responses"]
PROGRAMS = {
    "agent": lambda *argv: command_line.main(importer(SOLVED)("agent"), None, list(argv)),
    "assistant": lambda *argv: main(NORTHWIND, importer(SOLVED), argv=list(argv)),
    "claude": lambda *argv: claude_command_line.main(importer(SOLVED)("claude_agent"), list(argv)),
}
assistant = PROGRAMS["assistant"]
both_programs = pytest.mark.parametrize("program", ["agent", "assistant"])
every_program = pytest.mark.parametrize("program", PROGRAMS)


class Server(FakeChatServer):
    """`instead` gets each request first, and may give a response in place of the model's."""

    def __init__(self, model, instead):
        super().__init__(model)
        self.instead, self.bodies = instead, []

    def handle(self, request):
        self.bodies.append(json.loads(request.content))
        return self.instead(self.bodies[-1]) or super().handle(request)


@pytest.fixture
def serve(tmp_path, monkeypatch):
    """Starts a server, and makes it the endpoint."""
    start_afresh(tmp_path, monkeypatch)
    monkeypatch.setattr(time, "sleep", lambda seconds: None)
    monkeypatch.setenv("ANTHROPIC_API_KEY", OWN_KEY)
    with ExitStack() as stack:

        def serve(instead=lambda request: None, model=lambda request: HELLO):
            server = Server(model, instead)
            server.url = stack.enter_context(serving(server))
            monkeypatch.setenv("AGENT_BASE_URL", server.url)
            monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
            return server

        yield serve


def refusal(status, message, **fields):
    return httpx2.Response(status, json={"error": {"message": message, **fields}})


@both_programs
def test_each_server_gets_only_its_own_key(serve, monkeypatch, program):
    server = serve()
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    assert PROGRAMS[program]("Hi") == 0
    monkeypatch.setenv("AGENT_API_KEY", OWN_KEY)
    assert PROGRAMS[program]("Hi") == 0
    monkeypatch.delenv("AGENT_BASE_URL")
    monkeypatch.setenv("OPENAI_API_BASE", server.url)
    assert PROGRAMS[program]("Hi") == 0
    assert server.keys == ["Bearer none", f"Bearer {OWN_KEY}", f"Bearer {KEY}"]


@pytest.mark.parametrize(
    ("url", "key"),
    [
        ("", KEY),
        ("https://api.openai.com/v1", KEY),
        ("http://api.openai.com/v1", "none"),
        ("https://api.openai.com.outside.example/v1", "none"),
        ("https://api.openai.com@outside.example/v1", "none"),
    ],
)
def test_only_openais_own_address_counts_as_openai(serve, monkeypatch, url, key):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("AGENT_BASE_URL", url)
    assert Endpoint().client.api_key == key  # no request is made


@every_program
@pytest.mark.parametrize("status", [302, 307])
def test_a_redirect_to_another_server_is_named_and_not_followed(serve, capsys, program, status):
    other = serve()
    serve(lambda request: httpx2.Response(status, headers={"location": f"{other.url}/chat/completions"}))
    assert PROGRAMS[program]("Hi") == 1
    assert other.keys == [] and f"redirects to {other.url}" in capsys.readouterr().err


def test_a_redirect_within_the_server_is_followed(serve):
    redirects = [httpx2.Response(307, headers={"location": "/v2/chat/completions"})]
    server = serve(lambda request: redirects.pop() if redirects else None)
    assert assistant("Hi") == 0 and server.bodies[0] == server.bodies[1]


@every_program
def test_a_key_shows_in_no_error(serve, monkeypatch, capsys, program):
    serve(lambda request: refusal(401, f"{OWN_KEY} is wrong."))
    monkeypatch.setenv("AGENT_API_KEY", OWN_KEY)
    assert PROGRAMS[program]("Hi") == 1
    for variable in ("AGENT_API_KEY", "ANTHROPIC_API_KEY"):
        monkeypatch.setenv(variable, f"{OWN_KEY}\n{OWN_KEY}")
    assert PROGRAMS[program]("Hi") == 2
    said = "".join([*capsys.readouterr(), *(path.read_text() for path in Path().rglob("*.json*"))])
    assert "[key] is wrong." in said and OWN_KEY not in said


@pytest.mark.parametrize(
    "argv", [["agent"], ["assistant"], ["assistant", "--stream"], ["claude"]], ids=" ".join
)
def test_keep_alives_do_not_defeat_the_time_out(serve, capsys, argv):
    def endless(request):
        kind = "text/event-stream" if request.get("stream") else "application/json"
        return httpx2.Response(200, headers={"content-type": kind}, content=iter(lambda: b"\n", None))

    serve(endless)
    assert PROGRAMS[argv[0]]("Hi", "--timeout", "0.05", *argv[1:]) == 1
    assert "did not reply in time" in capsys.readouterr().err


@both_programs
def test_a_request_that_is_too_large_for_the_rate_limit_is_sent_once(serve, capsys, program):
    server = serve(lambda request: refusal(429, "Request too large for m: Limit 500, Requested 900."))
    assert PROGRAMS[program]("Hi", "--retries", "3") == 1
    assert len(server.bodies) == 1 and "Request too large" in capsys.readouterr().err


@both_programs
@pytest.mark.parametrize("usage", [{"total_tokens": "12"}, {"total_tokens": [1]}, "12"], ids=str)
def test_an_odd_count_of_tokens_costs_no_answer(serve, program, usage):
    serve(model=lambda request: {**HELLO, "body": {**HELLO["body"], "usage": usage}})
    assert PROGRAMS[program]("Hi") == 0


@pytest.mark.parametrize("api", ["chat", "responses"])
@pytest.mark.parametrize("first", ["{}", '{"choices": []}', "null"])
def test_an_empty_first_event_is_skipped(serve, capsys, api, first):
    def stream(request):
        path = "http://fake.invalid/" + ("responses" if api == "responses" else "chat/completions")
        whole = FakeChatServer([HELLO]).handle(httpx2.Request("POST", path, json=request))
        return httpx2.Response(
            200, headers=whole.headers, content=f"data: {first}\n\n".encode() + whole.read()
        )

    server = serve(stream)
    assert assistant("Hi", "--stream", "--api", api) == 0
    assert capsys.readouterr().out == "Hello.\n" and len(server.bodies) == 1


def test_a_delta_that_is_a_string_is_tried_again(serve):
    events = b'data: {"choices": [{"delta": "text"}]}\n\n'
    odd = [httpx2.Response(200, headers={"content-type": "text/event-stream"}, content=events)]
    serve(lambda request: odd.pop() if odd else None)
    assert assistant("Hi", "--stream") == 0 and not odd


@both_programs
def test_max_tokens_is_renamed_for_a_model_that_asks_for_that(serve, program):
    message = "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
    server = serve(
        lambda request: refusal(400, message, param="max_tokens") if "max_tokens" in request else None
    )
    assert PROGRAMS[program]("Hi", "--max-tokens", "50") == 0
    assert server.bodies[-1]["max_completion_tokens"] == 50


@pytest.mark.parametrize(
    ("field", "options"),
    [
        ("include", [*RESPONSES, "--option", 'include=["reasoning.encrypted_content"]']),
        ("stream_options", ["--stream"]),
    ],
)
def test_a_field_that_only_asks_for_extras_is_left_out_when_it_is_refused(serve, field, options):
    server = serve(lambda request: refusal(400, "Not supported.", param=field) if field in request else None)
    assert assistant("Hi", *options) == 0 and len(server.bodies) == 2


def test_a_refused_option_that_matters_stays_an_error(serve):
    server = serve(lambda request: refusal(400, "Not supported.", param="temperature"))
    assert assistant("Hi", "--temperature", "0") == 1 and len(server.bodies) == 1


def test_a_session_whose_reasoning_has_expired_goes_on(serve):
    def expired(request):
        if any(item.get("encrypted_content") for item in request["input"]):
            return refusal(400, "It could not be verified.", code="invalid_encrypted_content")
        return None

    serve(model=[call_turn("lookup_order", {"order_id": "NW-1003"}), HELLO])
    assert assistant("My name is Noor.", "--session", "s", *RESPONSES) == 0
    server = serve(expired)
    assert assistant("And now?", "--session", "s", *RESPONSES) == 0
    assert len(server.bodies) == 2 and all(word in str(server.bodies[1]) for word in ("Noor", "coffee beans"))


def test_a_server_of_ones_own_is_never_sent_more_than_ollama_reads(serve):
    server = serve(model=lambda request: text_turn("Noted. " * (100 if "tools" in request else 5)))
    for number in range(14):
        assert assistant(f"Note {number}: {'some words ' * 60}", "--session", "s") == 0
    assert 2000 < max(map(count_tokens, server.bodies)) < 3500


@both_programs
def test_a_reply_to_a_part_of_the_conversation_is_no_answer(serve, capsys, program):
    serve(model=lambda request: {**HELLO, "body": {**HELLO["body"], "usage": {"prompt_tokens": 4096}}})
    assert PROGRAMS[program]("word " * 5000) == 1
    assert "read only a part of the conversation" in capsys.readouterr().err


@both_programs
def test_a_proxy_is_not_used_for_this_machine_and_is_named_for_another(serve, monkeypatch, capsys, program):
    server = serve()
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        for name in ("no_proxy", "NO_PROXY", "http_proxy", "all_proxy", "ALL_PROXY"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("HTTP_PROXY", f"http://127.0.0.1:{unheard.getsockname()[1]}")
        monkeypatch.setenv("AGENT_BASE_URL", server.url.replace("127.0.0.1", "localhost"))
        assert PROGRAMS[program]("Hi") == 0
        monkeypatch.setenv("AGENT_BASE_URL", "http://model.invalid/v1")  # only the dead proxy is contacted
        assert PROGRAMS[program]("Hi") == 1
    assert "HTTP_PROXY is set" in capsys.readouterr().err


@both_programs
def test_a_model_that_never_stops_gives_status_1(serve, capsys, program):
    serve(model=lambda request: call_turn("list_orders", {}))
    assert PROGRAMS[program]("Hi", "--max-steps", "2") == 1
    assert "budget of max_steps" in capsys.readouterr().err


@both_programs
@pytest.mark.parametrize("options", [[], ["--trace-content"]])
def test_a_trace_has_the_content_only_when_asked(serve, program, options):
    serve(model=[call_turn("lookup_order", {"order_id": "NW-1003"}), HELLO])
    assert PROGRAMS[program]("Noor asks.", "--trace", "trace.jsonl", *options) == 0
    trace = Path("trace.jsonl").read_text()
    assert [word in trace for word in ("Noor asks.", "NW-1003", "coffee beans")] == [bool(options)] * 3
