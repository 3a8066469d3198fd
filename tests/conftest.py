import io
import json
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from thusly.cli.main import run

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

ROOT = Path(__file__).resolve().parent.parent


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def thusly_cli(capsys, monkeypatch):
    """Runs a `thusly` command line in this process."""

    def invoke(*arguments, input=None):
        monkeypatch.setattr("sys.stdin", io.StringIO(input or ""))
        capsys.readouterr()
        status = run([str(argument) for argument in arguments])
        return Result(status, *capsys.readouterr())

    return invoke


@pytest.fixture(scope="session")
def suites():
    """Other people's test files, which are kept beside the project and not in it."""
    folder = Path(os.environ.get("THUSLY_SUITES", ROOT.parent / "shared" / "suites"))
    if not folder.is_dir():
        _absent("the outside test suites are absent; set THUSLY_SUITES to their folder")
    return folder


def _absent(reason):
    """Skip a test that lacks what it needs, except in CI, which must have everything."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def required_program(title, *names):
    """The path of a program that tests compare with or drive. Only CI must have it."""
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        _absent(f"{title} is not installed")
    return path


@pytest.fixture(scope="session")
def swipl():
    return required_program("SWI-Prolog", "swipl")


@pytest.fixture(scope="session")
def firefox():
    return required_program("Firefox", "firefox-esr", "firefox")


@pytest.fixture(scope="session")
def chromium():
    return required_program("Chromium", "chromium", "chromium-browser", "google-chrome")
