"""Given. `python lab/claude_agent.py`: runs step 10's agent, on Anthropic's API or on a transcript."""

import argparse
import importlib.util
import sys
from types import ModuleType
from typing import Any

import transcripts
from live import key_in, url_in
from printing import say
from support.endings import CUT_OFF
from support.fake_server import FakeServerError
from support.live_http import LiveHttpClient
from support.options import EXIT_STATUS, seconds

ANTHROPIC_URL = "https://api.anthropic.com"
NO_SDK = "Step 10 needs the anthropic package. Install it with `make extra anthropic`, or with pip or uv."
NO_KEY = "Set ANTHROPIC_API_KEY for a live run. To run offline, use --scripted course-price."
ADVICE = {401: "Check ANTHROPIC_API_KEY. ", 404: "The model may be retired. Choose another with --model. "}
STOP_REASONS = {
    "max_tokens": CUT_OFF,
    "model_context_window_exceeded": CUT_OFF,
    "refusal": "The model refused to answer.",
}


def main(agent_module: ModuleType, argv: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description="Run step 10's agent.")
    form = parser.add_mutually_exclusive_group(required=True)
    form.add_argument("question", nargs="?", help="one live run")
    form.add_argument("--scripted", metavar="NAME", help="replay a transcript offline, such as course-price")
    parser.add_argument("--model", help="default: MODEL in your file")
    parser.add_argument("--timeout", type=seconds, default=120, help="seconds for one whole reply")
    arguments = parser.parse_args(argv)
    if arguments.model:
        vars(agent_module)["MODEL"] = arguments.model
    try:
        client, turns, question = _connect(arguments)
    except (ValueError, OSError) as error:
        say(str(error), sys.stderr)
        return EXIT_STATUS["bad input"]
    try:
        trouble = _run(agent_module, client, turns, question)
    except (NotImplementedError, FakeServerError, OSError) as error:
        trouble = str(error)
    if trouble:
        say(trouble, sys.stderr)
    return EXIT_STATUS["failed" if trouble else "answered"]


def _connect(arguments: argparse.Namespace) -> tuple[Any, list[transcripts.Turn], str]:
    """A client, the list that gets its replies, and the question. Raises ValueError."""
    if importlib.util.find_spec("anthropic") is None:
        raise ValueError(NO_SDK)
    import anthropic

    from support.fake_anthropic import FakeMessagesServer

    if name := arguments.scripted:
        transcript = transcripts.load(name)
        if transcript["agent"] != "claude":
            raise ValueError(f"{name} is for the {transcript['agent']} agent. Use: agentlab replay {name}")
        server = FakeMessagesServer(transcript["turns"])
        return server.client(), server.played, transcript["question"]
    if not (key := key_in("ANTHROPIC_API_KEY")):
        raise ValueError(NO_KEY)
    url = url_in("ANTHROPIC_BASE_URL", ANTHROPIC_URL)
    http = LiveHttpClient(url, key, arguments.timeout)
    # This loop has no retries, so the SDK's own stay on.
    client = anthropic.Anthropic(api_key=key, base_url=url, timeout=arguments.timeout, http_client=http)
    return client, http.turns, arguments.question


def _run(agent_module: ModuleType, client: Any, turns: list[transcripts.Turn], question: str) -> str | None:
    """One line on what went wrong, or None."""
    import anthropic

    try:
        answer, log = agent_module.run_agent(client, question)
    except anthropic.APIConnectionError:
        return f"Cannot reach {client.base_url.copy_with(userinfo=b'')}, or it did not reply in time."
    except anthropic.APIStatusError as error:
        advice = ADVICE.get(error.status_code, "")
        return f"The API refused the request. {advice}({' '.join(error.message.split())[:300]})"
    say(f"question  {question}")
    for line in log:
        say(f"log       {line}")
    last = turns[-1].get("body") if turns else None  # run_agent does not say how the last reply ended
    problem = STOP_REASONS.get(str(last.get("stop_reason"))) if isinstance(last, dict) else None
    say(f"partial   {answer}" if problem else f"answer    {answer}")
    return problem
