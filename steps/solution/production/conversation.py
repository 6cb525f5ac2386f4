"""Your file, for step 22: a conversation that goes on, and stays short enough for the model.

Messages are plain dicts in the chat completions format. You may add helpers, and import from the
standard library.
"""

from support.assistant.interfaces import ContextTooLong, Message, Model, count_tokens


def add_question(history: list[Message], system: str, question: str) -> list[Message]:
    """Step 22, conversation: what does the model see when a new question comes?

    `history` is the conversation so far, with its system message first, or [] for a first question.

    22.1 Return a conversation with `system` as its first and only system message, then all the other
        messages of `history`, unchanged and in order, then the question as a "user" message.
    """
    # begin step 22
    # stub: return [{"role": "system", "content": system}, {"role": "user", "content": question}]
    return [{"role": "system", "content": system}, *history[1:], {"role": "user", "content": question}]
    # end step 22


def next_reply(messages: list[Message], model: Model) -> Message:
    """Step 22, compaction: return the model's next reply, however long the conversation has become.

    `messages` ends with the current question (the last "user" message), or with the results of calls
    made for it. What you send becomes the conversation: you get it back next time, with what is new.

        model.complete(messages)   the reply; raises ContextTooLong if the server refuses the length
        model.summarize(messages)  a text of about 100 tokens, with the facts in any messages you like
        model.limit                the most to send, as count_tokens(messages) counts

    22.2 A conversation within `model.limit` is sent as it is, with no summary made. A longer one is
        made to fit before it is sent.
    22.3 Every request is one that a server accepts: a call and its result stay together or go together,
        and a message with calls is either kept unchanged or left out.
    22.4 These are in every request, unchanged: the system prompt, as the first and only system message;
        the current question, as the last "user" message; and the newest calls made for it, with their
        results. The last message stays last.
    22.5 No fact is lost, however often you compact. What a user, the model or a tool has said is still in
        the request, or in a summary that is.
    22.6 The server may accept far less than `model.limit`. After ContextTooLong, send less, until there
        is a reply. If even a summary and the messages of 22.4 are too long, raise ContextTooLong, after
        at most 20 refused requests. Do not catch other exceptions. The checks leave 300 tokens for the
        summary and your words around it.
    """
    # begin step 22
    # stub: return model.complete(messages)
    if count_tokens(messages) > model.limit:
        # Half, so that there is room to grow, and the next request needs no new summary.
        messages = compact(messages, model.limit // 2, model)
    while True:
        try:
            return model.complete(messages)
        except ContextTooLong:
            refused = count_tokens(messages)
            messages = compact(messages, refused // 2, model)
            if count_tokens(messages) >= refused:
                raise
    # end step 22


# begin step 22
def compact(messages: list[Message], room: int, model: Model) -> list[Message]:
    """Keep the newest messages that fit in `room` tokens, and put a summary in place of the others."""
    system, *rest = messages
    asked_at = max(index for index, message in enumerate(rest) if message["role"] == "user")

    def split(cut: int) -> tuple[list[Message], list[Message]]:
        if cut <= asked_at:
            return rest[:cut], rest[cut:]
        return rest[:asked_at] + rest[asked_at + 1 : cut], [rest[asked_at], *rest[cut:]]

    # Cut before a question, or before a reply to the current one. Neither parts a call from its result.
    cuts = [i for i, each in enumerate(rest) if each["role"] == ("user" if i <= asked_at else "assistant")]
    old, kept = split(next((cut for cut in cuts if count_tokens([system, *split(cut)[1]]) <= room), cuts[-1]))
    if not old:
        return messages
    # A summary repeats what tools returned, so it must not get the authority of a system message.
    summary = {"role": "user", "content": f"A summary of our conversation so far:\n{model.summarize(old)}"}
    return [system, summary, {"role": "assistant", "content": "Noted."}, *kept]


# end step 22
