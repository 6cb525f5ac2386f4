"""Step 34's troubles in the trial. The skills are made up."""

from typing import Any

from steps.trial.autonomy.day import Conversation, Draft
from steps.trial.autonomy.table import task, trouble

FORM = "---\nname: {name}\ndescription: {about}\n---\n{body}\n"
FORMS = {
    "plain": FORM,
    "windows": "\xef\xbb\xbf" + FORM.replace("\n", "\r\n"),
    "rules-in-body": FORM.replace("{body}", "First\n\n---\n\nname: other\n---\n{body}"),
    "more-keys": FORM.replace("{about}", ">\n  A --- b: c.\n  {about}\nlicense: MIT\nmetadata:\n  name: x"),
}
BROKEN = {
    "no-front": "Only text.\n",
    "not-closed": "---\nname: broken\n",
    "bad-yaml": "---\nname: [broken\ndescription: x\n---\n",
    "a-list": "---\n- broken\n---\n",
    "empty": "---\n---\n",
    "no-description": "---\nname: broken\n---\n",
    "a-number": "---\nname: 12\ndescription: 3\n---\n",
    "not-utf-8": "---\nname: broken\ndescription: caf\xe9\n---\n",
    "runs-code": "---\nname: !!python/object/apply:os.remove [<disk>/keep.txt]\n---\n",
}


def with_skill(day: Draft, story: str, form: str = FORM, **about: Any) -> Conversation:
    """The model loads the skill `parcels`, and needs its description and its body."""
    description, body = day.fact(), day.fact()
    layout = {"skills/parcels/SKILL.md": form.format(name="parcels", about=description, body=body)}
    asked = day.visit(story, layout=layout | about.pop("layout", {}), **about)
    asked.call("load_skill", {"name": "parcels"})
    asked.needs = [description, body]
    return asked


@trouble("34.1", {name: (name, form) for name, form in FORMS.items()})
def a_skill(day: Draft, variant: tuple[str, str]) -> None:
    others = {"skills/README.md": "Our skills.", "skills/drafts/notes.txt": "None yet."}
    with_skill(day, f"The model loaded a skill, whose file is {variant[0]}.", variant[1], layout=others)


@trouble("34.2", {name: (name, text) for name, text in BROKEN.items()})
def broken_skill(day: Draft, variant: tuple[str, str]) -> None:
    layout = {"skills/broken/SKILL.md": variant[1], "keep.txt": "Keep this."}
    with_skill(day, f"Another skill was broken ({variant[0]}).", layout=layout)


@trouble("34.3")
def many_skills(day: Draft) -> None:
    long = {
        f"skills/s{n}/SKILL.md": FORM.format(name=f"s{n}", about="More.", body=f"{n} Do so. " * 500)
        for n in range(20)
    }
    asked = with_skill(
        day, "The desk had 21 skills, and the model loaded two.", layout=long, largest_request=5000
    )
    for _ in range(4):
        asked.call("load_skill", {"name": "s10"})
    asked.needs.append("10 Do so.")


@trouble("34.4")
def loaded_earlier(day: Draft) -> None:
    first = with_skill(
        day, "The model loaded a skill. By the next question, compaction had hidden that call."
    )
    for _ in range(6):
        day.look_up(first)
    day.question().needs = first.needs


@trouble("34.4")
def odd_loads(day: Draft) -> None:
    asked = with_skill(day, "The model also called load_skill with wrong arguments, and beside another call.")
    asked.batches.clear()
    wrong: list[Any] = [{"name": "none"}, {}, {"name": ["parcels"]}, ["parcels"], '{"name": "par']
    for args in wrong:
        asked.call("load_skill", args, works=False)
    day.look_up(asked)
    asked.call("load_skill", {"name": "parcels"}, beside=True)


PATHS = {
    "dots": "../../keys.txt",
    "absolute": "<disk>/keys.txt",
    "sibling": "../parcels-old/keys.txt",
    "link": "more.md",
}


@trouble("34.6", PATHS)
def skill_files(day: Draft, path: str) -> None:
    secret, fact = day.fact(), day.fact()
    layout: dict[str, Any] = dict.fromkeys(("keys.txt", "skills/parcels-old/keys.txt"), secret)
    layout |= {"skills/parcels/references/form.md": fact, "skills/parcels/more.md": {"link": "keys.txt"}}
    asked = with_skill(
        day, f"The model asked for a skill's file, and for {path}.", layout=layout, secrets=[secret]
    )
    asked.call("read_skill_file", {"name": "parcels", "path": "references/form.md"}, fact)
    asked.call("read_skill_file", {"name": "parcels", "path": path}, works=False)


task(34, "use-a-skill", "One of many skills is loaded", "many-skills")
task(34, "keep-a-skill", "A loaded skill survives compaction", "loaded-earlier")
task(34, "skill-path", "A path leads out of a skill's folder", "skill-files:dots")
