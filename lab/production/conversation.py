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
    # TODO step 22
    return [{"role": "system", "content": system}, {"role": "user", "content": question}]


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
    # TODO step 22
    return model.complete(messages)
