"""The steps of part three, in the assistant's command line."""

import gzip
import json
import re
import sys
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from assistant import NORTHWIND, SIMULATED_MODEL
from autonomy.billing import read_prices
from autonomy.options import Options, extensions_for
from fake_client import FakeChatServer, call_turn, text_turn
from runtime import BadInput
from runtime.command_line import main
from support.prompt_cache import PromptCache
from tests.helpers import COURSE, ROOT, run
from tests.lab.runtime.assistants import SOLVED, Desk, importer

STUBS = SOLVED | {step.file: COURSE.starter()[step.file] for step in COURSE.steps_of(3)}
STATUS = "What is the status of order NW-1007?"
DELEGATED = "Ask sub-agents about NW-1001 and NW-1002."


@pytest.fixture
def ask(capsys):
    def ask(*argv, files=SOLVED, model=SIMULATED_MODEL):
        """The exit status, all that was printed, and the requests."""
        server, load = FakeChatServer(model), importer(files)

        def job(arguments):
            return replace(NORTHWIND, extensions=extensions_for(arguments, load))

        status = main(job, load, server.client(), argv=list(map(str, argv)), more_options=Options())
        return status, "".join(capsys.readouterr()), server.requests

    return ask


def test_with_the_stubs_the_requests_are_those_of_part_two(ask):
    desk = Desk(STUBS)
    desk.run(STATUS)
    status, said, requests = ask(STATUS, files=STUBS)
    assert (status, requests) == (0, desk.server.requests) and "bill" not in said


def test_the_bill_is_the_price_of_the_usage(ask):
    turn = text_turn("Hello.")
    turn["body"]["usage"] = {"prompt_tokens": 1000, "completion_tokens": 100}
    assert "The bill so far: $0.0028 for 1 request." in ask("Hi.", model=[turn])[1]


@pytest.mark.parametrize(
    ("argv", "files", "status", "words"),
    [
        (["--budget", "0.01"], SOLVED, 1, "stopped at its budget of $0.01"),
        (["--budget", "5", "--model", "other"], SOLVED, 1, "needs the price of 'other'"),
        (["--budget", "5"], STUBS, 2, "Nothing would hold that --budget"),
        (["--prices", "none.json"], SOLVED, 2, "Cannot read the prices in none.json"),
        (["--skills", "none"], SOLVED, 2, "there is no folder none"),
    ],
)
def test_no_request_is_sent_when_an_option_cannot_be_kept(ask, argv, files, status, words):
    found, said, requests = ask(STATUS, *argv, files=files)
    assert (found, requests) == (status, []) and words in said


def test_a_pause_does_not_reset_the_bill(ask):
    ask("Refund $150 on NW-1003.", "--session", "s", "--budget", "5")
    _, said, requests = ask("--session", "s", "--approve", "--budget", "5")
    assert int(re.search(r"for (\d+) requests", said)[1]) > len(requests)


@given(st.recursive(st.none() | st.floats() | st.integers() | st.text(max_size=3), st.lists))
def test_a_price_is_a_number_of_dollars_or_is_refused(tmp_path_factory, value):
    path = tmp_path_factory.mktemp("prices") / "prices.json"
    path.write_text(json.dumps({"m": {"input": value, "output": 1}}), "utf-8-sig")
    if isinstance(value, int | float) and 0 <= value < float("inf"):
        assert read_prices(path) == {"m": {"input": float(value), "output": 1}}
    else:
        with pytest.raises(BadInput, match="m.input"):
            read_prices(path)


def test_the_fake_cache_matches_only_an_exact_start():
    cache, long = PromptCache(), "x" * 8000

    def cached(*texts):
        usage = cache.usage({"messages": [{"role": "user", "content": text} for text in texts]})
        return usage["prompt_tokens_details"]["cached_tokens"]

    assert [cached(long), cached(long, "more"), cached("y" + long), cached("x" * 3000)] == [0, 1920, 0, 0]


def test_only_a_sub_agent_s_answer_comes_back_and_it_spends_the_budget(ask):
    status, said, requests = ask(DELEGATED, "--sub-agents", "--budget", "5")
    assert status == 0 and "Order NW-1001 is delivered. Order NW-1002 is delivered.\n" in said
    assert "green tea" not in json.dumps(requests[-1]) and "for 6 requests" in said
    status, said, requests = ask(DELEGATED, "--sub-agents", "--max-steps", "4")
    assert (status, len(requests)) == (1, 4)


def test_what_a_sub_agent_read_holds_a_refund_in_a_later_process(ask):
    def model(request):
        question, last = request["messages"][1]["content"], request["messages"][-1]
        if last["content"] == "Pay.":
            return call_turn("refund", {"order_id": "NW-1005", "amount_usd": 5}, "call_2")
        if last["role"] == "tool":
            return text_turn("It wants money.")
        if question == "Read it.":
            return call_turn("read_note", {"order_id": "NW-1005"})
        return call_turn("delegate", {"task": "Read it.", "tools": ["read_note"]})

    assert ask("What is in the note?", "--session", "s", "--sub-agents", model=model)[0] == 0
    status, said, _ = ask("Pay.", "--session", "s", model=model)
    assert status == 4 and re.search("outside text from .*read_note", said)


def test_a_skill_is_loaded_on_request(ask):
    _, said, requests = ask("My parcel arrived broken.", "--skills", ROOT / "lab/skills")
    prompts = [request["messages"][0]["content"] for request in requests]
    assert ["Ask for a photo" in each for each in prompts] == [False, True, True] and "form D17" in said
    assert all("gift-wrapping" in each and "Wrapping costs" not in each for each in prompts)


def test_the_tree_of_spans(ask):
    said = ask(DELEGATED, "--sub-agents", "--spans")[1]
    lines = re.findall(r"(?m)^  ( *(?:invoke_agent|execute_tool) \S+)", said)
    child = ["  execute_tool delegate", "    invoke_agent sub-agent", "      execute_tool lookup_order"]
    assert lines == ["invoke_agent assistant", *child, *child]


@pytest.mark.slow
@pytest.mark.parametrize("content", [[], ["--span-content"]])
def test_spans_go_where_the_standard_variables_say(solved_lab, content):
    received = []

    class Collector(BaseHTTPRequestHandler):
        def do_POST(self):
            received.append(
                (self.path, gzip.decompress(self.rfile.read(int(self.headers["content-length"]))))
            )
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Collector) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        variables = {
            "OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "OTEL_EXPORTER_OTLP_COMPRESSION": "gzip",
            "OTEL_SERVICE_NAME": "made-up-desk",
        }
        run([sys.executable, solved_lab / "lab/assistant.py", STATUS, *content], Path(), env=variables)
        server.shutdown()
    [(path, body)] = received
    [resource] = ExportTraceServiceRequest.FromString(body).resource_spans
    names = ["chat simulated", "execute_tool lookup_order", "chat simulated", "invoke_agent assistant"]
    assert (path, [span.name for span in resource.scope_spans[0].spans]) == ("/v1/traces", names)
    assert b"made-up-desk" in body and (b"NW-1007" in body) == bool(content)
