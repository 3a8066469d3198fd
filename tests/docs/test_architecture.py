import re

from tests.conftest import ROOT


def test_every_file_that_the_architecture_names_is_there():
    page = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    paths = re.findall(r"`(\w[\w/]*(?:\.py|/))`", page)
    places = (ROOT / "src" / "thusly", ROOT)
    assert len(paths) > 50
    assert [path for path in paths if not any((each / path).exists() for each in places)] == []
