"""When an early probe may be made in a zygote: once that pays, and while its answers are those of real starts."""

import itertools
import logging
import threading
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Protocol, TypeVar

from rvjdk.base import cache, ui
from rvjdk.base.errors import HarnessError
from rvjdk.jvm import zygote
from rvjdk.jvm.target import Target
from rvjdk.riscv.profiles import Catalog, Profile

WORTH_A_ZYGOTE = 4
"""So many probes. A zygote costs as much as two real ones."""
_WITNESSES = ("max", "rv64gcv")
"""The first on which the JVM starts is asked both ways. The zygote's own CPU has none of their extensions."""
_SUFFIX = ".warm"
_MOST_FAILURES = 8
_LOG = logging.getLogger(__name__)

_wanted: Counter[str] = Counter()
_failures: Counter[str] = Counter()
_verified: dict[tuple[str, tuple[str, ...], tuple[str, ...]], bool] = {}
"""By a zygote's address, the user's arguments and the library's routines."""
_lock = threading.Lock()


class _Answer(Protocol):
    @property
    def libjvm(self) -> int: ...


_A = TypeVar("_A", bound=_Answer)


class StaleProbes(HarnessError):
    """Answers that were already given out may be wrong. Whoever asks again gets those of real starts."""


def expect(target: Target, logs: Path, profiles: Iterable[Profile]) -> None:
    """Their early probes are about to be made."""
    if len(list(itertools.islice(profiles, WORTH_A_ZYGOTE))) == WORTH_A_ZYGOTE:
        _wanted[zygote.address_for(target, logs)] += WORTH_A_ZYGOTE


def file_for(store: Path, key: str) -> Path | None:
    """For a zygote's answer. None if one of this JDK's was wrong."""
    return None if _mark(store).exists() else store / f"{key}-{zygote.key()}{_SUFFIX}"


def find_zygote(
    target: Target,
    logs: Path,
    store: Path,
    ask_real: Callable[[Profile], _A | None],
    ask_forked: Callable[[Profile, str], _A | None],
) -> str | None:
    """The address of one that has answered as a real start does. None if the probe must be a real one."""
    address = zygote.address_for(target, logs)
    question = address, target.jvm_args, target.library
    with _lock:
        _wanted[address] += 1
        if question in _verified:
            return address if _verified[question] else None
        is_running = zygote.is_running(address)
        if _failures[address] >= _MOST_FAILURES or (_wanted[address] < WORTH_A_ZYGOTE and not is_running):
            return None
        _verified[question] = False
        for witness in map(Catalog.built_in().cpu, _WITNESSES):
            if real := ask_real(witness):
                zygote.start(target, address, real.libjvm)
                if not is_running:
                    # The witness must also show whether one JVM leaves anything to the next.
                    ask_forked(Profile(), address)
                forked = ask_forked(witness, address)
                if forked and forked != real:
                    distrust(store, witness)
                _verified[question] = forked == real
                break
        _LOG.debug("early probes are %s", "warm" if _verified[question] else "cold: no zygote gives the real answer")
        return address if _verified[question] else None


def note_failure(address: str) -> None:
    """If the zygote has gone, as with the worker that had started it, the next probe starts and verifies another."""
    with _lock:
        if not zygote.is_running(address):
            _failures[address] += 1
            for question in [question for question in _verified if question[0] == address]:
                del _verified[question]


def distrust(store: Path, profile: Profile) -> None:
    """Drop the warm answers of this JDK, and make no more. Raises `StaleProbes` if there were any."""
    store.mkdir(parents=True, exist_ok=True)
    cache.write_atomically(_mark(store), f"{profile.spec}\n")
    why = f"on {profile.spec}, a JVM started in a fork of QEMU has other stubs than a real one"
    ui.notice(f"Probes of this JDK will be slower: {why}.")
    dropped = list(store.glob(f"*{_SUFFIX}"))
    for file in dropped:
        file.unlink(missing_ok=True)
    if dropped:
        raise StaleProbes(f"{why}, so earlier probes may be wrong; they are dropped: run the command again")


def _mark(store: Path) -> Path:
    return store / f"cold-only-{zygote.key()}"
