"""Keeps counts and proofs by all that decides them, so that the base is measured once for a branch."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import msgspec

from rvjdk.base import cache, resources
from rvjdk.riscv.profiles import Profile
from rvjdk.suites.context import Context

_Figure = TypeVar("_Figure")
_FILE = "figure.json"


def measure_once(
    side: Context, profile: Profile, question: object, form: type[_Figure], measure: Callable[[], _Figure]
) -> _Figure:
    """If `measure` raises, nothing is kept."""
    target = side.target
    tools = target.machine.key, resources.source_key()
    key = cache.key_of(target.jdk.identity, target.jvm_args, profile.spec, side.seed, tools, question)

    def write(folder: Path) -> None:
        (folder / _FILE).write_bytes(msgspec.json.encode(measure()))

    entry = cache.build_once(cache.root() / "counts" / key, write, quiet=True)
    return msgspec.json.decode((entry / _FILE).read_bytes(), type=form)
