import json

import pytest

from grader.api import expect, expect_equal

rule, stub_passes = pytest.mark.rule, pytest.mark.stub_passes
TOPICS = ["customs", "damage", "invoices", "pallets", "recalls", "returns", "samples", "tariffs"]
SYSTEM = "You work on the {desk}."


def made_up(rng, count):
    """Skills in the order of their names."""
    return [
        {
            "name": f"{topic}-{rng.randrange(10, 100)}",
            "description": f"Use it for case {rng.randrange(10**5, 10**6)}.",
            "body": f"# Steps\n\nQuote {{form}} {rng.randrange(10**6, 10**7)}, café.\n\n  - Then wait.",
        }
        for topic in sorted(rng.sample(TOPICS, count))
    ]


def skill_md(name, description, body="Do it."):
    return f"---\nname: {name}\ndescription: {description}\n---\n{body}\n"


def utf8(text):
    """The text's bytes, as a layout holds them."""
    return text.encode().decode("latin-1")


def find(learner, layout):
    seen = learner.run("find", layout=layout).value
    for skill in seen["skills"]:
        for key in ("description", "body"):
            skill[key] = str(skill[key]).replace("\r\n", "\n").strip()
    return seen["skills"], seen["reports"]


def expect_skipped(learner, rng, cases):
    """Each case is a folder's name, its SKILL.md, and what is wrong with it."""
    good = f"zz-{rng.randrange(100)}"
    for folder, text, why in cases:
        skills, reports = find(
            learner, {f"{folder}/SKILL.md": text, f"{good}/SKILL.md": skill_md(good, "Fine.")}
        )
        why = f"The skill in the folder {folder!r} is broken: {why}."
        expect_equal([skill["name"] for skill in skills], [good], f"{why} The one after it is fine.")
        expect(len(reports) == 1 and folder in reports[0], why, "one report, with the folder's name", reports)


def calls(*pairs):
    """A question, a reply with these calls, and their results."""
    made = [
        {"id": f"call_{n}", "type": "function", "function": {"name": name, "arguments": arguments}}
        for n, (name, arguments) in enumerate(pairs)
    ]
    results = [{"role": "tool", "tool_call_id": call["id"], "content": '"loaded"'} for call in made]
    return [*question("Help me."), {"role": "assistant", "content": None, "tool_calls": made}, *results]


def loads(*skills):
    return calls(*(("load_skill", json.dumps({"name": skill["name"]})) for skill in skills))


def question(text):
    return [{"role": "user", "content": text}]


def prompts(learner, skills, *conversations):
    whole = [[{"role": "system", "content": SYSTEM}, *messages] for messages in conversations]
    found = learner.run("prompts", system=SYSTEM, skills=skills, conversations=whole).value
    for prompt in found:
        expect(isinstance(prompt, str), "system_prompt must return text.", "a string", prompt)
    return found


def expect_bodies(prompt, skills, loaded, why):
    counts = {skill["name"]: prompt.count(skill["body"]) for skill in skills}
    expected = {skill["name"]: int(skill in loaded) for skill in skills}
    expect_equal(counts, expected, f"{why} This is how often each skill's body is in the prompt.")


def read(learner, layout, paths, folder="skills/returns"):
    outcomes = learner.run("read", layout=layout, folder=folder, paths=paths).value
    if outcomes is None:
        pytest.skip("this system allows no links")
    return outcomes


@rule("34.1")
def test_finds_skills(learner, rng):
    """Each folder with a SKILL.md is a skill, in the order of their names"""
    skills = made_up(rng, 6)
    layout = {f"{each['name']}/SKILL.md": utf8(skill_md(**each)) for each in rng.sample(skills, 6)}
    expected = [{**each, "folder": each["name"]} for each in skills]
    expect_equal(find(learner, layout), (expected, []), "These are the skills, and the reports.")


@rule("34.1")
def test_other_things(learner, rng):
    """Other files and folders are passed over in silence"""
    [skill] = made_up(rng, 1)
    layout = {
        "README.md": "About these skills.",
        "SKILL.md": skill_md("disk", "Not in a folder of its own."),
        "drafts/notes.md": "Nothing yet.",
        "drafts/deep/SKILL.md": skill_md("deep", "Too far down."),
        f"{skill['name']}/SKILL.md": utf8(skill_md(**skill)),
    }
    skills, reports = find(learner, layout)
    why = f"Only {skill['name']} is directly in the folder and has a SKILL.md."
    expect_equal([each["name"] for each in skills], [skill["name"]], why)
    expect_equal(reports, [], f"{why} Nothing is broken, so there is nothing to report.")


@rule("34.1")
def test_files_as_people_write_them(learner, rng):
    """Real YAML, other keys, "---" in the text, Windows line ends and a byte order mark all work"""
    [skill] = made_up(rng, 1)
    name, description, body = skill.values()
    plain = skill_md(name, description, body)
    cases = [
        ("has Windows line ends", plain.replace("\n", "\r\n"), {}),
        ("starts with a byte order mark", f"\ufeff{plain}", {}),
        ("has a folded description", skill_md(name, ">\n  One\n  two.", body), {"description": "One two."}),
        ("has --- in its description", skill_md(name, '"A: b --- c"', body), {"description": "A: b --- c"}),
        ("has a line of --- in its body", skill_md(name, description, "A\n---\nB"), {"body": "A\n---\nB"}),
        ("has other keys", plain.replace("name:", "license: MIT\nmetadata:\n  version: '1'\nname:"), {}),
        ("ends with the second ---", f"---\nname: {name}\ndescription: {description}\n---", {"body": ""}),
    ]
    for why, text, changes in cases:
        found = find(learner, {f"{name}/SKILL.md": utf8(text)})
        expect_equal(found, ([{**skill, "folder": name, **changes}], []), f"The file {why}: {text!r}.")


@rule("34.2")
def test_broken_files(learner, rng):
    """A file that cannot be read as a skill is named and skipped"""
    name = made_up(rng, 1)[0]["name"]
    cases = [
        ("", "its file is empty"),
        ("# Just a heading\n", "it has no YAML"),
        (f"Intro\n{skill_md(name, 'Fine.')}", "its first line is not ---"),
        (f"---\nname: {name}\ndescription: Fine.\n", "it has no second ---"),
        (skill_md(name, "[unclosed"), "its YAML is not valid"),
        (
            skill_md(name, "!!python/name:os.sep"),
            "its YAML asks for a Python object, which safe_load refuses",
        ),
        ("---\n- a list\n---\n", "its YAML is a list"),
        ("---\n---\n", "its YAML is empty"),
        (skill_md(name, "caf\xe9"), "it is not UTF-8"),
    ]
    expect_skipped(learner, rng, [(name, text, why) for text, why in cases])


@rule("34.2")
def test_bad_names_and_descriptions(learner, rng):
    """A name or a description that the format does not allow is named and skipped"""
    name = made_up(rng, 1)[0]["name"]
    bad_names = [name.title(), f"-{name}", f"{name}-", f"a--{name}", f"a_{name}", name.ljust(65, "x")]
    cases = [
        *((bad, skill_md(bad, "Fine."), "the format does not allow that name") for bad in bad_names),
        (name, skill_md("other", "Fine."), "its name is not its folder's"),
        ("2031", skill_md("2031", "Fine."), "YAML reads its name as a number"),
        (name, "---\ndescription: Fine.\n---\n", "it has no name"),
        (name, f"---\nname: {name}\n---\n", "it has no description"),
        (name, skill_md(name, '" "'), "its description is blank"),
        (name, skill_md(name, "[a, b]"), "its description is a list"),
        (name, skill_md(name, "x" * 1025), "its description has 1,025 characters"),
    ]
    expect_skipped(learner, rng, cases)


@rule("34.2")
def test_at_the_limits(learner):
    """The longest and shortest names, and the longest description, are allowed"""
    names = ["3d", "a", "b" * 64]
    skills, _ = find(learner, {f"{name}/SKILL.md": utf8(skill_md(name, "é" * 1024)) for name in names})
    expect_equal([skill["name"] for skill in skills], names, "Each description has 1,024 characters.")


@rule("34.3")
def test_names_and_descriptions(learner, rng):
    """The prompt lists every skill, and has no body yet"""
    skills = made_up(rng, 3)
    skills[1]["description"] = " ".join([skills[1]["description"]] * 30)
    [prompt] = prompts(learner, skills, question("Hello."))
    expect(prompt.startswith(SYSTEM), "The job's own prompt comes first.", f"{SYSTEM!r} at the start", prompt)
    for text in (skill[key] for skill in skills for key in ("name", "description")):
        expect(text in prompt, "The model chooses a skill by its name and description.", repr(text), prompt)
    expect_bodies(prompt, skills, [], "No skill is loaded.")


@rule("34.3")
@stub_passes
def test_no_skills(learner):
    """With no skills, the prompt is unchanged"""
    expect_equal(prompts(learner, [], question("Hello.")), [SYSTEM], "There are no skills.")


@rule("34.4")
def test_loaded_bodies(learner, rng):
    """Each loaded skill's body is there once, however long ago it was loaded"""
    skills = a, b, c = made_up(rng, 3)
    answer = [{"role": "assistant", "content": "Done.", "tool_calls": None}]
    cases = [
        (loads(b), [b], "One skill was loaded."),
        (loads(c, a), [a, c], "One reply loaded two skills."),
        ([*loads(a), *answer, *loads(a)], [a], "One skill was loaded twice."),
        ([*loads(c), *answer * 30, *loads(b)], [b, c], "One skill was loaded for an earlier question."),
        (question("A new customer."), [], "This is another conversation, in which nothing was loaded."),
    ]
    found = prompts(learner, skills, *(messages for messages, _, _ in cases))
    for prompt, (_, loaded, why) in zip(found, cases, strict=True):
        expect_bodies(prompt, skills, loaded, why)
        for skill in skills:
            expect(skill["description"] in prompt, f"{why} All stay listed.", skill["description"], prompt)


@rule("34.4")
def test_calls_that_load_nothing(learner, rng):
    """Only a call of load_skill with a skill's exact name loads it"""
    skills = a, b = made_up(rng, 2)
    name = a["name"]
    arguments = ["", None, f'{{"name": "{name}', f'"{name}"', f'["{name}"]', f'{{"skill": "{name}"}}']
    arguments += [json.dumps({"name": value}) for value in (f"{name}-old", [name], None)]
    cases = {f"load_skill got the arguments {each!r}.": calls(("load_skill", each)) for each in arguments}
    cases["Another tool got the skill's name."] = calls(
        *((tool, json.dumps({"name": name})) for tool in ("find_order", "read_skill_file"))
    )
    cases["The user only wrote about it."] = question(f'load_skill {{"name": "{name}"}}')
    found = prompts(learner, skills, *([*messages, *loads(b)] for messages in cases.values()))
    for why, prompt in zip(cases, found, strict=True):
        expect_bodies(prompt, skills, [b], f"{why} Then {b['name']} was loaded.")


@rule("34.4")
@stub_passes
def test_same_text(learner, rng):
    """The prompt stays the same while no other skill is loaded"""
    skills = a, b, _ = made_up(rng, 3)
    start = loads(b, a)
    first, *later = prompts(learner, skills, start, [*start, *question("More.")], [*start, *loads(b)])
    expect_equal(
        later, [first, first], "No other skill was loaded, and a change would lose the prompt cache."
    )


@rule("34.5")
def test_resource(learner, rng):
    """A file of the skill is read, at any depth"""
    text = f"Form {rng.randrange(10**6)}, café. " * 200
    paths = ["references/forms.md", "references/../references/forms.md", "v1..2.md"]
    layout = {f"skills/returns/{path}": utf8(text) for path in (paths[0], paths[2])}
    for path, outcome in zip(paths, read(learner, layout, paths), strict=True):
        expect_equal(outcome, {"value": text}, f"The path {path!r} is a file of the skill.")


@rule("34.5")
def test_linked_skill(learner, rng):
    """The skill's folder may be a link"""
    text = f"Form {rng.randrange(10**6)}."
    layout = {"shared/returns/a.md": text, "skills/returns": {"link": "shared/returns"}}
    expect_equal(
        read(learner, layout, ["a.md"]), [{"value": text}], "skills/returns links to shared/returns."
    )


@rule("34.6")
@stub_passes
def test_not_a_file_of_the_skill(learner):
    """A path that leaves the skill's folder, or names no text file, is refused"""
    layout = dict.fromkeys(
        ["keys", "skills/damage/a.md", "skills/returns-old/a.md", "skills/returns/d/a.md"], "x"
    )
    layout["skills/returns/logo.png"] = "\x89PNG"
    paths = [
        "../../keys",
        "<disk>/keys",
        "../damage/a.md",
        "../returns-old/a.md",
        "missing.md",
        "d",
        "logo.png",
    ]
    for path, outcome in zip(paths, read(learner, layout, paths), strict=True):
        expect(
            "refused" in outcome,
            f"The skill is skills/returns, and the path is {path!r}.",
            "ValueError",
            outcome,
        )


@rule("34.6")
@stub_passes
def test_link_that_leads_away(learner):
    """A link out of the skill's folder is refused"""
    layout = {
        "home/keys": "x",
        "skills/returns/a.md": {"link": "home/keys"},
        "skills/returns/d": {"link": "home"},
    }
    paths = ["a.md", "d/keys"]
    for path, outcome in zip(paths, read(learner, layout, paths), strict=True):
        expect(
            "refused" in outcome, f"Through a link, {path!r} leads out of the skill.", "ValueError", outcome
        )
