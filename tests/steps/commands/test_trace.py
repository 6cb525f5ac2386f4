"""The assistant's trace, and how `agentlab trace` draws it beside step 7's records."""

import json
import re
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fake_client import call_turn, text_turn
from grader.errors import InputError
from steps.commands.trace import draw, read_spans, runs_in
from tests.helpers import COURSE
from tests.lab.runtime.assistants import Desk, lines_of, refund, start_afresh

STEP_7 = {"step": 1, "tool": "f", "elapsed_ms": 100, "result_chars": 1, "truncated": False}
TOOL = {**STEP_7, "format_version": 1, "run_id": "a", "kind": "tool", "started_at": 1000}
MODEL = {**TOOL, "kind": "model", "tokens": 9, "failure": None}


def written(folder, *records):
    (folder / "trace.jsonl").write_text("\n\n".join(map(json.dumps, records)))
    return folder / "trace.jsonl"


def bars_in(text):
    return [(bar.index("█"), bar.rindex("█")) for bar in re.findall("[░█]+", text)]


def test_a_run_keeps_its_id_across_a_pause_and_every_request_is_drawn(tmp_path, monkeypatch, capsys):
    start_afresh(tmp_path, monkeypatch)
    monkeypatch.setattr(time, "sleep", lambda seconds: None)
    answer = text_turn("Paid.")
    answer["body"]["usage"] = {"total_tokens": 77}
    desk = Desk(COURSE.solved(), [{"status": 500, "body": {}}, call_turn(*refund(150)), answer, answer])
    before = time.time()
    for argv in (["Pay."], ["--approve"], ["Again."]):
        desk.run(*argv, "--session", "s", "--trace", "trace.jsonl")
    *first, second = records = lines_of("trace.jsonl")
    assert [each["kind"] for each in first] == ["model", "model", "tool", "model"]
    assert len({each["run_id"] for each in first}) == 1 and second["run_id"] != first[0]["run_id"]
    assert all(before <= each["started_at"] <= time.time() and each["elapsed_ms"] > 0 for each in records)

    capsys.readouterr()
    draw(tmp_path / "trace.jsonl")
    drawn = capsys.readouterr().out
    assert re.search(r"3 model calls, [\d.]+ ms, 77 tokens; 1 tool call,", drawn)
    assert re.search(r"step 1 +\(model\) .* 0 tokens failed", drawn) and re.search(r"refund .* chars", drawn)


def test_content_is_drawn_as_text(tmp_path, capsys):
    asked = {"question": "Is it\x1b[2J [red]late?"}
    draw(
        written(
            tmp_path,
            {**MODEL, **asked},
            {**TOOL, "arguments": '{"id": 7}', "result": "x" * 400},
            {**MODEL, **asked},
        )
    )
    drawn = " ".join(capsys.readouterr().out.split())
    assert drawn.count("[red]late?") == 1 and "\x1b" not in drawn
    assert 'with {"id": 7}' in drawn and "[and 100 more characters]" in drawn


def test_calls_overlap_as_they_did_and_a_long_wait_takes_no_width(tmp_path, capsys):
    draw(written(tmp_path, TOOL, TOOL, MODEL | {"started_at": 4600.1}))
    drawn = capsys.readouterr().out
    first, second, third = bars_in(drawn)
    assert first == second and first[0] == 0 and abs(third[0] - first[1]) <= 1 and "waited 3,600.0 s" in drawn


def test_step_7s_records_are_laid_end_to_end_whatever_other_keys_they_have(tmp_path, capsys):
    draw(written(tmp_path, STEP_7, STEP_7 | {"kind": "model", "run_id": 5, "started_at": "noon"}))
    drawn = capsys.readouterr().out
    first, second = bars_in(drawn)
    assert "Run 1: 2 tool calls, 200.0 ms in tools" in drawn and second[0] >= first[1] > 0


def test_runs_that_share_a_file_are_told_apart(tmp_path):
    records = [TOOL, STEP_7 | {"step": 2}, TOOL | {"run_id": "b"}, MODEL, STEP_7, STEP_7]
    assert [len(run) for run in runs_in(read_spans(written(tmp_path, *records)))] == [2, 1, 1, 2]


def test_a_newer_format_is_refused(tmp_path):
    with pytest.raises(InputError, match="line 1.*format_version 1"):
        draw(written(tmp_path, TOOL | {"format_version": 2}))


@given(
    st.sampled_from([STEP_7, TOOL, MODEL]),
    st.dictionaries(st.sampled_from(list(MODEL)), st.floats() | st.text() | st.none(), max_size=2),
)
def test_a_line_is_drawn_or_named(tmp_path_factory, good, changes):
    path = written(tmp_path_factory.mktemp("trace"), good, good | changes)
    try:
        draw(path)
        assert len(read_spans(path)) == 2
    except InputError as error:
        assert "line 3" in str(error)
