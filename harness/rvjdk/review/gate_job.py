"""Runs upstream's gate beside the rest of a review."""

import contextlib
import threading
from collections.abc import Callable, Iterator
from multiprocessing.pool import ThreadPool

from rvjdk.base import ui
from rvjdk.request import Request
from rvjdk.tools.build.upstream_gate.model import GateResult
from rvjdk.tools.build.upstream_gate.runner import Change, run_gate

_TITLE = "Compiling the edited files as upstream's gate does"
_LONGEST_STOP = 2
# In this time the gate finds that it has nothing to compile, or has compiled the same before.
_QUICK = 0.5


class _Stopped(Exception):
    pass


@contextlib.contextmanager
def gate_meanwhile(change: Change | None, request: Request) -> Iterator[Callable[[], GateResult | None]]:
    """Yields a function that waits for the result. With one worker, the gate starts only then."""
    stop = threading.Event()

    def tick() -> None:
        if stop.is_set():
            raise _Stopped

    def run() -> GateResult | None:
        return run_gate(change, max(request.workers - 1, 1), tick, fresh=request.fresh) if change else None

    with ThreadPool(1) as pool:
        jobs = [pool.apply_async(run)] if request.workers > 1 else []

        def wait() -> GateResult | None:
            if not jobs:
                jobs.append(pool.apply_async(run))
            jobs[0].wait(_QUICK)
            with ui.progress(_TITLE, quiet=jobs[0].ready()):
                return jobs[0].get()

        try:
            yield wait
        finally:
            stop.set()
            for job in jobs:
                job.wait(_LONGEST_STOP)
