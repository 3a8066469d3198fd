"""`--scheduler` on Dask clusters that are not fit to work. Each is in this process, on loopback."""

import builtins
import re

import pytest

from thusly.cli import executors

dask = pytest.importorskip("dask")
distributed = pytest.importorskip("distributed")


@pytest.fixture
def decide(thusly_cli, tmp_path, monkeypatch):
    monkeypatch.setattr(executors, "_DASK_WAIT_SECONDS", 2)
    (tmp_path / "a.rules").write_text("record n(id: int). rule r: if n(X) then m(X).")
    (tmp_path / "n.csv").write_text("id\n1\n2\n3\n")

    def one_message(address):
        cases = ["--facts", f"n={tmp_path}/n.csv", "--each", "id", "--scheduler", address]
        result = thusly_cli("run", tmp_path / "a.rules", *cases)
        assert (result.status, result.err.count("error:")) == (2, 1), result.err
        assert "Traceback" not in result.err
        return result.err

    # Closing a cluster whose scheduler has gone waits this long for it.
    with dask.config.set({"distributed.comm.timeouts.connect": "2s"}):
        yield one_message


def cluster_of(workers):
    local = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    return distributed.LocalCluster(
        n_workers=workers, threads_per_worker=1, processes=False, silence_logs=50, **local
    )


def test_a_scheduler_without_workers_is_not_waited_for(decide):
    with cluster_of(0) as cluster:
        assert "has had no workers" in decide(cluster.scheduler_address)
        secure = cluster.scheduler_address.replace("tcp:", "tls:")
        assert "needs TLS certificates" in decide(secure)


@pytest.mark.parametrize(
    ("versions", "words"),
    [
        ([None, None], "scheduler at .* cannot import Thusly"),
        ([executors.__version__, None], "worker at .* cannot import Thusly"),
        ([executors.__version__, "0.0.1"], "worker at .* has Thusly 0.0.1"),
    ],
)
def test_a_machine_without_this_thusly_is_named(decide, monkeypatch, versions, words):
    monkeypatch.setattr(builtins, "versions_in_turn", [*versions], raising=False)

    def resolve_name(name):
        if (version := builtins.versions_in_turn.pop(0)) is None:
            raise ModuleNotFoundError(name)
        return version

    monkeypatch.setattr(executors, "resolve_name", resolve_name)
    with cluster_of(1) as cluster:
        assert re.search(words, decide(cluster.scheduler_address))


@pytest.mark.parametrize(("lost", "words"), [("scheduler", "was lost"), ("worker", "no workers")])
def test_a_cluster_that_is_lost_is_not_blamed_on_the_cases(decide, monkeypatch, lost, words):
    require_ready = executors._Cluster.require_ready
    with cluster_of(1) as cluster:

        def then_lose_it(self):
            require_ready(self)
            cluster.sync(
                cluster.scheduler.close if lost == "scheduler" else cluster.workers[0].close
            )

        monkeypatch.setattr(executors._Cluster, "require_ready", then_lose_it)
        assert words in decide(cluster.scheduler_address)
