"""A network of a test's own, with nothing but loopback. There the shipped ports and addresses work unchanged."""

import ctypes
import socket
import socketserver
import struct
import subprocess
import threading
from contextlib import contextmanager
from types import SimpleNamespace

from tests.deployment.compose import services
from tests.support.postgres import open_folder
from tests.support.servers import wait_until

_CLONE_NEWNET = 0x40000000


@contextmanager
def own_network():
    """Moves this thread, and so the threads and processes that it starts. Needs root."""
    libc = ctypes.CDLL(None, use_errno=True)
    with open("/proc/thread-self/ns/net") as home:
        assert libc.unshare(_CLONE_NEWNET) == 0, f"No network namespace: errno {ctypes.get_errno()}"
        try:
            subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
            yield
        finally:
            assert libc.setns(home.fileno(), _CLONE_NEWNET) == 0


def listens(host, port):
    with socket.socket() as probe:
        return probe.connect_ex((host, port)) == 0


@contextmanager
def in_background(server):
    with server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


class _Names(socketserver.BaseRequestHandler):
    """Stands in for Docker's DNS: `replica` has the addresses in `server.replicas`, and no other name exists."""

    def handle(self):
        query, channel = self.request
        question = query[12 : query.index(0, 12) + 5]
        found = list(self.server.replicas) if question.startswith(b"\x07replica\x00") else []
        head = query[:2] + struct.pack("!5H", 0x8180 if found else 0x8183, 1, len(found), 0, 0)
        answers = [struct.pack("!3HIH", 0xC00C, 1, 1, 600, 4) + socket.inet_aton(address) for address in found]
        channel.sendto(head + question + b"".join(answers), self.client_address)


@contextmanager
def proxy():
    """nginx, by compose's command and on the file that compose mounts. Use it inside `own_network`."""
    service = services("postgres")["proxy"]
    (mounted,), (port,) = service["volumes"], service["ports"]
    with open_folder() as folder, in_background(socketserver.UDPServer(("127.0.0.11", 53), _Names)) as names:
        names.replicas, log = [], folder / "log"
        places = {mounted["target"]: mounted["source"], "/tmp": folder}
        with log.open("ab") as output:
            nginx = subprocess.Popen([places.get(w, w) for w in service["command"]], stdout=output, stderr=output)
        try:
            wait_until(lambda: listens("127.0.0.1", port["target"]) or nginx.poll() is not None)
            assert nginx.poll() is None, log.read_text()
            yield SimpleNamespace(url=f"http://127.0.0.1:{port['target']}", replicas=names.replicas, log=log.read_text)
        finally:
            nginx.terminate()
            nginx.wait()
