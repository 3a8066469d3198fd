"""Starting the real command and a browser, for tests, the benchmark and the README's picture."""

import re
import subprocess
import sys
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import httpx
import psutil

# Without these Chromium calls its maker's hosts as it starts.
OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


class Workbench(NamedTuple):
    address: str
    process: subprocess.Popen

    @property
    def port(self):
        return int(self.address.rpartition(":")[2])

    def client(self):
        # A proxy named in the environment must not come between.
        return httpx.Client(base_url=self.address, trust_env=False, timeout=60)

    def processes(self):
        server = psutil.Process(self.process.pid)
        return [server, *server.children(recursive=True)]


@contextmanager
def serving(*arguments, program=(sys.executable, "-m", "thusly"), **options):
    command = [*program, "serve", "--no-browser", "--port", "0"]
    with subprocess.Popen(
        [*command, *map(str, arguments)], stderr=subprocess.PIPE, text=True, **options
    ) as process:
        try:
            announcement = process.stderr.readline()
            address = re.search(r"http://127\.0\.0\.1:\d+", announcement)
            assert address, announcement + process.stderr.read()
            yield Workbench(address[0], process)
        finally:
            process.terminate()


class _Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def hosting(folder):
    """A plain file server on loopback, as `python -m http.server` is."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Quiet, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@contextmanager
def browsing(executable):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=OFFLINE)
