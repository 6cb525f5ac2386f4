"""Step 22 in another style: it moves whole blocks into the summary, oldest first, and measures each try."""

from support.assistant.interfaces import ContextTooLong, count_tokens

SUMMARY_ROOM = 130


def add_question(history, system, question):
    earlier = [message for message in history if message["role"] != "system"]
    return [dict(role="system", content=system)] + earlier + [dict(role="user", content=question)]


def blocks_of(messages):
    blocks = []
    for message in messages:
        if message["role"] == "tool":
            blocks[-1] += (message,)
        else:
            blocks.append((message,))
    return blocks


def shorter_forms(messages):
    """Pairs of (what to summarize, what to keep), each keeping less than the one before."""
    blocks = blocks_of(messages[1:])
    question = [n for n, block in enumerate(blocks) if block[0]["role"] == "user"][-1]
    movable = [n for n in range(len(blocks) - 1) if n != question]
    for count in range(1, len(movable) + 1):
        old = [message for n in movable[:count] for message in blocks[n]]
        yield (
            old,
            [message for n, block in enumerate(blocks) if n not in movable[:count] for message in block],
        )


def next_reply(messages, model):
    limit, forms, request = model.limit, list(shorter_forms(messages)), messages
    while True:
        while count_tokens(request) > limit and forms:
            old, kept = forms.pop(0)
            if not forms or count_tokens(messages[:1] + kept) + SUMMARY_ROOM <= limit:
                request = [messages[0], dict(role="assistant", content=model.summarize(old)), *kept]
        try:
            return model.complete(request)
        except ContextTooLong:
            if not forms:
                raise
            limit = int(count_tokens(request) * 0.8)
