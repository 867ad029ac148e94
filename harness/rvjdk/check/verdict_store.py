"""The files in which verdicts are kept from one check to the next. verdicts.py decides what goes under which key."""

import os
import zlib
from dataclasses import dataclass
from pathlib import Path

import msgspec

from rvjdk.base import cache, resources
from rvjdk.base.log import ignoring, swallowed
from rvjdk.results import Result
from rvjdk.riscv.profiles import Profile

_FORMAT = 1


@dataclass(frozen=True)
class Dependency:
    """A stub on a CPU, in a JVM with these arguments. `view` is a key for what a probe showed of it."""

    profile: Profile
    jvm_args: tuple[str, ...]
    stub: str
    view: str


@dataclass(frozen=True)
class Record:
    """Its results hold while all its dependencies do. A result's `case` is the name of one of `cases`."""

    results: list[Result]
    cases: dict[str, str]
    dependencies: list[Dependency]


def _file(key: str) -> Path:
    return cache.root() / "verdicts" / f"{_FORMAT}-{resources.source_key()}" / key


def load(key: str) -> Record | None:
    """None unless it is there, and whole."""
    file = _file(key)
    try:
        record = msgspec.msgpack.decode(zlib.decompress(file.read_bytes()), type=Record)
    except (OSError, zlib.error, msgspec.DecodeError) as error:
        swallowed(error)
        return None
    with ignoring(OSError):
        os.utime(file)
    return record


def save(key: str, record: Record) -> None:
    """A check goes on without it, on a full disk or with a path that is not UTF-8."""
    with ignoring(OSError, UnicodeError):
        _file(key).parent.mkdir(parents=True, exist_ok=True)
        cache.write_atomically(_file(key), zlib.compress(msgspec.msgpack.encode(record), 1))


def forget(key: str) -> None:
    with ignoring(OSError):
        _file(key).unlink(missing_ok=True)
