"""Given. `python lab/claude_agent.py`: runs step 10's agent, on Anthropic's API or on a transcript."""

import argparse
import importlib.util
import os
import sys
from types import ModuleType
from typing import Any

import transcripts
from printing import say
from support.endings import CUT_OFF
from support.fake_server import FakeServerError

NO_SDK = (
    "Step 10 needs the anthropic package. Install it: `make extra anthropic`, or `pip install anthropic`."
)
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
    arguments = parser.parse_args(argv)
    if arguments.model:
        vars(agent_module)["MODEL"] = arguments.model
    try:
        trouble = _run(agent_module, arguments.question, arguments.scripted)
    except (NotImplementedError, FakeServerError, OSError) as error:
        trouble = str(error)
    if trouble:
        say(trouble, sys.stderr)
    return 1 if trouble else 0


def _run(agent_module: ModuleType, question: str, scripted: str | None) -> str | None:
    """One line on what went wrong, or None."""
    if importlib.util.find_spec("anthropic") is None:
        return NO_SDK
    if not scripted and not os.environ.get("ANTHROPIC_API_KEY"):
        return NO_KEY
    import anthropic

    from support.fake_anthropic import FakeMessagesServer

    if scripted:
        transcript = transcripts.load(scripted)
        if transcript["agent"] != "claude":
            return f"{scripted} is for the {transcript['agent']} agent. Use: agentlab replay {scripted}"
        client, question = FakeMessagesServer(transcript["turns"]).client(), transcript["question"]
    else:
        client = anthropic.Anthropic(timeout=120)  # this loop has no retries, so the SDK's own stay on
    replies = _keep_replies(client)
    try:
        answer, log = agent_module.run_agent(client, question)
    except anthropic.APIConnectionError:
        return f"Cannot reach {client.base_url}."
    except anthropic.APIStatusError as error:
        advice = ADVICE.get(error.status_code, "")
        return f"The API refused the request. {advice}({' '.join(error.message.split())[:300]})"
    say(f"question  {question}")
    for line in log:
        say(f"log       {line}")
    problem = STOP_REASONS.get(replies[-1].stop_reason) if replies else None
    say(f"partial   {answer}" if problem else f"answer    {answer}")
    return problem


def _keep_replies(client: Any) -> list[Any]:
    """A list that gets each reply, since `run_agent` does not say how the last one ended."""
    replies: list[Any] = []
    create = client.messages.create

    def create_and_keep(**request: Any) -> Any:
        replies.append(create(**request))
        return replies[-1]

    client.messages.create = create_and_keep
    return replies
