"""Where `thusly run --each` decides its cases: here, in a pool of processes, or on Dask."""

from __future__ import annotations

import logging
import multiprocessing
import signal
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, ProcessPoolExecutor
from contextlib import contextmanager, suppress
from importlib import import_module
from pkgutil import resolve_name
from typing import Any

from thusly import __version__
from thusly.api.batch import CHUNKS_AHEAD
from thusly.core.errors import Error

_DASK_WAIT_SECONDS = 10
_VERSION = "thusly:__version__"


@contextmanager
def executor_for(jobs: int | None, scheduler: str | None) -> Iterator[Executor | None]:
    if jobs and scheduler:
        raise Error("--jobs and --scheduler are alternatives", hint="Give one of them.")
    if scheduler:
        with _dask_quietened(), _Cluster(scheduler) as cluster:
            cluster.require_ready()
            yield cluster
    elif jobs and jobs > 1:
        with _pool(jobs) as pool:
            yield pool
    else:
        yield None


@contextmanager
def _pool(jobs: int) -> Iterator[Executor]:
    pool = ProcessPoolExecutor(
        # More would have no chunk to work on, and all are started at once.
        min(jobs, CHUNKS_AHEAD),
        # Forking is unsafe beside the progress bar's thread, and Windows cannot.
        multiprocessing.get_context("spawn"),
        # Ctrl-C reaches every process, and only this one should answer it.
        initializer=signal.signal,
        initargs=(signal.SIGINT, signal.SIG_IGN),
    )
    try:
        yield pool
    except BaseException:
        for worker in multiprocessing.active_children():
            worker.terminate()
        raise
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def _dask_quietened() -> Iterator[None]:
    """Dask logs a traceback for each failure that is reported here in one message."""
    before = logging.root.manager.disable
    logging.disable(logging.CRITICAL)
    try:
        yield
    finally:
        logging.disable(before)


class _Cluster(Executor):
    """A Dask cluster as an executor that breaks down when its scheduler or all its workers go."""

    def __init__(self, address: str) -> None:
        try:
            distributed = import_module("distributed")
        except ImportError:
            hint = "Run `pip install distributed`."
            raise Error("--scheduler needs the `dask` extra", hint=hint) from None
        self.address = address
        try:
            self.client = distributed.Client(
                address, timeout=_DASK_WAIT_SECONDS, set_as_default=False
            )
        except Exception as error:
            if address.startswith(("tls:", "wss:")) and "ssl_context" in str(error).lower():
                hint = "Name them in Dask's configuration, under `distributed.comm.tls`."
                raise Error(f"{address} needs TLS certificates", hint=hint) from None
            raise Error(f"cannot reach a Dask scheduler at {address}: {error}") from None

    def require_ready(self) -> None:
        """Refuse a cluster on which every case would fail or wait for ever."""
        try:
            self.wait_for_a_worker()
            try:
                of_scheduler = self.client.run_on_scheduler(resolve_name, _VERSION)
            except ImportError:
                of_scheduler = None
            of_workers = self.client.run(resolve_name, _VERSION, on_error="return")
        except BrokenExecutor as error:
            raise Error(str(error), hint=f"Start one: dask worker {self.address}") from None
        except (OSError, CancelledError):
            raise Error(str(self.lost())) from None
        versions = {f"scheduler at {self.address}": of_scheduler}
        versions |= {f"worker at {address}": each for address, each in of_workers.items()}
        for machine, version in versions.items():
            if version != __version__:
                has = f"has Thusly {version}" if type(version) is str else "cannot import Thusly"
                hint = f"Install Thusly {__version__} for the scheduler and every worker."
                raise Error(f"the Dask {machine} {has}", hint=hint)

    def wait_for_a_worker(self) -> None:
        try:
            self.client.wait_for_workers(1, timeout=_DASK_WAIT_SECONDS)
        except TimeoutError:
            raise BrokenExecutor(
                f"the Dask scheduler at {self.address} has had no workers"
                f" for {_DASK_WAIT_SECONDS} s"
            ) from None

    def lost(self) -> BrokenExecutor:
        return BrokenExecutor(f"the Dask scheduler at {self.address} was lost")

    @contextmanager
    def watched(self) -> Iterator[None]:
        """A context in which a failure of the connection is the cluster's, and not a case's."""
        try:
            yield
        except Exception as error:
            if self.client.status != "running" or isinstance(error, OSError | CancelledError):
                raise self.lost() from None
            raise

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        with self.watched():
            return _DaskFuture(self, self.client.submit(function, *args, pure=False, **kwargs))

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        with suppress(Exception):
            self.client.close()


class _DaskFuture:
    """A Dask future that does not wait for workers that have gone."""

    def __init__(self, cluster: _Cluster, future: Any) -> None:
        self._cluster = cluster
        self._future = future

    def result(self) -> Any:
        with self._cluster.watched():
            while True:
                with suppress(TimeoutError):
                    return self._future.result(timeout=_DASK_WAIT_SECONDS / 5)
                self._cluster.wait_for_a_worker()

    def cancel(self) -> None:
        """Nothing is to be done: closing the client drops its work."""
