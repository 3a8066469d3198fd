import io
import runpy

from tests.conftest import ROOT


def test_alerts_come_and_go_across_restarts(tmp_path, monkeypatch, capsys):
    main = runpy.run_path(str(ROOT / "examples" / "monitor" / "monitor.py"))["main"]

    def told(*events):
        lines = "".join(f"2026-01-05T{event}\n" for event in events)
        monkeypatch.setattr("sys.stdin", io.StringIO(lines))
        main(str(tmp_path / "monitor.db"))
        return capsys.readouterr().out.splitlines()

    assert told("09:00 ann", "09:01 ann bob") == []
    assert told("09:02 ann") == ["alert raised for ann", "paging about ann"]
    assert told("09:03 ann", "09:06") == []
    assert told("09:07") == ["alert withdrawn for ann"]
    assert told("09:07 ann") == ["alert raised for ann", "paging about ann"]
