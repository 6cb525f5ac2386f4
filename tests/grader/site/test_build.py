"""What `agentlab site` writes."""

import json
import re
import shutil
import sys
import urllib.request

import pytest

from benchmarks.lab_page import served
from grader.errors import InputError
from grader.site import parts
from grader.site.build import build_site
from tests.helpers import AGENT, KEY, ROOT, STARTER, agentlab, unwrapped, write_files
from tests.test_distribution import SECRET, assert_no_solution_in, members_of
from tests.test_docs import STEP

pytestmark = pytest.mark.slow


def contents_of(site):
    [path] = site.glob("assets/course-*/course.json")
    return json.loads(path.read_bytes())


def test_the_site_holds_the_course_s_handout_and_no_secret(lab):
    suite = "steps/01_parse/test_secret.py"
    hidden = f'import pytest\n@pytest.mark.hidden\n@pytest.mark.rule("1.1")\ndef test_it(): "{SECRET}"\n'
    course = f'title = "Agents <101>"\nseed = "{SECRET}"\n[steps]\n1 = 4\n2 = 6\n'
    write_files(lab, {"course.toml": course, suite: hidden, AGENT: KEY})
    agentlab("site", "--course", "course.toml", "--out", "site", cwd=lab)
    agentlab("handout", "--course", "course.toml", cwd=lab)

    [packed] = lab.glob("site/assets/course-*/handout.zip")
    assert members_of(packed) == members_of(lab / "handout.zip")
    contents = contents_of(lab / "site")
    files = members_of(packed) | {str(p): p.read_bytes() for p in lab.glob("site/**/*") if p.is_file()}
    assert_no_solution_in({name: data for name, data in files.items() if "/python-" not in name})
    assert not any(SECRET.encode() in data for data in files.values())
    assert [(step["number"], step["points"]) for step in contents["steps"]] == [(1, 4), (2, 6)]
    assert "<title>Agents &lt;101&gt;</title>" in (lab / "site/index.html").read_text()


def test_a_step_that_is_added_appears(lab):
    agentlab("verify", 11, "--write", cwd=write_files(lab, STEP))
    agentlab("site", "--out", "site", cwd=lab)
    [step] = [step for step in contents_of(lab / "site")["steps"] if step["number"] == 11]
    assert (step["title"], len(step["hints"]), step["needs"]) == ("Privacy", 3, "")
    assert [rule["number"] for rule in step["stubs"][0]["rules"] if rule["number"]] == ["11.1", "11.2"]


def test_the_first_ten_steps_need_no_computer(site):
    needs = {step["number"]: step["needs"] for step in contents_of(site)["steps"]}
    assert not any(needs[number] for number in range(1, 11))
    assert (needs[26], needs[27]) == ("threads", "processes")
    assert contents_of(site)["starter"][AGENT] == STARTER.decode()


def test_a_new_build_replaces_only_its_own_files(site, handout, tmp_path):
    out = write_files(shutil.copytree(site, tmp_path / "site"), {"assets/mine/a.txt": "a", "CNAME": "b"})
    build_site(handout | {"docs/new.md": b"new"}, out)
    [packed] = out.glob("assets/course-*/handout.zip")
    assert "docs/new.md" in members_of(packed)
    assert (out / "assets/mine/a.txt").exists() and (out / "CNAME").exists()


def test_someone_else_s_page_is_not_overwritten(handout, tmp_path):
    write_files(tmp_path, {"index.html": "mine"})
    with pytest.raises(InputError, match="is not Agent Lab's"):
        build_site(handout, tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["index.html"]


def test_it_asks_where_the_site_should_go():
    assert "Give --out DIR" in unwrapped(agentlab("site", status=2))


def test_the_server_leads_to_the_site(site):
    with served(site, "/a-course/") as url, urllib.request.urlopen(url.removesuffix("a-course/")) as reply:
        assert (reply.url, reply.read()) == (url, (site / "index.html").read_bytes())


def test_the_browser_has_the_versions_that_grade():
    pins = set(re.findall(r"(?m)^[\w-]+==\S+", (ROOT / "web/wheels.lock").read_text()))
    assert pins and pins <= set(re.findall(r"(?m)^[\w-]+==\S+", (ROOT / "requirements.lock").read_text()))


def test_a_failed_fetch_says_why_and_leaves_nothing_in_the_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    refusing = [sys.executable, "-c", "raise SystemExit('no registry')"]
    monkeypatch.setattr(parts, "_installed_node", lambda: (refusing, refusing))
    with pytest.raises(InputError, match="npm said:\nno registry"):
        parts.fetched_parts()
    assert list((tmp_path / "agentlab").iterdir()) == []
