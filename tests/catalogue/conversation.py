"""Mistakes in step 22."""

HISTORY = "*history[1:], "
TOO_LONG = "if count_tokens(messages) > model.limit:"
FIRST = "messages = compact(messages, model.limit // 2, model)"
AGAIN = "messages = compact(messages, refused // 2, model)"
GIVE_UP = "if count_tokens(messages) >= refused:"
SAFE = 'if each["role"] == ("user" if i <= asked_at else "assistant")]'
MID_RUN = "return rest[:asked_at] + rest[asked_at + 1 : cut], [rest[asked_at], *rest[cut:]]"
SUMMARIZE = "model.summarize(old)"
RESULT = 'return [system, summary, {"role": "assistant", "content": "Noted."}, *kept]'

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
        "only earlier questions compacted": (SAFE, 'if each["role"] == "user"]'),
        "only the text returned": ("            return model.complete(messages)", '            return model.complete(messages)["content"]'),
    },
    "22.3": {
        "a cut anywhere": (SAFE, 'if i <= max(n for n, m in enumerate(rest) if m["role"] != "tool")]'),
        "reasoning dropped": (RESULT, 'return [system, summary, *({k: v for k, v in m.items() if k != "reasoning_content"} for m in kept)]'),
        "the summary after a call": (RESULT, "return [system, *kept[:-1], summary, kept[-1]]"),
    },
    "22.4": {
        "the system prompt dropped": (RESULT, "return [summary, *kept]"),
        "the summary as a system message": ('summary = {"role": "user"', 'summary = {"role": "system"'),
        "the summary added to the system prompt": (RESULT, 'return [{**system, "content": system["content"] + summary["content"]}, *kept]'),
        "the question summarized": (MID_RUN, "return rest[:cut], rest[cut:]"),
        "the summary after the question": (RESULT, "return [system, kept[0], summary, *kept[1:]]"),
        "the newest results cut short": (RESULT, 'return [system, summary, *({**m, "content": m["content"][:600]} if m["role"] == "tool" else m for m in kept)]'),
    },
    "22.5": {
        "no summary": (RESULT, "return [system, *kept]"),
        "results not summarized": (SUMMARIZE, "model.summarize([m for m in old if m['role'] != 'tool'])"),
        "the earlier summary not summarized": (SUMMARIZE, "model.summarize([m for m in old if 'A summary' not in str(m['content'])])"),
        "the text beside a call not summarized": (SUMMARIZE, "model.summarize([m for m in old if not m.get('tool_calls')])"),
        "this question's calls dropped": (MID_RUN, "return rest[:asked_at], [rest[asked_at], *rest[cut:]]"),
    },
    "22.6": {
        "a refusal not caught": ("except ContextTooLong:", "except KeyError:"),
        "the same limit tried again": (AGAIN, FIRST),
        "it never gives up": (GIVE_UP, "if False:"),
        "compacted until it fits, for ever": (TOO_LONG, "while count_tokens(messages) > model.limit:"),
        "only a little less after each refusal": (AGAIN, "messages = compact(messages, refused - 150, model)"),
        "only one more try": (f"{GIVE_UP}\n                raise", "return model.complete(messages)"),
        "every exception caught": ("except ContextTooLong:", "except Exception:"),
        "None for a conversation that cannot fit": (f"{GIVE_UP}\n                raise", f"{GIVE_UP}\n                return None"),
    },
}
