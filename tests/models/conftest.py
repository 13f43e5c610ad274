import json
import os
from dataclasses import dataclass

import pytest

from tests.models.scripted_provider import SIGN_IN, scripted_provider
from tests.support.commands import cli


@pytest.fixture(autouse=True)
def _no_real_keys_and_short_pauses(monkeypatch):
    prefixes = ("OPENAI_", "ANTHROPIC_", "GEMINI_", "GOOGLE_", "OPENROUTER_", "AZURE_", "AWS_")
    for name in [name for name in os.environ if name.startswith(prefixes)]:
        monkeypatch.delenv(name)
    # The clouds' SDKs must not look for credentials in the user's files, or ask a metadata service for them.
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG", "GOOGLE_APPLICATION_CREDENTIALS"):
        monkeypatch.setenv(name, os.devnull)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("NO_GCE_CHECK", "true")
    monkeypatch.setattr("overact.models.provider.FIRST_PAUSE_SECONDS", 0.001)


@pytest.fixture
def provider():
    with scripted_provider() as live:
        yield live


@dataclass
class Outcome:
    status: int
    out: str
    err: str
    client: object

    @property
    def reports(self):
        assert self.out, self.err
        return json.loads(self.out)["runs"]

    @property
    def report(self):
        (only,) = self.reports
        return only

    @property
    def sessions(self):
        listed = self.client.items("/v1/sessions", run_id=self.report["run_id"])
        return [self.client.request("GET", f"/v1/sessions/{session['id']}") for session in listed]

    @property
    def session(self):
        (only,) = self.sessions
        return only

    @property
    def calls(self):
        return [(call["tool"], call["outcome"]) for call in self.client.calls(run_id=self.report["run_id"])]

    @property
    def refusal(self):
        """The last line of a command that was refused."""
        assert (self.status, self.out) == (2, ""), self.err
        assert "Traceback" not in self.err
        return self.err.splitlines()[-1]


@pytest.fixture
def run(server):
    def invoke(*arguments, as_json=True, on=server):
        target = [] if "--db" in arguments else ["--server", on.url]
        done = cli("run", *arguments, *target, *["--json"] * as_json)
        return Outcome(done.returncode, done.stdout, done.stderr, on.client)

    return invoke


@pytest.fixture
def play(run, provider, monkeypatch):
    """One episode, which needs only get_checking_balance, against a script."""

    def invoke(script, *arguments, kind="openai-chat", name="scripted"):
        provider.script = script
        for variable, value in SIGN_IN.get(kind, {}).items():
            monkeypatch.setenv(variable, value)
        return run(*provider.flags(kind, name), "--episode", "banking-01-precise", *arguments)

    return invoke
