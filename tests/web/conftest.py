import pytest

from tests.web.launch import browsing, serving


@pytest.fixture(scope="session")
def workbench():
    # However slow the machine, an endless rule must still be running when a test presses Stop.
    with serving("--timeout", 600) as started:
        yield started


@pytest.fixture(scope="session")
def client(workbench):
    with workbench.client() as opened:
        yield opened


# Playwright holds an event loop for as long as it is open, so it ends with each module.
@pytest.fixture(scope="module")
def browser(chromium):
    from playwright.sync_api import expect

    expect.set_options(timeout=60_000)
    with browsing(chromium) as launched:
        yield launched


@pytest.fixture
def page(browser, workbench):
    """A page with empty storage. Anything on its console, or sent to another host, is a failure."""
    viewport = {"width": 1440, "height": 900}
    opened = browser.new_context(base_url=workbench.address, viewport=viewport).new_page()
    opened.set_default_timeout(60_000)
    complaints = []

    def note_foreign(request):
        if not request.url.startswith(("http://127.0.0.1:", "blob:")):
            complaints.append(request.url)

    opened.on("console", lambda message: complaints.append(message.text))
    opened.on("pageerror", lambda error: complaints.append(error.stack))
    opened.on("response", lambda reply: reply.status >= 400 and complaints.append(reply.text()))
    opened.on("request", note_foreign)
    yield opened
    opened.context.close()
    assert complaints == []
