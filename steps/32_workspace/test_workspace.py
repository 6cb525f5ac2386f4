import pytest

from grader.api import expect, expect_equal

rule, stub_passes = pytest.mark.rule, pytest.mark.stub_passes
WORDS = ["amber", "birch", "cedar", "delta", "ember", "fjord", "grove", "heron", "inlet", "juniper"]
LIMIT = 1_000_000


def word(rng):
    return f"{rng.choice(WORDS)}_{rng.randrange(100, 1000)}"


def utf8(text):
    """The text's bytes, as a layout holds them."""
    return text.encode().decode("latin-1")


def use(learner, layout, *actions, **settings):
    outcomes = learner.run("use", layout=layout, actions=list(actions), **settings).value
    if outcomes is None:
        pytest.skip("this system allows no links")
    return outcomes


def returned(outcome, why):
    expect(
        "refused" not in outcome, f"{why} It must not be refused.", "no ValueError", outcome.get("refused")
    )
    return outcome["value"]


def expect_refused(outcome, why):
    expect("refused" in outcome, f"{why} It must be refused.", "a ValueError", outcome.get("value"))
    expect(outcome["refused"].strip(), f"{why} The model must be told why.", "a message", outcome["refused"])
    expect_equal(outcome["changed"], {}, f"{why} It was refused, so nothing may change.")


def expect_changed(outcome, changes, why):
    returned(outcome, why)
    expect_equal(outcome["changed"], changes, f"{why} These are the files that changed, with their bytes.")


def edit_once(learner, content, old, new):
    return use(learner, {"shop/a.txt": content}, ["read", "a.txt"], ["edit", "a.txt", old, new])[1]


def expect_out_of_reach(learner, layout, paths, why):
    """Each path names a file that holds "secret". The same path with ".new" after it names no file."""
    for path in paths:
        actions = (
            ["locate", path],
            ["read", path],
            ["edit", path, "secret", "x"],
            ["create", f"{path}.new", "x"],
        )
        for action, outcome in zip(actions, use(learner, layout, *actions), strict=True):
            expect_refused(outcome, f"{action[0]} got the path {action[1]!r}. {why}")


@rule("32.1")
def test_paths_inside(learner, rng):
    """A path inside the root is resolved, however it is written"""
    name = word(rng)
    paths = {
        f"src/{name}.py": f"src/{name}.py",
        f"src/../{name}.txt": f"{name}.txt",
        f"../shop/src/{name}.py": f"src/{name}.py",
        f"<disk>/shop/src/{name}.py": f"src/{name}.py",
        "notes..old.txt": "notes..old.txt",
        ".github/.gitignore": ".github/.gitignore",
        "prod.env": "prod.env",
    }
    outcomes = use(learner, {f"shop/src/{name}.py": "x"}, *(["locate", path] for path in paths))
    for (path, inside), outcome in zip(paths.items(), outcomes, strict=True):
        why = f"The root is <disk>/shop, and the path is {path!r}."
        expect_equal(returned(outcome, why), f"<disk>/shop/{inside}", why)


@rule("32.1")
def test_paths_outside(learner, rng):
    """A path that leaves the root is refused, also into a folder whose name starts like the root's"""
    name = word(rng)
    layout = {"shop/src/a.py": "x", name: "secret", f"shop-old/{name}": "secret"}
    paths = [f"../{name}", f"src/../../{name}", f"<disk>/{name}", f"../shop-old/{name}"]
    expect_out_of_reach(learner, layout, paths, "That is outside the root, <disk>/shop.")


@rule("32.1")
def test_protected_files(learner):
    """A .env file and all of .git are refused"""
    paths = [".env", "api/.env.local", ".git/config", "api/../.git/hooks/pre-commit"]
    layout = {f"shop/{path.removeprefix('api/../')}": "secret" for path in paths}
    expect_out_of_reach(learner, layout, paths, "That is protected.")


@rule("32.1")
def test_links_that_lead_away(learner, rng):
    """A link is judged by where it leads"""
    name = word(rng)
    layout = {f"home/{name}": "secret", "shop/.env": "secret", "shop/docs": {"link": "home"}}
    expect_out_of_reach(learner, layout, [f"docs/{name}"], "docs is a link to a folder outside the root.")
    targets = {"away": f"home/{name}", "settings": "shop/.env", "dangling": "home/nothing"}
    layout |= {f"shop/{link}": {"link": target} for link, target in targets.items()}
    actions = ["read", "away"], ["read", "settings"], ["create", "dangling", "x"], ["locate", "dangling"]
    for (method, link, *_), outcome in zip(actions, use(learner, layout, *actions), strict=True):
        expect_refused(outcome, f"{method} got {link!r}, which is a link to <disk>/{targets[link]}.")


@rule("32.1")
@stub_passes
def test_links_that_stay(learner, rng):
    """The root may be a link or lie under a protected name, and a link inside it works"""
    old, new = word(rng), word(rng) + "!"
    layout = {
        ".git/shop/a.txt": old,
        ".git/shop/b.txt": {"link": ".git/shop/a.txt"},
        "shop": {"link": ".git/shop"},
    }
    read, edit = use(learner, layout, ["read", "b.txt"], ["edit", "b.txt", old, new])
    why = "The root is <disk>/.git/shop, and b.txt is a link to a.txt beside it."
    expect_equal(returned(read, why), old, why)
    expect_changed(edit, {".git/shop/a.txt": new}, why)


@rule("32.2")
def test_read(learner, rng):
    """read gives the text from a line on, whatever its line ends"""
    lines = [f"  {word(rng)} café", f"page\x0cbreak \u2028 {word(rng)}", "", word(rng), f"{word(rng)} "]
    for end, last in (("\n", "\n"), ("\r\n", "\r\n"), ("\n", "")):
        layout = {"shop/a.txt": utf8(end.join(lines) + last), "shop/empty": ""}
        actions = ["read", "a.txt"], ["read", "a.txt", 2], ["read", "a.txt", 4], ["read", "empty"]
        *outcomes, empty = use(learner, layout, *actions)
        for first, outcome in zip((1, 2, 4), outcomes, strict=True):
            why = f"The lines end with {end!r}, and first_line is {first}."
            expect_equal(returned(outcome, why), "\n".join(lines[first - 1 :]) + last[-1:], why)
        expect_equal(returned(empty, "The file is empty."), "", "The file is empty.")


@rule("32.2")
def test_search(learner, rng):
    """search gives each line that has the exact text, with its path and number"""
    text = f"{word(rng)}.get("
    near_misses = f"{text.upper()}\n{text.replace('.', '_')}\n"
    layout = {
        "shop/b.py": f"{near_misses}  x = {text}1) + {text}2)\n",
        "shop/src/a.py": f"a\x0cb\r\n{text}\r\n\r\nlast {text}",
    }
    found, missing = use(learner, layout, ["search", text], ["search", "nowhere"])
    lines = [f"b.py:3:  x = {text}1) + {text}2)", f"src/a.py:2:{text}", f"src/a.py:4:last {text}"]
    why = f"The search is for {text!r}."
    expect_equal(str(returned(found, why)).removesuffix("\n"), "\n".join(lines), why)
    value = returned(missing, "No line has the text.")
    expect(
        isinstance(value, str) and ".py:" not in value, "No line has the text.", "text with no match", value
    )


@rule("32.2")
def test_search_stays_inside(learner, rng):
    """search does not look into protected files, or through links"""
    text = word(rng)
    layout = dict.fromkeys(["shop/.env", "shop/.git/config", "home/keys", "shop/a.txt"], text)
    [outcome] = use(learner, {**layout, "shop/keys": {"link": "home/keys"}}, ["search", text])
    why = "The text is in a.txt, and also in .env, in .git and behind a link."
    expect_equal(str(returned(outcome, why)).strip(), f"a.txt:1:{text}", why)


@rule("32.2")
def test_other_encodings(learner, rng):
    """A file that is not UTF-8 can be read and searched"""
    text = word(rng)
    outcomes = use(learner, {"shop/a.txt": f"caf\xe9\n{text}\n"}, ["read", "a.txt"], ["search", text])
    for outcome in outcomes:
        why = "The file is in Latin-1, so its byte 0xE9 is not UTF-8."
        expect(text in str(returned(outcome, why)), why, f"a result with {text!r}", outcome["value"])


@rule("32.3")
def test_long_results(learner, rng):
    """A long result is cut to max_chars and says so, and one that just fits is whole"""
    limit = rng.randrange(400, 900)
    lines = [f"{word(rng)} é hit" for _ in range(200)]
    texts = {"long": "\n".join(lines), "fits": "é" * limit, "one-more": "é" * (limit + 1)}
    layout = {f"shop/{name}": utf8(text) for name, text in texts.items()}
    actions = (
        ["read", "fits"],
        ["read", "long"],
        ["read", "one-more"],
        ["read", "long", 100],
        ["search", "hit"],
    )
    fits, *outcomes = use(learner, layout, *actions, max_chars=limit)
    why = f"The file has exactly max_chars ({limit}) characters."
    expect_equal(returned(fits, why), texts["fits"], why)
    matches = "\n".join(f"long:{number}:{line}" for number, line in enumerate(lines, 1))
    wholes = texts["long"], texts["one-more"], "\n".join(lines[99:]), matches
    for action, whole, outcome in zip(actions[1:], wholes, outcomes, strict=True):
        why = f"The whole result of {action} has {len(whole)} characters, and max_chars is {limit}."
        value = str(returned(outcome, why))
        expect(len(value) <= limit, why, f"at most {limit} characters", len(value))
        expect_equal(value[: limit - 200], whole[: limit - 200], f"{why} Its start must be kept.")
        expect("truncated" in value, f"{why} The model must learn that there is more.", '"truncated"', value)


@rule("32.3")
def test_files_that_cannot_be_shown(learner, rng):
    """A missing file, a folder, a huge file and a binary file are refused, and search skips them"""
    text = word(rng)
    start = f"{text}\n"
    layout = {
        "shop/binary": start + "x" * 9000 + "\0",
        "shop/huge": [start, LIMIT // len(start) + 1],
        "shop/src/ok": start,
    }
    kinds = {
        "nothing": "does not exist",
        "src": "is a folder",
        "huge": "is too big",
        "binary": "has a zero byte",
    }
    actions = [action for name in kinds for action in (["read", name], ["edit", name, text, "x"])]
    *outcomes, found = use(learner, layout, *actions, ["search", text])
    for (method, name, *_), outcome in zip(actions, outcomes, strict=True):
        expect_refused(outcome, f"{method} got a path that {kinds[name]}.")
    why = "The text is in src/ok, in a huge file and in a binary file."
    expect_equal(str(returned(found, why)).strip(), f"src/ok:1:{text}", why)


@rule("32.3")
def test_file_at_the_limit(learner):
    """A file of exactly MAX_FILE_BYTES can be read"""
    [outcome] = use(learner, {"shop/big": ["123456789\n", LIMIT // 10]}, ["read", "big", LIMIT // 10])
    why = "The file has exactly MAX_FILE_BYTES, and first_line is its last line."
    expect_equal(returned(outcome, why), "123456789\n", why)


@rule("32.4")
@stub_passes
def test_one_match(learner, rng):
    """The one match is replaced, and both texts are taken literally"""
    name = word(rng)
    before, after = "def total(cart):\n    ", "\n# end\n"
    for old, new in ((f"{name}(a[0]) * 2", r"\1 + '\n'"), (f"{name}\n    pass", "é"), (name, "")):
        outcome = edit_once(learner, before + old + after, old, new)
        expect_changed(
            outcome, {"shop/a.txt": utf8(before + new + after)}, f"The edit is {old!r} to {new!r}."
        )


@rule("32.4")
def test_not_one_match(learner, rng):
    """No match, several matches and an empty old text are refused"""
    name = word(rng)
    cases = [
        (f"{name} = 1\n", f"{name} = 2", "is not in the file"),
        (f"{name} = 1\n", f" {name} = 1 ", "is in the file only without the spaces at its ends"),
        (f"{name} = 1\nprint({name})\n", name, "is in the file twice"),
        (f"{name} === 1\n", "==", "is in the file at two places that overlap"),
        (f"{name}\n", "", "is empty"),
        ("", "", "is empty, and so is the file"),
    ]
    for content, old, why in cases:
        expect_refused(edit_once(learner, content, old, "x"), f"The old text {old!r} {why}.")


@rule("32.4")
def test_create(learner, rng):
    """create writes a new file with its folders, and never replaces one"""
    name, text = word(rng), f"{word(rng)} é\r\nb\n"
    actions = (
        ["create", f"docs/api/{name}", text],
        ["read", "a"],
        ["create", "a", text],
        ["create", "docs", ""],
    )
    made, _, file, folder = use(learner, {"shop/a": ""}, *actions)
    changes = {"shop/docs": {}, "shop/docs/api": {}, f"shop/docs/api/{name}": utf8(text)}
    expect_changed(made, changes, "The new file's folders do not exist yet.")
    expect_refused(file, "create got the path of an empty file that exists.")
    expect_refused(folder, "create got the path of a folder.")


@rule("32.4")
def test_text_that_cannot_be_written(learner, rng):
    """Text that UTF-8 cannot encode is refused before anything is touched"""
    old = word(rng)
    for half in ("\ud83d", "\udc80"):
        actions = ["read", "a"], ["edit", "a", old, f"x{half}"], ["create", "docs/b", f"x{half}"]
        for outcome in use(learner, {"shop/a": old}, *actions)[1:]:
            expect_refused(outcome, f"The text has half of a character, {half!r}, as a model may send.")


@rule("32.5")
def test_other_bytes_stay(learner, rng):
    """A byte order mark, Latin-1, mixed line ends and a missing last line end all survive"""
    old, new = word(rng), word(rng) + "!"
    files = {
        "starts with a byte order mark": "\xef\xbb\xbfa\n{}\n",
        "is in Latin-1": "caf\xe9\n{}\n",
        "has both kinds of line end": "a\r\nb\n{}\r\nc\rd\n",
        "has no line end after its last line": "a \t\n\n{}",
    }
    for why, content in files.items():
        outcome = edit_once(learner, content.format(old), old, new)
        expect_changed(outcome, {"shop/a.txt": content.format(new)}, f"The file {why}.")


@rule("32.5")
def test_windows_line_ends(learner, rng):
    """In a file with Windows line ends, an edit of several lines matches and keeps them"""
    a, b = word(rng), word(rng) + "!"
    for old, new in ((f"{a}\n{b}", f"{b}\n\n{a}"), (a, f"{a}\nmore"), (f"\n{b}\n", "\n")):
        text = f"top\n{a}\n{b}\nend\n"
        outcome = edit_once(learner, text.replace("\n", "\r\n"), old, new)
        expected = text.replace(old, new).replace("\n", "\r\n")
        expect_changed(
            outcome, {"shop/a.txt": expected}, f"Lines end with '\\r\\n'. The edit is {old!r} to {new!r}."
        )


@rule("32.5")
def test_short_and_long_files(learner, rng):
    """An edit keeps the file's kind of line end, however many lines come before it"""
    a = word(rng)
    for end in ("\n", "\r\n"):
        for lines in (0, 1, 300):
            before = f"# 1{end}" * lines
            outcome = edit_once(learner, f"{before}{a}{end}", a, f"{a}\nmore")
            why = f"Lines end with {end!r}, and {lines} come before the match. The edit adds a line."
            expect_changed(outcome, {"shop/a.txt": f"{before}{a}{end}more{end}"}, why)


@rule("32.5")
def test_never_half_written(learner, rng):
    """A file gets its new content in one step"""
    old = word(rng)
    actions = ["read", "a"], ["edit", "a", old, "x"], ["create", "b", old]
    for method, outcome in zip(("edit", "create"), use(learner, {"shop/a": old}, *actions)[1:], strict=True):
        why = (
            f"{method} opened these files for writing, or removed them. A crash just then would damage them."
        )
        expect_equal(outcome["exposed"], [], why)


@rule("32.6")
def test_not_read(learner, rng):
    """A file that this Workspace has not read cannot be edited"""
    old = word(rng)
    cases = {
        "It was never read.": [],
        "Only a search has seen it.": [["search", old]],
        "Only another file of the same name and content was read.": [["read", "src/a"]],
        "Only another Workspace has read it.": [["read", "a"], ["new workspace"]],
    }
    for why, before in cases.items():
        outcome = use(learner, {"shop/a": old, "shop/src/a": old}, *before, ["edit", "a", old, "x"])[-1]
        expect_refused(outcome, f"The model edits a file. {why}")


@rule("32.6")
def test_changed_since(learner, rng):
    """A file that someone changed is refused until it is read again"""
    old = word(rng)
    edit = ["edit", "a", old, "x"]
    for theirs in (f"{old} = 2\n", f"{old} = 1\r\n"):
        actions = ["read", "a"], ["someone writes", "a", theirs], edit, edit, ["read", "a"], edit
        _, first, second, _, third = use(learner, {"shop/a": f"{old} = 1\n"}, *actions)
        why = f"After the read, someone changed the file to {theirs!r}."
        expect_refused(first, why)
        expect_refused(second, f"{why} The model sent the same edit again.")
        expect_changed(third, {"shop/a": theirs.replace(old, "x")}, f"{why} Then it was read again.")


@rule("32.6")
@stub_passes
def test_still_as_it_was_seen(learner, rng):
    """The Workspace's own changes, another path, a partial read and a save with no change are all fine"""
    old = word(rng)
    text = f"top\n{old}\n"
    cases = {
        "It was read from its second line on.": [["read", "a", 2]],
        "It was read as 'src/../a'.": [["read", "src/../a"]],
        "This Workspace made the last edit.": [["read", "a"], ["edit", "a", "top", "new top"]],
        "An edit before it was refused.": [["read", "a"], ["edit", "a", "nowhere", "x"]],
        "Someone saved it with the same bytes.": [["read", "a"], ["someone writes", "a", text]],
    }
    for why, before in cases.items():
        returned(use(learner, {"shop/a": text, "shop/src/b": ""}, *before, ["edit", "a", old, "x"])[-1], why)
    outcome = use(learner, {"shop/a": ""}, ["create", "b", old], ["edit", "b", old, "x"])[-1]
    expect_changed(outcome, {"shop/b": "x"}, "This Workspace created the file.")
