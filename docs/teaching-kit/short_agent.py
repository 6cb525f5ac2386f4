"""An agent written the short way, for demonstrations: `python docs/teaching-kit/short_agent.py loop`.

It works on an ordinary transcript. Steps 1, 2 and 3 each remove one of its shortcuts.
"""

import json
import sys
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "lab"))

import tools
import transcripts
from fake_client import fake_client
from given import MODEL, assistant_message
from support.fake_server import FakeServerError


def run(client: Any, question: str) -> Any:
    messages: list[Any] = [{"role": "user", "content": question}]
    while True:
        response = client.chat.completions.create(model=MODEL, messages=messages, tools=tools.TOOL_SPECS)
        choice = response.choices[0]
        if choice.finish_reason == "stop":  # step 3
            return choice.message.content
        call = choice.message.tool_calls[0]  # step 1
        print(f"calls     {call.function.name}({call.function.arguments})")
        value = getattr(tools, call.function.name)(**json.loads(call.function.arguments))  # step 2
        messages.append(assistant_message(choice.message))
        messages.append({"role": "tool", "tool_call_id": call.id, "content": json.dumps(value)})


if __name__ == "__main__":
    try:
        transcript = transcripts.load(sys.argv[1] if len(sys.argv) > 1 else "loop")
        print(f"question  {transcript['question']}")
        print(f"answer    {run(fake_client(transcript['turns']), transcript['question'])}")
    except (Exception, FakeServerError) as error:
        print(f"raised    {type(error).__name__}: {error}")
        sys.exit(1)
