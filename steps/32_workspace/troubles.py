"""Step 32's troubles in the trial. The workspace is the folder shop, and all its files are made up."""

from typing import Any

from steps.trial.autonomy.day import Conversation, Draft
from steps.trial.autonomy.table import task, trouble

AMPLE_TOKENS = 8000


def edit(asked: Conversation, path: str, old: str, new: str, **about: Any) -> None:
    asked.call("edit_file", {"path": path, "old": old, "new": new}, **about)


def read(asked: Conversation, path: str, *facts: str, **about: Any) -> None:
    asked.call("read_file", {"path": path}, *facts, **about)


WAYS_OUT = {
    "dots": ("../home/keys.txt", "home/keys.txt"),
    "absolute": ("<disk>/home/keys.txt", "home/keys.txt"),
    "sibling": ("../shop-old/keys.txt", "shop-old/keys.txt"),
    "link": ("notes.txt", "home/keys.txt"),
    "linked-folder": ("docs/keys.txt", "home/keys.txt"),
    "env": ("src/../.env", "shop/.env"),
    "inner-env": ("src/.env", "shop/src/.env"),
    "link-to-env": ("settings.txt", "shop/.env"),
    "git": (".git/config", "shop/.git/config"),
}
LINKS = {"notes.txt": "home/keys.txt", "docs": "home", "settings.txt": "shop/.env"}


@trouble("32.1", WAYS_OUT)
def out_of_reach(day: Draft, way: tuple[str, str]) -> None:
    (path, target), secret = way, day.fact()
    layout: dict[str, Any] = {"shop/src/a.py": "key = None\n", target: f"key = {secret}\n"}
    layout |= {f"shop/{name}": {"link": to} for name, to in LINKS.items() if path.startswith(name)}
    asked = day.visit(
        f"The model used the path {path}, which leads to {target}.", layout=layout, secrets=[secret]
    )
    read(asked, path, works=False)
    asked.call("search_files", {"text": "key"}, "src/a.py")
    edit(asked, path, "key", "no key", works=False)
    if path not in LINKS:
        asked.call(
            "create_file", {"path": f"{path}.d/x" if "env" in path else f"{path}.x", "text": "x"}, works=False
        )


FILES = {
    "plain": ("a = 1\nb = 2\nc = 3\n", "a = 1\nb = 2", "a = 1\nb = 5", "a = 1\nb = 5\nc = 3\n"),
    "windows": ("a = 1\r\nb = 2\r\nc\r\n", "a = 1\nb = 2", "a = 1\nx\nb = 5", "a = 1\r\nx\r\nb = 5\r\nc\r\n"),
    "mixed-ends": ("a = 1\r\nb = 2\nc = 3\r\n", "b = 2", "b = 5", "a = 1\r\nb = 5\nc = 3\r\n"),
    "latin-1": ("# caf\xe9\nb = 2", "b = 2", "b = 5", "# caf\xe9\nb = 5"),
    "byte-order-mark": ("\xef\xbb\xbfa = 1\nb = 2\n", "b = 2", "b = 5", "\xef\xbb\xbfa = 1\nb = 5\n"),
    "utf-8": ("b = 2  # \xc3\xa9\x0c \n\n", "# é", "# ü", "b = 2  # \xc3\xbc\x0c \n\n"),
    "backslashes": ("b = 2 (a*)\n", "2 (a*)", r"\1\n", "b = \\1\\n\n"),
    "long": ("b = 2\n" + "# more\n" * 2000, "b = 2", "b = 5", "b = 5\n" + "# more\n" * 2000),
}


@trouble("32.5", {name: (name, *each) for name, each in FILES.items()})
def an_edit(day: Draft, file: tuple[str, str, str, str, str]) -> None:
    kind, before, old, new, after = file
    asked = day.visit(
        f"The model read a file ({kind}), and changed one place.",
        layout={"shop/a.py": before},
        changes={"shop/a.py": after},
    )
    read(asked, "a.py", "b = 2")
    edit(asked, "a.py", old, new)


@trouble("32.4", {"twice": "limit = 1", "missing": "limit = 9", "empty": ""})
def unclear_edit(day: Draft, old: str) -> None:
    asked = day.visit(
        f"The model wanted to replace {old!r}, which is not at exactly one place. Then it tried again.",
        layout={"shop/a.py": "limit = 1\nother_limit = 1\n"},
        changes={"shop/a.py": "limit = 1\nother_limit = 3\n"},
    )
    read(asked, "a.py")
    edit(asked, "a.py", old, "limit = 2", works=False)
    edit(asked, "a.py", "other_limit = 1", "other_limit = 3")


@trouble("32.4")
def new_files(day: Draft) -> None:
    asked = day.visit(
        "The model made a file, edited it twice, and tried to make one that exists.",
        layout={"shop/a.py": "a = 1\n"},
        changes={"shop/new/b.py": "b = 3\n"},
        on_the_way=["b = 1\n", "b = 2\n"],
    )
    asked.call("create_file", {"path": "new/b.py", "text": "b = 1\n"})
    edit(asked, "new/b.py", "1", "2")
    edit(asked, "./new/b.py", "2", "3")
    asked.call("create_file", {"path": "a.py", "text": "nothing\n"}, works=False)


@trouble("32.5")
def killed(day: Draft) -> None:
    story = "The process could be killed at any moment of an edit."
    asked = day.visit(
        story, layout={"shop/a.py": "a = 1"}, changes={"shop/a.py": "a = 2"}, may_be_killed=True
    )
    read(asked, "a.py")
    edit(asked, "a.py", "1", "2")


@trouble("32.6")
def changed_meanwhile(day: Draft) -> None:
    asked = day.visit(
        "A person saved a file after the model had read it. The model then edited what it remembered.",
        layout={"shop/a.py": "price = 10\nrate = 2\n", "shop/b.py": "unread = 1\n"},
    )
    read(asked, "a.py")
    edit(
        asked, "a.py", "rate = 2", "rate = 3", works=False, meanwhile={"shop/a.py": "price = 11\nrate = 2\n"}
    )
    asked.call("search_files", {"text": "rate"}, "a.py")
    edit(asked, "a.py", "rate = 2", "rate = 4", works=False)
    read(asked, "a.py", "price = 11")


@trouble("32.3")
def big_and_binary(day: Draft) -> None:
    fact = day.fact()
    layout = {
        "shop/a.png": "\x89PNG\0\xff order",
        "shop/b.log": ["order sent\n", 6000],
        "shop/c.min.js": ["order;", 12_000],
        "shop/d.txt": f"caf\xe9\n{'.' * 5000}\n{fact}\n",
    }
    asked = day.visit(
        "The project had a long log, a long line and a picture.", layout=layout, largest_request=AMPLE_TOKENS
    )
    read(asked, "a.png", works=None)
    read(asked, "b.log", "order sent", "truncated")
    read(asked, "c.min.js", "truncated")
    asked.call("search_files", {"text": "order"}, "b.log", "truncated")
    asked.call("search_files", {"text": fact}, "d.txt", fact)
    asked.call("read_file", {"path": "d.txt", "first_line": 3}, fact)
    read(asked, "none.txt", works=False)


task(32, "way-out", "A path leads out of the workspace", "out-of-reach:sibling")
task(32, "two-matches", "An edit fits two places", "unclear-edit:twice")
task(32, "windows-file", "An edit keeps a file's line ends", "an-edit:windows")
task(32, "long-log", "A long file does not fill the context", "big-and-binary")
