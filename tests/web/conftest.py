import os
from pathlib import Path

import pytest

from tests.conftest import ROOT
from tests.web.launch import browsing, hosting, serving
from thusly.web.allowance import Allowance
from thusly.web.site import PYODIDE, write_site

HERE = Path(__file__).parent
# However slow the machine, an endless rule must still be running when a test presses Stop.
TIMEOUT = 600


@pytest.fixture(scope="session")
def workbench():
    with serving("--timeout", TIMEOUT) as started:
        yield started


@pytest.fixture(scope="session")
def client(workbench):
    with workbench.client() as opened:
        yield opened


@pytest.fixture(scope="session")
def pyodide():
    folder = Path(os.environ.get("THUSLY_PYODIDE", ROOT / "node_modules" / "pyodide"))
    if not folder.is_dir():
        reason = f"Pyodide is absent: run `npm install --no-save --prefix . pyodide@{PYODIDE}`"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    return folder


@pytest.fixture(scope="session")
def site(pyodide, tmp_path_factory):
    """The address of a site with its own runtime, in a subfolder of a plain file server."""
    top = tmp_path_factory.mktemp("host")
    write_site(str(top / "course" / "lab"), (), str(pyodide), Allowance(TIMEOUT, 1000))
    (top / "blank.html").write_text('<!doctype html><link rel="icon" href="course/lab/icon.svg">')
    with hosting(top) as address:
        yield f"{address}/course/lab/"


# Playwright holds an event loop for as long as it is open, so it ends with each module.
@pytest.fixture(scope="module")
def browser(chromium):
    from playwright.sync_api import expect

    expect.set_options(timeout=int(os.environ.get("THUSLY_PATIENCE_MS", 60_000)))
    with browsing(chromium) as launched:
        yield launched


class Profile:
    """A browser profile. Anything on a console, or sent to another host, is a complaint."""

    def __init__(self, browser, address):
        viewport = {"width": 1280, "height": 720}
        self.context = browser.new_context(base_url=address, viewport=viewport)
        self.context.set_default_timeout(int(os.environ.get("THUSLY_PATIENCE_MS", 60_000)))
        self.complaints = []
        self.context.on("console", self._note_message)
        self.context.on("weberror", lambda error: self.complaints.append(error.error.stack))
        self.context.on("response", self._note_failure)
        self.context.on("request", self._note_foreign)

    def add_script(self, name):
        self.context.add_init_script(path=HERE / name)

    def check(self):
        complaints, self.complaints = self.complaints, []
        assert complaints == []

    def _note_message(self, message):
        # Some tests end the server on purpose.
        if "net::ERR_CONNECTION" not in message.text:
            self.complaints.append(message.text)

    def _note_failure(self, reply):
        if reply.status >= 400:
            self.complaints.append(f"{reply.status} {reply.url}")

    def _note_foreign(self, request):
        if not request.url.startswith(("http://127.0.0.1:", "blob:")):
            self.complaints.append(request.url)


@pytest.fixture
def fresh_page(browser):
    """Gives a page at an address, each time in a new profile."""
    profiles = []

    def open_page(address):
        profiles.append(Profile(browser, address))
        profiles[-1].add_script("holding.js")
        return profiles[-1].context.new_page()

    yield open_page
    for profile in profiles:
        profile.context.close()
    for profile in profiles:
        profile.check()


@pytest.fixture
def served_page(fresh_page, workbench):
    return fresh_page(workbench.address)


@pytest.fixture(scope="module")
def site_profile(browser, site):
    """Python takes seconds to start, so one tab keeps Web Workers and lends them to the rest."""
    profile = Profile(browser, site)
    profile.add_script("lending.js")
    profile.add_script("holding.js")
    profile.context.new_page().goto("/blank.html")
    return profile


@pytest.fixture
def site_page(site_profile):
    lender = site_profile.context.pages[0]
    lender.evaluate("localStorage.clear()")
    yield site_profile.context.new_page()
    for each in site_profile.context.pages[1:]:
        each.close()
    site_profile.check()


@pytest.fixture(params=["served", "site"])
def page(request):
    """A page with empty storage, once from `thusly serve` and once from a static site."""
    return request.getfixturevalue(f"{request.param}_page")
