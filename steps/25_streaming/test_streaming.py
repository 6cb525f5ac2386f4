import pytest

from grader.api import expect, expect_equal
from steps.harness.assertions import expect_fields, without_nulls
from steps.harness.replies import sentence, spec, tool_call, word
from support.replies import DONE, first_choice, text_in

rule = pytest.mark.rule


def chunk(finish=None, usage=None, **delta):
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}], "usage": usage}


def split(rng, text, count=4):
    cuts = [0, *sorted(rng.sample(range(1, len(text)), count - 1)), len(text)]
    return [text[start:end] for start, end in zip(cuts, cuts[1:], strict=False)]


def pieces_of(rng, call, first=None, later=None):
    """A call as pieces. `first` and `later` are extra fields, for its first piece and for the others."""
    head = {**call, "function": {**call["function"], "arguments": ""}, **(first or {})}
    parts = split(rng, call["function"]["arguments"])
    return [head, *({"function": {"arguments": part}, **(later or {})} for part in parts)]


def stream_of(pieces, ending=True):
    chunks = [chunk(role="assistant"), *(chunk(tool_calls=[piece]) for piece in pieces)]
    return [*chunks, chunk("tool_calls"), DONE] if ending else chunks


def assembled(learner, chunks, **inputs):
    """The completion and its message."""
    reply = learner.run("assemble", chunks=chunks, **inputs).value
    message = first_choice(reply).get("message")
    wanted = '{"choices": [{"message": {...}, "finish_reason": ...}], "usage": ...}'
    expect(isinstance(message, dict), "This stream is complete, so return a completion.", wanted, reply)
    return reply, message


def without_blanks(entries):
    """A field of a call or of a reasoning detail says nothing if it is null or empty."""
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        return entries
    return [{key: each[key] for key in each if each[key] not in ("", {})} for each in without_nulls(entries)]


def expect_calls(learner, chunks, calls, situation, **inputs):
    found = without_blanks(assembled(learner, chunks, **inputs)[1].get("tool_calls"))
    expect_equal(found, calls, f"{situation} The calls are wrong.")


def expect_broken(learner, chunks, situation):
    reply = learner.run("assemble", chunks=chunks).value
    is_error = isinstance(reply, dict) and isinstance(reply.get("error"), dict) and not reply.get("choices")
    expect(is_error, f"{situation} Return an error, with no choices.", '{"error": {...}}', reply)
    return reply["error"]


@rule("25.1")
def test_request(learner, rng):
    """The request asks for a stream with its usage, and keeps everything else"""
    messages = [{"role": "user", "content": sentence(rng)}]
    request = {
        "model": word(rng),
        "messages": messages,
        "tools": [spec(word(rng))],
        "seed": rng.randrange(99),
    }
    seen = learner.run("request", request=request).value
    wanted = {**request, "stream": True, "stream_options": {"include_usage": True}}
    expect_equal(seen["sent"], wanted, "Without include_usage, the token budget counts nothing.")
    expect_equal(seen["original"], request, "stream_request changed the request that it was given.")


@rule("25.2")
def test_shown_at_once(learner, rng):
    """Each piece of text is shown before the next chunk is read, and nothing else is shown"""
    *texts, in_parts, last = [" ", "ha", "ha", *split(rng, sentence(rng), 5)]
    parts = [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": in_parts}]
    deltas = [{"content": None, "reasoning": word(rng)}, *({"content": text} for text in texts)]
    deltas += [{"content": parts}, {"tool_calls": [{"index": 0, **tool_call(rng)}]}]
    chunks = [*(chunk(**delta) for delta in deltas), chunk("stop", content=last), DONE]
    shown = []
    for event in learner.run("assemble", chunks=chunks).of("chunk", "shown"):
        if event["kind"] == "chunk":
            shown.append("")
        else:
            is_text = shown and isinstance(event["piece"], str)
            expect(is_text, "Pass only the text of a chunk to show.", "a string", event["piece"])
            shown[-1] += event["piece"]
    wanted = [*(text_in(delta.get("content")) for delta in deltas), last]
    expect_equal(shown[: len(wanted)], wanted, "This is what was shown after each chunk.")
    expect_equal("".join(shown[len(wanted) :]), "", "This was shown after the last piece of text.")


@rule("25.3")
def test_text(learner, rng):
    """The pieces of text are joined, and a repeated role is not"""
    text = f"{sentence(rng)}\n\n"
    for fields in ({}, {"role": "assistant", "tool_calls": None, "refusal": None}):
        pieces = [*split(rng, text), "ha", None, "ha", [{"type": "text", "text": " "}], ""]
        chunks = [*(chunk(content=piece, **fields) for piece in pieces), chunk("stop"), DONE]
        message = assembled(learner, chunks)[1]
        expect_fields(message, {"role": "assistant", "content": f"{text}haha "}, "The message is wrong.")
        expect_equal(
            message.get("tool_calls"), None, "Some servers refuse an empty tool_calls in the history."
        )


@rule("25.3")
def test_usage_and_finish_reason(learner, rng):
    """The usage and the finish_reason are kept, whichever chunk has them"""
    usage, early = {"total_tokens": rng.randrange(100, 999)}, {"total_tokens": 7}
    endings = {
        "in a last chunk with no choices": [chunk("length"), {"choices": [], "usage": usage}],
        "after the finish_reason": [chunk("length"), chunk(usage=usage), {"choices": [{"delta": None}]}, {}],
        "in every chunk": [chunk(usage=early), chunk("length", usage), chunk()],
    }
    for where, ending in endings.items():
        reply, _ = assembled(learner, [{}, {"choices": []}, chunk(content=word(rng)), *ending, DONE])
        expect_equal(reply.get("usage"), usage, f"The usage came {where}.")
        expect_equal(first_choice(reply).get("finish_reason"), "length", "The finish_reason is lost.")


@rule("25.3")
def test_text_beside_a_call(learner, rng):
    """A message with a call keeps its text"""
    text, call = sentence(rng), {"index": 0, **tool_call(rng)}
    chunks = [
        chunk(content=text),
        chunk(content=" ", tool_calls=[call]),
        chunk("tool_calls", content="Wait."),
    ]
    message = assembled(learner, [*chunks, DONE])[1]
    expect_equal(message.get("content"), f"{text} Wait.", "Text came before a call, beside it and after it.")


@rule("25.4")
def test_calls_by_index(learner, rng):
    """Pieces go to the call that their index names"""
    calls = [tool_call(rng) for _ in range(3)]
    for start in (0, 1):
        places = [{"index": start + number} for number in range(len(calls))]
        each = [pieces_of(rng, call, place, place) for call, place in zip(calls, places, strict=True)]
        one_by_one = [piece for pieces in each for piece in pieces]
        expect_calls(learner, stream_of(one_by_one), calls, f"Three calls came in turn, from index {start}.")
        together = [chunk(tool_calls=list(pieces)) for pieces in zip(*each, strict=True)]
        expect_calls(
            learner, [*together, chunk("tool_calls"), DONE], calls, "The pieces of three calls alternated."
        )


@rule("25.4")
def test_repeated_fields(learner, rng):
    """An id, a type or a name that comes again is not joined, and starts no new call"""
    call = tool_call(rng)
    head, *rest = pieces_of(rng, call, {"index": 0})
    repeats = {
        "repeated": (call["id"], "function", call["function"]["name"]),
        "null": (None, None, None),
        "empty": ("", "", ""),
    }
    for how, (call_id, kind, name) in repeats.items():
        later = [*(piece["function"] for piece in rest), {"arguments": None}]
        pieces = [{"index": 0, "id": call_id, "type": kind, "function": {**f, "name": name}} for f in later]
        expect_calls(
            learner, stream_of([head, *pieces]), [call], f"In later pieces, the id and name were {how}."
        )


@rule("25.4")
def test_no_useful_index(learner, rng):
    """With no index, or always index 0, a new id starts a new call"""
    name = word(rng)
    calls = [tool_call(rng, name=name), tool_call(rng, name=name), tool_call(rng)]
    rng.shuffle(calls)
    for how, place in (("missing", {}), ("always 0", {"index": 0})):
        whole = [{**call, **place} for call in calls]
        expect_calls(learner, stream_of(whole), calls, f"Each call came whole, and its index was {how}.")
        pieces = [piece for call in calls for piece in pieces_of(rng, call, place, place)]
        expect_calls(learner, stream_of(pieces), calls, f"Each call came in pieces, and its index was {how}.")
        pieces = [
            piece for call in calls for piece in pieces_of(rng, call, place, {**place, "id": call["id"]})
        ]
        expect_calls(
            learner, stream_of(pieces), calls, f"Each piece had its call's id, and the index was {how}."
        )


@rule("25.4")
def test_whole_arguments(learner, rng):
    """Every piece of the arguments is kept as it came, whatever else its chunk has"""
    parts = ['{"note":"', word(rng), " ", 'x","amount":1', "0", "0", "}"]
    call = tool_call(rng, arguments="".join(parts))
    head = pieces_of(rng, call, {"index": 0})[0]
    *pieces, last = [head, *({"index": 0, "function": {"arguments": part}} for part in parts)]
    start = stream_of(pieces, ending=False)
    endings = {
        f"The pieces of the arguments were {parts}.": [chunk(tool_calls=[last]), chunk("tool_calls")],
        "The last piece came in the chunk with the finish_reason.": [chunk("tool_calls", tool_calls=[last])],
        "The last piece came in a chunk that also has text.": [
            chunk(content="Wait.", tool_calls=[last]),
            chunk("tool_calls"),
        ],
    }
    for situation, ending in endings.items():
        expect_calls(learner, [*start, *ending, DONE], [call], situation)


@rule("25.4")
def test_missing_fields(learner, rng):
    """A call's first piece may lack its type and its arguments"""
    call = tool_call(rng)
    head = {"index": 0, "id": call["id"], "function": {"name": call["function"]["name"]}}
    rest = [{"index": 0}, {"index": 0, "function": {"arguments": call["function"]["arguments"]}}]
    expect_calls(
        learner, stream_of([head, *rest]), [call], "The server sent no type, and a piece with no function."
    )


@rule("25.5")
def test_reasoning(learner, rng):
    """Reasoning and refusals are joined under their own names"""
    for field in ("reasoning", "reasoning_content", "refusal"):
        text, answer = sentence(rng), word(rng)
        chunks = [
            *(chunk(**{field: piece}) for piece in split(rng, text)),
            chunk("stop", content=answer, **{field: None}),
        ]
        message = assembled(learner, [*chunks, DONE])[1]
        expect_fields(message, {field: text, "content": answer}, f"The {field} came in pieces.")


@rule("25.5")
def test_reasoning_details(learner, rng):
    """The pieces of a reasoning detail become one entry, with its signature"""
    common = {"type": "reasoning.text", "format": word(rng)}
    texts = [{**common, "index": index, "text": sentence(rng), "signature": word(rng)} for index in (0, 1)]
    first = {"type": "reasoning.summary", "index": 0, "summary": sentence(rng)}
    last = [{**first, "index": 1}, {"type": "reasoning.encrypted", "index": 1, "data": word(rng)}]
    pieces = [first]
    for entry in texts:
        place = {**common, "index": entry["index"]}
        pieces += [{**place, "text": piece, "signature": None} for piece in split(rng, entry["text"])]
        pieces.append({**place, "text": None, "format": None, "signature": entry["signature"]})
    chunks = [chunk(reasoning_details=[piece]) for piece in (*pieces, *last)]
    message = assembled(learner, [*chunks, chunk("stop", content=word(rng), reasoning_details=[]), DONE])[1]
    found = without_blanks(message.get("reasoning_details"))
    expect_equal(
        found, [first, *texts, *last], "The reasoning_details came in pieces, with some fields null."
    )


@rule("25.5")
def test_signatures(learner, rng):
    """The extra_content of the message and of a call is kept"""
    on_message, on_call = ({"google": {"thought_signature": word(rng)}} for _ in range(2))
    call = tool_call(rng, extra_content=on_call)
    chunks = [chunk(extra_content=on_message), *stream_of(pieces_of(rng, call, {"index": 0}, {"index": 0}))]
    expect_calls(
        learner, chunks, [call], "The server refuses the next request without the call's extra_content."
    )
    expect_fields(assembled(learner, chunks)[1], {"extra_content": on_message}, "The message lost a field.")
    head, *rest = pieces_of(
        rng, call, {"index": 0, "extra_content": None}, {"index": 0, "extra_content": None}
    )
    rest[1]["extra_content"] = on_call
    expect_calls(
        learner,
        stream_of([head, *rest]),
        [call],
        "The extra_content came in the third piece. The others had null.",
    )


@rule("25.6")
@pytest.mark.constant_passes
def test_cut_stream(learner, rng):
    """A stream that just ends gives an error, even when its call looks complete"""
    chunks = stream_of(pieces_of(rng, tool_call(rng), {"index": 0}, {"index": 0}), ending=False)
    for count in (len(chunks), 3, 2, 0):
        expect_broken(
            learner, chunks[:count], f"The stream ended after {count} chunks, with no finish_reason."
        )
    counted = chunk(content=sentence(rng), usage={"total_tokens": 9}, finish="")
    expect_broken(learner, [counted], "The stream ended after some text, with an empty finish_reason.")


@rule("25.6")
def test_error_chunk(learner, rng):
    """An error in the stream is returned, whatever came before it"""
    error = {"message": sentence(rng), "code": rng.choice([429, 502])}
    start = stream_of([{"index": 0, **tool_call(rng)}], ending=False)
    endings = {
        "A chunk is only an error.": [{"error": error}],
        "A chunk has an error beside its choice.": [{**chunk("error"), "error": error}, DONE],
        "A chunk's choice has an error.": [{"choices": [{"delta": {}, "error": error}]}, DONE],
        "An error came after the finish_reason.": [chunk("tool_calls"), {"error": error}, DONE],
    }
    for situation, ending in endings.items():
        found = expect_broken(learner, [*start, *ending], situation)
        expect_equal(found, error, f"{situation} Step 21 needs the server's own error.")


@rule("25.6")
@pytest.mark.constant_passes
def test_unreadable_delta(learner, rng):
    """A delta that is not a dict gives an error, since a piece of a call may be lost with it"""
    *start, last = stream_of(pieces_of(rng, tool_call(rng), {"index": 0}, {"index": 0}), ending=False)
    for delta in (word(rng), [word(rng)]):
        chunks = [*start, {"choices": [{"delta": delta}]}, last, chunk("tool_calls"), DONE]
        expect_broken(learner, chunks, f"One chunk's delta was {delta!r}.")


@rule("25.6")
def test_lost_connection(learner, rng):
    """An exception from the chunks is not caught"""
    seen = learner.try_to("assemble", chunks=[chunk(content=word(rng))], then_fail=True)
    outcome = seen.raised.type if seen.raised else seen.value
    expect_equal(outcome, "ConnectionLost", "Reading the next chunk raised ConnectionLost. Do not catch it.")


@rule("25.6")
def test_next_stream(learner, rng):
    """Nothing of a broken stream gets into the next one"""
    lost, call = tool_call(rng), tool_call(rng)
    earlier, chunks = stream_of([{"index": 0, **lost}], ending=False), stream_of([{"index": 0, **call}])
    situation = f"An earlier stream broke after the call {lost['id']}. Keep nothing between two streams."
    expect_calls(learner, chunks, [call], situation, earlier=earlier)


@rule("25.6")
def test_either_ending(learner, rng):
    """A finish_reason without DONE, or DONE without a finish_reason, ends a complete stream"""
    text = sentence(rng)
    for ending in (chunk("stop"), chunk("length"), DONE):
        message = assembled(learner, [chunk(content=text), ending])[1]
        expect_equal(message.get("content"), text, f"The stream ended with {ending}.")
