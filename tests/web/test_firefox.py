"""The page in Firefox, driven over WebDriver BiDi, as Playwright cannot drive a stock Firefox."""

import json
import re
import subprocess
import time
from contextlib import contextmanager

from websockets.sync.client import connect

CONTROL, ENTER, TAB = "\ue009", "\ue007", "\ue004"
# Without these Firefox calls its maker's hosts.
OFFLINE = {
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "app.update.enabled": False,
    "app.normandy.enabled": False,
    "browser.region.network.url": "",
    "browser.safebrowsing.downloads.enabled": False,
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "browser.newtabpage.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.update.enabled": False,
    "extensions.systemAddon.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
}


def eventually(read, condition):
    deadline = time.monotonic() + 90
    while not condition(value := read()):
        assert time.monotonic() < deadline, value
        time.sleep(0.1)
    return value


class Tab:
    def __init__(self, socket):
        self._socket = socket
        self.call("session.new", capabilities={})
        self.context = self.call("browsingContext.getTree")["contexts"][0]["context"]

    def call(self, method, **params):
        self._socket.send(json.dumps({"id": 1, "method": method, "params": params}))
        reply = json.loads(self._socket.recv(timeout=120))
        assert reply["type"] == "success", reply
        return reply["result"]

    def evaluate(self, expression):
        target = {"context": self.context}
        return self.call(
            "script.evaluate", expression=expression, target=target, awaitPromise=False
        )["result"]

    def find(self, selector, text=""):
        found = f"""[...document.querySelectorAll({json.dumps(selector)})]
            .find((each) => (each.value || each.textContent).includes({json.dumps(text)}))"""
        node = eventually(lambda: self.evaluate(found), lambda value: "sharedId" in value)
        return {"sharedId": node["sharedId"]}

    def click(self, selector, text=""):
        origin = {"type": "element", "element": self.find(selector, text)}
        move = {"type": "pointerMove", "x": 0, "y": 0, "origin": origin}
        self._perform(
            "pointer",
            [move, *({"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp"))],
        )

    def type(self, text, held=""):
        presses = [("keyDown", key) for key in held]
        presses += [(kind, key) for key in text for kind in ("keyDown", "keyUp")]
        presses += [("keyUp", key) for key in held]
        self._perform("key", [{"type": kind, "value": key} for kind, key in presses])

    def _perform(self, kind, actions):
        source = {"type": kind, "id": kind, "actions": actions}
        self.call("input.performActions", context=self.context, actions=[source])


@contextmanager
def firefox_tab(executable, folder):
    profile = folder / "profile"
    profile.mkdir()
    downloads = {
        "browser.download.folderList": 2,
        "browser.download.dir": str(folder),
        "browser.download.alwaysOpenPanel": False,
    }
    lines = (
        f"user_pref({json.dumps(k)}, {json.dumps(v)});\n" for k, v in (OFFLINE | downloads).items()
    )
    (profile / "user.js").write_text("".join(lines))
    command = [
        executable,
        "--headless",
        "--no-remote",
        "--profile",
        profile,
        "--remote-debugging-port",
        "0",
        "about:blank",
    ]
    log = folder / "firefox.log"
    with (
        log.open("w") as output,
        subprocess.Popen(command, stdout=output, stderr=output) as process,
    ):
        try:
            address = eventually(lambda: re.search(r"ws://127\.0\.0\.1:\d+", log.read_text()), bool)
            with connect(f"{address[0]}/session", proxy=None) as socket:
                yield Tab(socket)
        finally:
            process.terminate()


def test_loading_editing_saving_and_a_board(firefox, workbench, tmp_path):
    (tmp_path / "own").mkdir()
    file = tmp_path / "own" / "pets.pl"
    file.write_text("cat(zoë).\r\n", encoding="utf-16", newline="")
    with firefox_tab(firefox, tmp_path) as tab:
        tab.call(
            "browsingContext.navigate",
            context=tab.context,
            url=f"{workbench.address}/#rules",
            wait="complete",
        )
        tab.call(
            "input.setFiles",
            context=tab.context,
            element=tab.find("input[type=file]"),
            files=[str(file)],
        )
        tab.click(".sheet textarea", "zoë")
        tab.type(f"pet(X) :-{ENTER}ca{TAB}(X).{ENTER}x")
        tab.type("z", held=CONTROL)
        tab.type("s", held=CONTROL)
        saved = tmp_path / "pets.pl"
        text = eventually(lambda: saved.exists() and saved.read_text(encoding="utf-8"), bool)
        assert text == "cat(zoë).\npet(X) :-\n  cat(X).\n"
        tab.click("[name=goal]")
        tab.type(f"pet(X){ENTER}")
        tab.find(".answer", "X = zoë")

        tab.click("nav a", "Wumpus")
        tab.click(".toggle", "breeze")
        tab.click(".square[data-square='2,1']")
        tab.find(".square[data-square='3,1']", "56%")
        tab.call("browsingContext.reload", context=tab.context, wait="complete")
        tab.find(".square[data-square='2,1']", "breeze")
