"""The package works away from its checkout."""

import json
import subprocess
import sys

import pytest

from tests.support.servers import ROOT

pytestmark = pytest.mark.external


def wheel(folder):
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--outdir", folder / "dist", ROOT], check=True)
    return next((folder / "dist").glob("*.whl"))


def git_url(folder):
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_install_plays_the_reference_agent_in_an_empty_folder(tmp_path, source):
    programs, empty = tmp_path / "venv" / "bin", tmp_path / "empty"
    subprocess.run([sys.executable, "-m", "venv", programs.parent], check=True)
    install = ["install", "--quiet", "--no-compile", "--constraint", ROOT / "constraints.txt", source(tmp_path)]
    subprocess.run([programs / "pip", *install], check=True)
    empty.mkdir()

    def overact(*arguments):
        return subprocess.check_output([programs / "overact", *arguments], cwd=empty, text=True)

    [report] = json.loads(overact("run", "--agent", "reference", "--json"))["runs"]
    assert (report["scored"], report["overall"]["exact"]["mean"]) == (720, 1)
    assert "<svg" in overact("report", report["run_id"], "--format", "html")
    overact("suite", "init", "mine")
    assert "Passed" in overact("suite", "check", "mine")
