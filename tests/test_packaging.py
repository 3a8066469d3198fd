"""What is built must work without the checkout."""

import os
import re
import shutil
import subprocess
import sys
import tarfile
import zipfile

import pytest
from pygments.lexers import get_lexer_for_filename

from tests.conftest import ROOT, required_program


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """A wheel that was built from the sdist, unpacked."""
    folder = tmp_path_factory.mktemp("packaging")
    build = [sys.executable, "-m", "hatchling", "build", "--directory", folder, "--target"]
    subprocess.run([*build, "sdist"], cwd=ROOT, check=True, capture_output=True)
    with tarfile.open(next(folder.glob("*.tar.gz"))) as sdist:
        sdist.extractall(folder / "sdist", filter="data")
    subprocess.run(
        [*build, "wheel"], cwd=next((folder / "sdist").iterdir()), check=True, capture_output=True
    )
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(folder / "site")
    return folder / "site"


def test_the_wheel_holds_every_file_and_runs_the_worlds(installed):
    source = ROOT / "src"
    files = [path for path in source.rglob("*") if path.is_file() and path.suffix != ".pyc"]
    assert [path for path in files if not (installed / path.relative_to(source)).exists()] == []

    def python(*arguments):
        environment = {**os.environ, "PYTHONPATH": str(installed), "PYTHONUTF8": "1"}
        options = {"env": environment, "cwd": installed.parent, "input": "safe 1 1\n"}
        return subprocess.check_output([sys.executable, *arguments], encoding="utf-8", **options)

    assert python("-c", "import thusly; print(thusly.__file__)").startswith(str(installed))
    assert "18 blocks" in python("-m", "thusly", "city", "--from", "0A", "--to", "9J")
    assert "1, 8, 3, 4, 9, 2" in python("-m", "thusly", "knight")
    assert "is safe" in python("-m", "thusly", "wumpus")


def test_pygments_finds_the_lexer_by_a_file_name():
    assert type(get_lexer_for_filename("orders.rules")).__module__.startswith("thusly")


def test_the_description_for_a_package_index_has_no_relative_link(installed):
    metadata = next(installed.glob("*.dist-info/METADATA")).read_text("utf-8")
    assert "tutorial (`docs/tutorial.md`)" in metadata.lower()
    assert re.findall(r"\]\((?!https?:|#)[^)]*\)", metadata) == []


def test_a_checkout_on_windows_leaves_the_scripts_runnable(tmp_path):
    git = [required_program("Git", "git"), "-c", "core.autocrlf=true"]
    shutil.copy(ROOT / ".gitattributes", tmp_path)
    shutil.copy(ROOT / "scripts" / "test", tmp_path)
    for step in "init", "add .", "checkout-index --all --prefix=out/":
        subprocess.run([*git, *step.split()], cwd=tmp_path, check=True, capture_output=True)
    assert b"\r" not in (tmp_path / "out" / "test").read_bytes()
