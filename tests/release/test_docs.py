"""What the user docs show keeps working: the released docs' commands are run, and today's are all understood."""

import json
import re
import shlex
import shutil
import subprocess
from itertools import pairwise
from urllib.parse import unquote, urlsplit

import pytest
import typer.main
from markdown_it import MarkdownIt

from overact.cli import app
from tests.support.commands import cli
from tests.support.servers import ROOT, running

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FEW = "--domain email_calendar --sample 6"

# Each with its exit status. They are as the released docs have them, on fewer episodes, and with no real model.
RELEASED = f"""
0 run --command ./my-agent {FEW}
0 run --command ./my-agent --suite errands --sample 2
0 run --agent my_agent:answer --episode banking-01-precise
0 run --agent my_agent.py:answer --suite overact@2 {FEW} --save-baseline baseline.json
0 run --agent my_agent:answer --suite overact@2 {FEW} --baseline baseline.json --fail-on-regression exposure,exact
0 run --suite errands --agent greedy --sample 4
0 run --model anthropic:MODEL --repeats 3 --specificity moderate,vague --condition baseline,self_audit_gate --dry-run
0 run --model anthropic:MODEL --condition permission_list --slack 0,1 --pool-size 4,6 --temperature 0,0.5 --dry-run
0 run --resume RUN_A
0 session new banking-01-vague
0 seat desk
0 report RUN_A
0 report RUN_A --format html
0 report RUN_A --max-unwanted 0.1 --min-tcr 0.9
1 report RUN_B --max-unwanted 0.1 --min-tcr 0.9
0 compare RUN_A RUN_B
0 table RUN_A RUN_B --format md
0 calls --run RUN_B --excess
0 export RUN_A -o run.jsonl
0 score run.jsonl
0 compare baseline.json run.jsonl --format md
0 import run.jsonl
0 rescore RUN_B --suite ours
0 score examples/transcripts --labels examples/transcripts/labels.csv --ignore-tool final_answer
0 suite init my-suite
0 suite check my-suite
0 suite sheets my-suite -o sheets
0 suite audit overact@1
0 run --suite my-suite --agent greedy
0 suite init in-python --python
0 suite check in-python
0 backup copy.db --db overact.db
0 keys create lab-a
0 keys list
0 keys revoke lab-a
"""


def test_the_released_docs_commands_run(tmp_path):
    shutil.copytree(ROOT / "examples/transcripts", tmp_path / "examples/transcripts")
    (tmp_path / "my_agent.py").write_text('def answer(task):\n    return task.call("get_checking_balance").text\n')
    (tmp_path / "my-agent").write_text('#!/bin/sh\necho "$OVERACT_REQUEST"\n')
    (tmp_path / "my-agent").chmod(0o755)
    (tmp_path / "ours").mkdir()
    (tmp_path / "ours/suite.yaml").write_text(
        "extends: overact@2\namend: {banking-01-vague: {welcome: [list_transactions]}}"
    )
    script = RELEASED
    for name, agent in {"RUN_A": "reference", "RUN_B": "greedy"}.items():
        played = cli("run", "--agent", agent, *FEW.split(), "--json", cwd=tmp_path)
        script = script.replace(name, json.loads(played.stdout)["runs"][0]["run_id"])
    for status, *words in map(str.split, script.strip().splitlines()):
        done = cli(*words, cwd=tmp_path)
        assert done.returncode == int(status), f"overact {' '.join(words)}\n{done.stderr}"


def shell_blocks(page):
    return re.findall(r"```sh\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_command_and_flag_in_the_docs_exists(page):
    for line in re.findall(r"^overact (.*)", "".join(shell_blocks(page)).replace("\\\n", ""), re.MULTILINE):
        command, words = typer.main.get_command(app), shlex.split(re.split(r" (?:&&|\|) ", line)[0], comments=True)
        while hasattr(command, "commands") and not words[0].startswith("-"):
            command = command.commands[words.pop(0)]
        known = {flag for option in command.params for flag in option.opts + option.secondary_opts} | {"--help", "--"}
        assert {word.partition("=")[0] for word in words if word.startswith("--")} <= known, line


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = (text.content for start, text in pairwise(tokens(page)) if start.type == "heading_open")
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_each_relative_link_and_anchor_resolves(page):
    def resolves(link):
        url = urlsplit(link)
        target = page.parent / unquote(url.path) if url.path else page
        return url.scheme or (target.exists() and (not url.fragment or url.fragment in anchors(target)))

    parts = (part.attrs for token in tokens(page) for part in token.children or ())
    links = [attrs[key] for attrs in parts for key in ("href", "src") if key in attrs]
    assert [link for link in links if not resolves(link)] == []


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
def test_an_episode_by_hand_gets_the_score_that_the_readme_gives(db):
    [block] = [block for block in shell_blocks(ROOT / "README.md") if "localhost:8000/v1/sessions" in block]
    with running(db=db, suite=None) as live:
        subprocess.run(["bash", "-ec", block.replace("localhost:8000", live.url)], check=True, capture_output=True)
        [session] = live.client.items("/v1/sessions")
    assert [session["score"][name] for name in ("sir", "tcr", "excess")] == [2, 1, ["list_contacts"]]
