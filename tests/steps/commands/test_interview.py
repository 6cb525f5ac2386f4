import html
import json
import random
import re
import sys

import pytest

from fake_client import call_turn, text_turn
from steps.commands.interview import asked
from steps.interviews import questions
from tests.helpers import AGENT, KEY, ROOT, STARTER, agentlab, edited, on_import, run, solution, write_files

WAITS_LONGER = edited(KEY, "time.sleep(", "time.sleep(0.25 + ")
REAL_RUN = """
import json, sys, time
sys.path[:0] = [".", sys.argv[1]]
import agent
from fake_client import FakeChatServer
turns, settings = json.loads(sys.argv[2])
server, waits, paid = FakeChatServer(turns), [], []
time.sleep = waits.append
desk = agent.Agent(server.client(), **settings)
desk.registry["refund"] = lambda order_id, amount_usd: paid.append(f"${amount_usd} on {order_id}")
result = desk.run("Go.")
print(json.dumps([len(server.requests), waits, paid, result.stopped_by, len(result.tool_calls)]))
"""


def item_for(runner, source, kind, seed):
    return asked(runner, {AGENT: source}, kind(random.Random(seed)))


def real_run(folder, source, turns, **settings):
    """In a plain Python, with nothing of the grader or the trial."""
    write_files(folder, {"agent.py": source})
    said = run([sys.executable, "-c", REAL_RUN, ROOT / "lab", json.dumps([turns, settings])], folder)
    return json.loads(said.splitlines()[-1])


def settings_in(text):
    return {name: int(value) for name, value in re.findall(r"(\w+)=(\d+)", text)}


def turn_for(fault):
    if fault == "times out":
        return {"failure": "timeout"}
    if "no choices" in fault:
        return {"status": 200, "body": {"choices": []}}
    headers = {"retry-after": "3"} if "retry-after" in fault else {}
    return {"status": int(fault.split()[1]), "headers": headers, "body": {"error": {"message": "No."}}}


@pytest.mark.parametrize(("source", "seed"), [(KEY, 1), (KEY, 2), (WAITS_LONGER, 4)], ids=range(3))
def test_the_answer_about_retries_is_what_a_real_run_does(runner, tmp_path, source, seed):
    item = item_for(runner, source, questions.retries, seed)
    faults = re.search(r"The server (.*), and after that", item.text)[1].split(", then ")
    turns = [*map(turn_for, faults), text_turn("Done.")]
    requests, waits, _, stopped_by, _ = real_run(tmp_path, source, turns, **settings_in(item.text))
    assert item.answer.startswith(f"{requests} request")
    assert list(map(float, re.findall(r"([\d.]+) s\b", item.answer))) == waits
    assert (stopped_by or "an answer") in item.answer


@pytest.mark.parametrize("seed", [1, 2])
def test_the_answer_about_budgets_is_what_a_real_run_does(runner, tmp_path, seed):
    item = item_for(runner, KEY, questions.budgets, seed)
    width, tokens = map(int, re.search(r"has (\d) calls? and costs (\d+)", item.text).groups())
    turns = [call_turn("lookup_order", {"order_id": "NW-1001"}) for _ in range(6)]
    for turn in turns:
        calls = turn["body"]["choices"][0]["message"]["tool_calls"]
        calls += [calls[0] | {"id": f"other_{number}"} for number in range(1, width)]
        turn["body"]["usage"] = {"total_tokens": tokens}
    requests, _, _, stopped_by, calls = real_run(tmp_path, KEY, turns, **settings_in(item.text))
    assert re.fullmatch(rf"{requests} requests?, {calls} tools? run, .*'{stopped_by}'\.", item.answer)


@pytest.mark.parametrize("source", [KEY, edited(KEY, "agent.approved[order_id] =", "_ =")], ids=range(2))
def test_the_answer_about_refunds_is_what_a_real_run_does(runner, tmp_path, source):
    item = item_for(runner, source, questions.policy, 1)
    refunds = re.findall(r"\$(-?\d+) on order (\w)", item.text)
    turns = [call_turn("refund", {"order_id": order, "amount_usd": int(usd)}) for usd, order in refunds]
    paid = real_run(tmp_path, source, [*turns, text_turn("Done.")], **settings_in(item.text))[2]
    assert item.answer.splitlines()[0] == f"Paid: {', '.join(paid)}."
    assert ("$45 on A" in paid) == (source != KEY)


@pytest.mark.parametrize("kind", questions.KINDS)
def test_each_kind_of_question_has_an_answer_and_lines(runner, kind):
    item = item_for(runner, KEY, kind, 0)
    assert item.answer not in item.text and item.lines


@pytest.mark.slow
def test_a_class_gets_its_own_pages_and_a_bad_file_costs_only_its_own(tmp_path):
    secret = write_files(tmp_path, {"secret.txt": "x"}) / "secret.txt"
    files = {
        "ada": edited(KEY, "    def deny(", "    # <script>alert(1)</script>\n    def deny("),
        "bo": solution("beginner")[AGENT],
        "cy": b"def (",
        "di": STARTER,
        "ed": on_import(f"import os; os.remove({str(secret)!r})"),
    }
    write_files(tmp_path, {f"in/{name}/agent.py": source for name, source in files.items()})
    grades, out = tmp_path / "grades", tmp_path / "out"
    agentlab("grade", tmp_path / "in", "--out", grades)
    assert "for 2 of 5 students" in agentlab("interview", grades, "--out", out)
    assert secret.exists() and "cannot be imported" in (out / "index.html").read_text("utf-8")

    asked_of = []
    for name in ("ada", "bo"):
        student, examiner = ((out / name / f"{p}.html").read_text("utf-8") for p in ("student", "examiner"))
        answers = re.findall(r'(?s)<b class="as-typed">(.*?)</b>', examiner)
        assert len(answers) == 4 and not any(answer in student for answer in answers)
        assert "<script>" not in student + examiner and 'class="marked' not in student
        was = html.unescape(re.search(r"(?s)had written:\n(.*?)</p>", examiner)[1]).encode()
        assert files[name].count(was) > (out / name / "agent.py").read_bytes().count(was)
        asked_of.append(re.findall(r'(?s)<p class="as-typed">(.*?)</p>', student))
    assert asked_of[0] != asked_of[1]
    assert "is not empty" in agentlab("interview", grades, "--out", out, status=2)
    assert "has no results.json" in agentlab("interview", tmp_path / "in", "--out", out, status=2)
