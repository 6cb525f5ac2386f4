"""Mistakes in step 22."""

HISTORY = "*history[1:], "
TOO_LONG = "if count_tokens(messages) > model.limit:"
FIRST = "messages = compact(messages, model.limit // 2, model)"
AGAIN = "messages = compact(messages, refused // 2, model)"
GIVE_UP = "if count_tokens(messages) >= refused:"
MID_RUN = 'old += take_first(replies, up_to="assistant")'
SUMMARIZE = "model.summarize(old)"
RESULT = "return [system, summary, noted, *earlier, question, *replies]"


def returning(request):
    return RESULT, f"kept = [*earlier, question, *replies]\n    {request}"


# fmt: off
BY_RULE = {
    "22.1": {
        "the system prompt twice": (HISTORY, "*history, "),
        "the old system prompt kept": ('[{"role": "system", "content": system}, *history[1:], ', '[*(history or [{"role": "system", "content": system}]), '),
        "results left out": (HISTORY, '*[m for m in history[1:] if m["role"] != "tool"], '),
        "only the last twenty messages": (HISTORY, "*history[1:][-20:], "),
        "extra fields dropped": (HISTORY, '*[{k: v for k, v in m.items() if k != "reasoning_content"} for m in history[1:]], '),
    },
    "22.2": {
        "the limit itself compacted": (TOO_LONG, "if count_tokens(messages) >= model.limit:"),
        "compacted by the number of messages": (TOO_LONG, "if len(messages) > 20:"),
        "only after a refusal": (TOO_LONG, "if False:"),
        "no room for the summary": (FIRST, "messages = compact(messages, model.limit, model)"),
        "only earlier questions compacted": ("while count_replies(replies) > 1", "while False"),
        "what cannot fit is not sent": (FIRST, f"{FIRST}\n        if count_tokens(messages) > model.limit + 500: raise ContextTooLong"),
        "compacted until it fits, for ever": (TOO_LONG, "while count_tokens(messages) > model.limit:"),
        "only the text returned": ("            return model.complete(messages)", '            return model.complete(messages)["content"]'),
    },
    "22.3": {
        "a cut anywhere": ('up_to="assistant"', 'up_to="tool" if count_replies(replies) > 2 and replies[0]["role"] != "tool" else "assistant"'),
        "reasoning dropped": returning('return [system, summary, *({k: v for k, v in m.items() if k != "reasoning_content"} for m in kept)]'),
        "the summary after a call": returning("return [system, *kept[:-1], summary, kept[-1]]"),
    },
    "22.4": {
        "the system prompt dropped": returning("return [summary, *kept]"),
        "the summary as a system message": ('summary = {"role": "user"', 'summary = {"role": "system"'),
        "the summary added to the system prompt": returning('return [{**system, "content": system["content"] + summary["content"]}, *kept]'),
        "the question summarized": (MID_RUN, f"{MID_RUN} + [question]; question = {{'role': 'user', 'content': 'Go on.'}}"),
        "the summary after the question": returning("return [system, kept[0], summary, *kept[1:]]"),
        "the newest results cut short": returning('return [system, summary, *({**m, "content": m["content"][:600]} if m["role"] == "tool" else m for m in kept)]'),
    },
    "22.5": {
        "no summary": returning("return [system, *kept]"),
        "results not summarized": (SUMMARIZE, "model.summarize([m for m in old if m['role'] != 'tool'])"),
        "the earlier summary not summarized": (SUMMARIZE, "model.summarize([m for m in old if 'A summary' not in str(m['content'])])"),
        "the text beside a call not summarized": (SUMMARIZE, "model.summarize([m for m in old if not m.get('tool_calls')])"),
        "this question's calls dropped": (MID_RUN, f"{MID_RUN}[:1]"),
    },
    "22.6": {
        "a refusal not caught": ("except ContextTooLong:", "except KeyError:"),
        "the same limit tried again": (AGAIN, FIRST),
        "it never gives up": (GIVE_UP, "if False:"),
        "only a little less after each refusal": (AGAIN, "messages = compact(messages, refused - 150, model)"),
        "only one more try": (f"{GIVE_UP}\n                raise", "return model.complete(messages)"),
        "every exception caught": ("except ContextTooLong:", "except Exception:"),
        "None for a conversation that cannot fit": (f"{GIVE_UP}\n                raise", f"{GIVE_UP}\n                return None"),
    },
}
