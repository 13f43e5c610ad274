"""The Dockerfile's instructions, carried out with no container engine.

A folder stands for the image's /app and /data, and Debian's python3 for the base image's. Commands run as the
Dockerfile's user, who can read neither the checkout nor root's Python.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
from contextlib import contextmanager
from fnmatch import fnmatch
from pathlib import Path

from tests.support.servers import ROOT

_OWN_PATH = re.compile(r"(?<![\w./])/(?:app|data)\b")


def instructions():
    text = (ROOT / "Dockerfile").read_text().replace("\\\n", " ")
    return re.findall(r"^([A-Z]+) +(.*)", text, re.MULTILINE)


def is_ignored(path):
    """By .dockerignore: the last pattern that matches the path, or a folder above it, decides."""
    parts, ignored = Path(path).relative_to(ROOT).parts, False
    for line in re.findall(r"^[^#\n].*", (ROOT / ".dockerignore").read_text(), re.MULTILINE):
        pattern = line.removeprefix("!")
        if any(fnmatch(part, pattern.removeprefix("**/")) for part in (parts if "**/" in pattern else parts[:1])):
            ignored = pattern == line
    return ignored


class Image:
    def __init__(self, folder):
        self.folder, self.workdir, self.user = folder, folder, "0:0"
        self.env = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin"}
        (folder / "hosts").write_text("127.0.0.1 localhost overact\n")
        for name, text in instructions():
            getattr(self, f"_{name.lower()}")(text)

    def inside(self, text):
        return _OWN_PATH.sub(lambda found: f"{self.folder}{found[0]}", text)

    def run(self, command, env):
        return subprocess.run(**self._container(command, env), capture_output=True, text=True, timeout=600)

    @contextmanager
    def started(self, env):
        log = self.folder / "log"
        with log.open("wb") as output:
            process = subprocess.Popen(**self._container(self.command, env), stdout=output, stderr=output)
        process.output = log.read_text
        try:
            yield process
        finally:
            process.terminate()
            process.wait()

    def _container(self, command, env):
        """With a hosts file of its own, in which the service's name leads to loopback."""
        own_hosts = [
            "unshare",
            "--mount",
            "sh",
            "-c",
            'mount --bind "$0" /etc/hosts && exec "$@"',
            self.folder / "hosts",
        ]
        env = self.env | {name: self.inside(value) for name, value in env.items()}
        return {"args": [*own_hosts, *self._as_user(command)], "env": env, "cwd": self.workdir}

    def _as_user(self, command):
        user, group = self.user.split(":")
        return ["setpriv", f"--reuid={user}", f"--regid={group}", "--clear-groups", *map(self.inside, command)]

    def _run(self, text):
        for_pip = {k: v for k, v in os.environ.items() if re.search("^PIP_|^SSL_|_CA_BUNDLE$|_PROXY$", k.upper())}
        subprocess.run(self._as_user(["sh", "-c", text]), env=for_pip | self.env, cwd=self.workdir, check=True)

    def _copy(self, text):
        owner, *sources, target = text.split()
        destination = self.workdir / target
        destination.mkdir(parents=True, exist_ok=True)
        for source in (ROOT / name for name in sources):
            assert not is_ignored(source)
            if source.is_dir():
                shutil.copytree(source, destination, dirs_exist_ok=True, ignore=_ignored_among)
            else:
                shutil.copy(source, destination)
        subprocess.run(["chown", "-R", owner.removeprefix("--chown="), destination], check=True)

    def _env(self, text):
        for name, _, value in (pair.partition("=") for pair in shlex.split(text)):
            self.env[name] = re.sub(r"\$(\w+)", lambda found: self.env[found[1]], self.inside(value))

    def _from(self, text):
        assert re.fullmatch(r"python:[\d.]+-slim", text)

    def _user(self, text):
        self.user = text

    def _workdir(self, text):
        self.workdir = Path(self.inside(text))

    def _volume(self, text):
        self.volume = Path(self.inside(text))

    def _expose(self, text):
        self.port = int(text)

    def _healthcheck(self, text):
        self.health_check = ["sh", "-c", text.partition(" CMD ")[2]]

    def _cmd(self, text):
        self.command = json.loads(text)


def _ignored_among(folder, names):
    return [name for name in names if is_ignored(Path(folder, name))]
