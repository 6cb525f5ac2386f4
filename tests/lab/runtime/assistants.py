"""Runs the assistant's command line in this process, on any version of the learner's files."""

import json
import os
import shlex
import sys
from dataclasses import replace
from pathlib import Path
from types import ModuleType

from assistant import NORTHWIND, SIMULATED_MODEL
from fake_client import FakeChatServer, call_turn, text_turn
from runtime.command_line import main
from tests.helpers import COURSE, USERS_OWN

SOLVED = COURSE.solved()


def start_afresh(folder, monkeypatch):
    """An empty working folder, and no endpoint."""
    monkeypatch.chdir(folder)
    for name in [name for name in os.environ if name.startswith(USERS_OWN)]:
        monkeypatch.delenv(name)


def importer(files):
    def import_module(name):
        file = f"lab/{name.replace('.', '/')}.py"
        module = sys.modules[f"learners_{name}"] = ModuleType(f"learners_{name}")  # dataclasses look there
        exec(compile(files[file], file, "exec"), vars(module))
        return module

    return import_module


class Desk:
    """Each command gets fresh modules and a fresh Agent, as a new process would."""

    def __init__(self, files, model=SIMULATED_MODEL, job=NORTHWIND, **server_options):
        self.files, self.job, self.server = files, job, FakeChatServer(model, **server_options)

    def run(self, *argv):
        return main(self.job, importer(self.files), self.server.client(), ["An example?"], list(argv))


def lines_of(file):
    return [json.loads(line) for line in Path(file).read_text().splitlines()] if Path(file).exists() else []


def paid():
    return [receipt["refunded_usd"] for receipt in lines_of("refunds.jsonl")]


def refund(amount, order="NW-1003"):
    return "refund", {"order_id": order, "amount_usd": amount}


def one_batch(*calls):
    """A model that makes these calls in one reply, and then answers with their results."""

    def model(request):
        messages = request["messages"]
        if messages[-1]["role"] == "tool":
            return text_turn("Results: " + " ".join(each["content"] for each in messages[-len(calls) :]))
        turns = [call_turn(*call, call_id=f"call_{number}") for number, call in enumerate(calls)]
        first, *others = (turn["body"]["choices"][0]["message"] for turn in turns)
        first["tool_calls"] += [other["tool_calls"][0] for other in others]
        return turns[0]

    return model


def with_tools(*more):
    """Northwind's job, where these tools are added, or replace those of the same names."""
    tools = {each.name: each for each in [*NORTHWIND.tools, *more]}
    return replace(NORTHWIND, tools=list(tools.values()))


def printed_command(out, label="To approve:"):
    """The arguments of the last command that was printed with this label."""
    line = [line for line in out.splitlines() if line.startswith(label)][-1]
    return shlex.split(line.removeprefix(label))[2:]
