"""Step 25's troubles in the trial: the forms that real streams take, and how they break."""

import copy
from collections.abc import Callable
from typing import Any

from steps.trial.assistant.day import Json
from steps.trial.assistant.draft import Draft, Errand, Reshape, calls_in, message_in
from steps.trial.assistant.table import setting, task, trouble
from support.apis import chat
from support.replies import DONE, first_choice

Chunks = list[Any]


@setting("25.1", bears_on=[22, 23, 24, 26, 27, 28])
def streamed(day: Draft) -> None:
    day.option("stream", True, "The replies were streamed.")


def two_refunds(day: Draft, story: str) -> Errand:
    errand = day.visit(story, api="chat", stream=True)
    errand.refund()
    errand.refund()
    return errand


def as_stream(change: Callable[[Chunks], Chunks | None], **more: str) -> Reshape:
    """The reply in OpenAI's chunks, with a change to them."""

    def reshape(turn: Json) -> None:
        chunks = copy.deepcopy(chat.events(turn["body"], {"stream_options": {"include_usage": True}}))
        turn.update(stream=change(chunks) or chunks, **more)

    return reshape


def delta_of(chunk: Any) -> Json:
    delta: Json = first_choice(chunk).get("delta", {})
    return delta


def pieces_in(chunks: Chunks) -> list[Json]:
    return [piece for chunk in chunks for piece in delta_of(chunk).get("tool_calls", [])]


def chunk_with(delta: Any) -> Json:
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]}


def alternating(chunks: Chunks) -> Chunks:
    own = [[piece for piece in pieces_in(chunks) if piece["index"] == index] for index in (0, 1)]
    mixed = sorted(((n, piece) for pieces in own for n, piece in enumerate(pieces)), key=lambda each: each[0])
    others = [chunk for chunk in chunks if not pieces_in([chunk])]
    return [others[0], *(chunk_with({"tool_calls": [piece]}) for _, piece in mixed), *others[1:]]


def all_at_once(chunks: Chunks) -> Chunks:
    others = [chunk for chunk in chunks if not pieces_in([chunk])]
    return [others[0], chunk_with({"tool_calls": pieces_in(chunks)}), *others[1:]]


def in_letters(chunks: Chunks) -> Chunks:
    """So equal pieces follow each other."""
    split = []
    for chunk in chunks:
        delta, pieces = delta_of(chunk), pieces_in([chunk])
        if pieces and (arguments := pieces[0]["function"]["arguments"]):
            split += [
                chunk_with({"tool_calls": [{**pieces[0], "function": {"arguments": c}}]}) for c in arguments
            ]
        else:
            split += [chunk_with({"content": letter}) for letter in delta.get("content") or ""] or [chunk]
    return split


def each_piece(change: Callable[[Json, Json], object]) -> Callable[[Chunks], None]:
    """`change` gets a piece, and a copy of the first piece of its call."""

    def change_all(chunks: Chunks) -> None:
        firsts = {piece["index"]: copy.deepcopy(piece) for piece in reversed(pieces_in(chunks))}
        for piece in pieces_in(chunks):
            change(piece, firsts[piece["index"]])

    return change_all


def repeat_names(piece: Json, first: Json) -> None:
    piece["id"], piece["function"]["name"] = first["id"], first["function"]["name"]


def with_nulls(chunks: Chunks) -> None:
    for piece in pieces_in(chunks):
        piece.update({"id": None, "type": None, "extra_content": None} | piece)
        piece["function"] = {"name": None} | piece["function"]
    for delta in filter(None, map(delta_of, chunks)):
        delta.update({"content": None, "tool_calls": None, "reasoning_content": None} | delta)


def in_parts(chunks: Chunks) -> None:
    for delta in map(delta_of, chunks):
        if delta.get("content"):
            delta["content"] = [{"type": "text", "text": delta["content"]}]


FORMS: dict[str, tuple[str, Callable[[Chunks], Chunks | None]]] = {
    "alternating": ("the pieces of two calls in turns", alternating),
    "all-at-once": ("all the pieces of two calls in one chunk", all_at_once),
    "no-index": ("no index", each_piece(lambda piece, _: piece.pop("index"))),
    "index-0": ("the index 0 for both calls", each_piece(lambda piece, _: piece.update(index=0))),
    "no-type": ("no type", each_piece(lambda piece, _: piece.pop("type", None))),
    "names-again": ("the id and the name in every piece", each_piece(repeat_names)),
    "letters": ("one character in each piece", in_letters),
    "nulls": ("null for each field that a chunk does not use", with_nulls),
    "parts": ("its text as lists of parts", in_parts),
    "empty-start": ("empty chunks first", lambda chunks: [{"choices": []}, chunk_with(None), *chunks]),
    "no-done": ("no [DONE] at its end", lambda chunks: chunks[:-1]),
    "no-finish": ("no finish_reason", lambda chunks: [*chunks[:-3], *chunks[-2:]]),
}


def sign(turn: Json) -> None:
    message_in(turn)["reasoning_content"] = "Two refunds are due, so I need two calls."
    for call in calls_in(turn)[:1]:
        call["extra_content"] = {"google": {"thought_signature": "signed"}}


@trouble("25.4", FORMS)
def stream_form(day: Draft, variant: tuple[str, Callable[[Chunks], Chunks | None]]) -> None:
    errand = two_refunds(day, f"The stream had {variant[0]}, and reasoning that the server wanted back.")
    errand.reshapes += [sign, as_stream(variant[1])]


def first_half(chunks: Chunks) -> Chunks:
    """Up to the end of the first call, or of half the text."""
    second = [n for n, chunk in enumerate(chunks) if any(piece["index"] for piece in pieces_in([chunk]))]
    return chunks[: second[0] if second else len(chunks) // 2]


def damaged(chunks: Chunks) -> Chunks:
    """One chunk cannot be read. In a call, it has the decimal point of the amount."""
    pieces = pieces_in(chunks)
    if not pieces:
        return [*first_half(chunks), chunk_with("and so on"), *chunks[-3:]]
    for piece in pieces:
        piece["function"]["arguments"] = piece["function"]["arguments"].replace(".", "")
    return [chunks[0], chunk_with("."), *chunks[1:]]


ERROR = {"error": {"code": 502, "message": "The provider went away."}}
BREAKS: dict[str, tuple[str, Reshape]] = {
    "ends": ("ended half way", as_stream(first_half)),
    "drops": ("lost its connection half way", as_stream(first_half, failure="connection")),
    "error": (
        "had an error half way, and then [DONE]",
        as_stream(lambda chunks: [*first_half(chunks), ERROR, DONE]),
    ),
    "in-choice": (
        "had an error in a choice half way",
        as_stream(
            lambda chunks: [*first_half(chunks), {"choices": [{"finish_reason": "error", **ERROR}]}, DONE]
        ),
    ),
    "damaged": ("had a chunk that could not be read", as_stream(damaged)),
}


@trouble("25.6", BREAKS)
def broken_stream(day: Draft, variant: tuple[str, Reshape]) -> None:
    errand = two_refunds(day, f"The stream of each reply once {variant[0]}.")
    errand.visit.settings["auto_approve"] = True
    for turn in (0, 1):
        errand.spoil(variant[1], turn=turn)


@trouble("25.3", needs=[21])
def cut_off_stream(day: Draft) -> None:
    errand = day.visit("A streamed answer reached the token limit.", api="chat", stream=True)
    message = {"role": "assistant", "content": "All is done, but"}
    errand.spoil(
        lambda turn: turn["body"].update(choices=[{"finish_reason": "length", "message": message}]),
        for_good=True,
    )


def usage_first(chunks: Chunks) -> None:
    """Some servers send the usage with the finish_reason, and null after it."""
    chunks[-3]["usage"], chunks[-2]["usage"] = chunks[-2]["usage"], None


def running_usage(chunks: Chunks) -> None:
    for number, chunk in enumerate(chunks[:-2]):
        chunk["usage"] = {"total_tokens": number + 1}


@trouble(
    "25.3", {"if-asked": [], "then-null": [as_stream(usage_first)], "running": [as_stream(running_usage)]}
)
def streamed_bill(day: Draft, reshapes: list[Reshape]) -> None:
    errand = day.visit(api="chat", stream=True)
    errand.keep_calling()
    errand.reshapes += reshapes


task(25, "slow-model", "A slow model gets through only as a stream", "streamed")
task(25, "broken-stream", "A stream breaks between two refunds", "broken-stream:ends")
