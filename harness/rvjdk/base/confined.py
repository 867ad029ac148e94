"""Runs work in a child process, with limits on its time and its memory."""

import gc
import os
import resource
import signal
import traceback
from collections.abc import Callable, Iterable
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import Generic, NamedTuple, NoReturn, TypeVar

from rvjdk.base.errors import HarnessError, RvjdkError
from rvjdk.base.log import ignoring, swallowed

T = TypeVar("T")
_OUT_OF_MEMORY = 3


class Limits(NamedTuple):
    cpu_seconds: int
    megabytes: int


class Harvest(NamedTuple, Generic[T]):
    """`exceeded` names the limit that ended the work, if one did."""

    items: list[T]
    exceeded: str


def run_confined(work: Callable[[], Iterable[T]], limits: Limits) -> Harvest[T]:
    """What `work` yields before it ends or meets a limit. It sees this process's memory, and cannot change it."""
    reader, writer = Pipe(duplex=False)
    if (child := os.fork()) == 0:
        reader.close()
        _be_child(work, limits, writer)
    writer.close()
    items = []
    try:
        with reader, ignoring(EOFError, OSError):
            while True:
                items.append(reader.recv())
    except BaseException:
        os.kill(child, signal.SIGKILL)
        raise
    finally:
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if items and isinstance(items[-1], RvjdkError):
        raise items[-1]
    if status == -signal.SIGXCPU:
        return Harvest(items, f"{limits.cpu_seconds} CPU-seconds")
    # A C++ library may abort when it cannot allocate.
    if status in (_OUT_OF_MEMORY, -signal.SIGABRT):
        return Harvest(items, f"{limits.megabytes:,} MB of memory")
    if status:
        raise HarnessError(f"a process of rvjdk's ended with status {status}")
    return Harvest(items, "")


def _be_child(work: Callable[[], Iterable[T]], limits: Limits, writer: Connection) -> NoReturn:
    status = 1
    try:
        # The work is short-lived, and the collector would copy every page of the parent's.
        gc.disable()
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGXCPU):
            signal.signal(number, signal.SIG_DFL)
        _lower(resource.RLIMIT_CORE, 0)
        _lower(resource.RLIMIT_CPU, limits.cpu_seconds)
        _lower(resource.RLIMIT_DATA, limits.megabytes << 20)
        for item in work():
            writer.send(item)
        status = 0
    except Exception as error:
        swallowed(error)
        if isinstance(error, MemoryError) or "out of memory" in str(error):
            status = _OUT_OF_MEMORY
        else:
            writer.send(error if isinstance(error, RvjdkError) else HarnessError(traceback.format_exc(limit=-4)))
    finally:
        os._exit(status)


def _lower(which: int, most: int) -> None:
    soft, hard = resource.getrlimit(which)
    resource.setrlimit(which, (most if soft == resource.RLIM_INFINITY else min(most, soft), hard))
