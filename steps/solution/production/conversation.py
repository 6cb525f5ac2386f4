"""Your file, for step 22: a conversation that goes on, and stays short enough for the model.

Messages are plain dicts in the chat completions format. You may add helpers, and import from the
standard library.
"""

from support.assistant.interfaces import ContextTooLong, Message, SummarizingModel, count_tokens


def add_question(history: list[Message], system: str, question: str) -> list[Message]:
    """Step 22, conversation: what does the model see when a new question comes?

    `history` is the conversation so far, with its system message first, or [] for a first question.

    22.1 Return a conversation with `system` as its first and only system message, then all the other
        messages of `history`, unchanged and in order, then the question as a "user" message.
    """
    return [{"role": "system", "content": system}, *history[1:], {"role": "user", "content": question}]


def next_reply(messages: list[Message], model: SummarizingModel) -> Message:
    """Step 22, compaction: return the model's next reply, however long the conversation has become.

    `messages` ends with the current question (the last "user" message), or with the results of calls
    made for it. What you send becomes the conversation: you get it back next time, with what is new.

        model.complete(messages)   the reply; raises ContextTooLong if the server refuses the length
        model.summarize(messages)  a text of about 100 tokens, with the facts in any messages you like
        model.limit                the most to send, as count_tokens(messages) counts

    22.2 A conversation within `model.limit` is sent as it is, with no summary made. A longer one is made to
        fit before it is sent. If it cannot fit, send it as short as you can: the server may accept it.
    22.3 Every request is one that a server accepts: a call and its result stay together or go together.
        A message with calls is kept unchanged or left out. Do not make up a call: some servers sign theirs.
    22.4 These are in every request, unchanged: the system prompt, as the first and only system message;
        the current question, as the last "user" message; and the newest reply to it, if there is one, with
        its results. The last message stays last. A summary may be the content of any other message.
    22.5 Whatever you leave out or shorten, an earlier summary too, you have given to `model.summarize`, and
        the whole text that it returned is in the request. (A real summary still loses some facts.)
    22.6 The server may accept far less than `model.limit`. After ContextTooLong, send less, until there
        is a reply. If even a summary and the messages of 22.4 are too long, raise ContextTooLong, after
        at most 20 refused requests. Do not catch other exceptions. The checks leave 300 tokens for the
        summary and your words around it.
    """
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


def compact(messages: list[Message], room: int, model: SummarizingModel) -> list[Message]:
    """Keep the newest messages that fit in `room` tokens, and put a summary in place of the others."""
    system = messages[0]
    earlier, question, replies = split_at_question(messages[1:])

    # Take away the oldest exchange until the rest fits. The newest reply always stays.
    old: list[Message] = []
    while earlier and count_tokens([system, *earlier, question, *replies]) > room:
        old += take_first(earlier, up_to="user")
    while count_replies(replies) > 1 and count_tokens([system, question, *replies]) > room:
        old += take_first(replies, up_to="assistant")
    if not old:
        return messages

    # A summary repeats what tools returned, so it must not get the authority of a system message.
    summary = {"role": "user", "content": f"A summary of our conversation so far:\n{model.summarize(old)}"}
    noted = {"role": "assistant", "content": "Noted."}  # some servers refuse two "user" messages in a row
    return [system, summary, noted, *earlier, question, *replies]


def split_at_question(messages: list[Message]) -> tuple[list[Message], Message, list[Message]]:
    """What came before the current question, the question, and the replies to it with their results."""
    asked_at = max(index for index, message in enumerate(messages) if message["role"] == "user")
    return messages[:asked_at], messages[asked_at], messages[asked_at + 1 :]


def take_first(messages: list[Message], up_to: str) -> list[Message]:
    """Remove the first message, and all that follow it up to the next one with this role. Return them.

    The role is never "tool", so a result always goes with its call.
    """
    taken = [messages.pop(0)]
    while messages and messages[0]["role"] != up_to:
        taken.append(messages.pop(0))
    return taken


def count_replies(messages: list[Message]) -> int:
    return sum(message["role"] == "assistant" for message in messages)
