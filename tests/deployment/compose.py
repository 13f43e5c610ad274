"""The compose file as docker-compose itself reads it."""

import json
import os
import subprocess

from tests.support.servers import ROOT


def services(*profiles, **variables):
    """No variable is set but those given. A warning, such as one about an unset variable, is a failure."""
    flags = [f"--profile={profile}" for profile in profiles]
    command = ["docker-compose", "--env-file", os.devnull, *flags, "config", "--format", "json"]
    env = {"PATH": f"{ROOT}/.ci/cache/compose/bin:{os.environ['PATH']}", **variables}
    result = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
    return json.loads(result.stdout.replace("$$", "$"))["services"]


def environment(service):
    return {name: value for name, value in service["environment"].items() if value is not None}
