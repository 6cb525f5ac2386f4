import nbformat
import pytest
from nbclient import NotebookClient

import transcripts
from fake_client import FakeChatServer
from tests.helpers import environment
from tests.loopback import serving

pytestmark = pytest.mark.slow
RUNS = ("dimuon", "tauon", "jpsi-decay", "docs-search")


def executed(lab, **env):
    notebook = nbformat.read(lab / "lab/workshop.ipynb", as_version=4)
    NotebookClient(notebook).execute(cwd=lab / "lab", env=environment(**env))
    return "".join(output.text for cell in notebook.cells for output in cell.get("outputs", []))


def test_it_runs_offline_on_the_learners_own_code(solved_lab):
    said = executed(solved_lab)
    assert all(part in said for part in ("Offline", "90.910", "thinks ", "2.903e-13", "1.5448", "trigger.md"))
    assert said.count("checks pass") == said.count("✓") == 5


def test_it_runs_before_anything_is_written(lab):
    said = executed(lab)
    assert "We ran pdg_lookup" in said and "Step 2 is not written yet" in said and "✓" not in said


def test_it_runs_live_when_an_endpoint_is_set(solved_lab):
    by_hand = transcripts.load("dimuon")["turns"][:2]
    server = FakeChatServer(by_hand + [turn for name in RUNS for turn in transcripts.load(name)["turns"]])
    with serving(server) as url:
        assert "Live, on tiny" in executed(solved_lab, AGENT_BASE_URL=url, AGENT_MODEL="tiny")
    assert server.played == server.turns
