"""The kinds of fault. Each strikes when some process of the check has used a random share of its usual CPU time."""

import functools
import os
import random
import shutil
import signal
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from injection import disks
from injection.attempts import Attempt, Ending
from injection.family import Member

CHECKS = ("stubs", "workers", "api", "jtreg")
_SIGNAL_NAMES = "KILL KILL TERM TERM INT HUP QUIT ABRT SEGV BUS ILL FPE TRAP USR1 USR2 PIPE ALRM XCPU XFSZ"
_SIGNALS = [signal.Signals[f"SIG{name}"] for name in _SIGNAL_NAMES.split()]
# Until Python has started, it answers a signal itself, and rvjdk can do nothing about it.
_EARLIEST_CPU_SECONDS = 0.08
_READ_BY_ALL = ["guest/agent-*/librvjdk.so", "probes/*/*/names", "probes/*/key", "probes/qemu-*/*"]
_READ_BY_ALL += ["probes/*/*.probe", "probes/*/shared/*"]
_READ_BY_STUBS = ["cases/*/pool/pool", "cases/*/stubs-*/batch", "cases/*/stubs-*/*.json"] * 3
_READ_BY_STUBS += ["guest/isolated-*/call-stub"]
_READ_BY = {
    "stubs": _READ_BY_STUBS,
    "workers": _READ_BY_STUBS,
    "api": ["cases/*/api-*/cases", "guest/classes-*/rvjdk/*.class"] * 4,
    "jtreg": ["probes/*/jtreg/*"] * 8,
}


@dataclass(frozen=True)
class Strike:
    """What a fault has to work with. `usual` is the clean run of the same check."""

    check: str
    usual: Ending
    chance: random.Random
    start: Callable[..., Attempt]
    """Starts the check, with any further arguments. With `cold=True`, its cache lacks the probes and cases."""

    def moment(self, attempt: Attempt, *roles: str) -> Member | None:
        role = self.chance.choice([role for role in roles if role in self.usual.cpu_seconds])
        share = self.chance.uniform(0, 0.85)
        return attempt.wait_for(role, max(share * self.usual.cpu_seconds[role], _EARLIEST_CPU_SECONDS))

    def any_moment(self, attempt: Attempt) -> Member | None:
        return self.moment(attempt, "rvjdk", "pytest", "worker", "jtreg", "QEMU", "QEMU")

    def a_moment_later(self, attempt: Attempt) -> None:
        attempt.wait(self.chance.uniform(0.02, 0.3) * self.usual.seconds)


Fault = Callable[[Strike], str | None]
"""Starts the check and strikes. It says what it did, or gives None if the check had ended first."""


def _signal(role: str, strike: Strike) -> str | None:
    number = strike.chance.choice(_SIGNALS)
    # With a cold cache, the JVMs that probe the JDK are hit too.
    victim = strike.moment(strike.start(cold=role == "QEMU" and strike.chance.random() < 0.15), role)
    return f"{number.name} after {victim.cpu_seconds} CPU-s" if victim and victim.send(number) else None


def _pause(strike: Strike) -> str | None:
    # A host that is merely busy must not use up the limit.
    timeout, is_everything = max(2.5 * strike.usual.seconds, 10), strike.chance.random() < 0.6
    attempt = strike.start(f"--timeout={timeout:.0f}")
    if (qemu := strike.moment(attempt, "QEMU")) is None:
        return None
    stopped = attempt.family.members() if is_everything else [qemu]
    try:
        has_landed = qemu.pid in [member.pid for member in stopped if member.send(signal.SIGSTOP)]
        attempt.wait(timeout + 2)
    finally:
        for member in stopped:
            member.send(signal.SIGCONT)
    return f"{'everything' if is_everything else 'QEMU'}, for {timeout + 2:.0f} s" if has_landed else None


def _full_disk(strike: Strike, *, is_cache: bool, lasts: bool) -> str | None:
    room, has_inodes = strike.chance.choice([0, 0, 16 << 10, 64 << 10]), strike.chance.random() < 0.7
    # A warm cache is not written to.
    attempt = strike.start(cold=is_cache)
    disk = attempt.site.cache if is_cache else attempt.site.disk
    if (member := strike.any_moment(attempt)) is None:
        return None
    disks.fill(disk, room, has_inodes=has_inodes)
    has_landed = attempt.is_running
    if lasts:
        attempt.wait()
    else:
        strike.a_moment_later(attempt)
    disks.make_room(disk)
    return f"{room} bytes free, {has_inodes=}, at {member}" if has_landed else None


def _flip_a_bit(file: Path) -> None:
    with file.open("r+b") as stream:
        stream.seek(middle := file.stat().st_size // 2)
        byte = stream.read(1) or b"\0"
        stream.seek(middle)
        stream.write(bytes([byte[0] ^ 1]))


def _fill_with_zeros(file: Path) -> None:
    with file.open("r+b") as stream:
        stream.write(bytes(file.stat().st_size))


_DAMAGE: dict[str, Callable[[Path], None]] = {
    "zero-filled": _fill_with_zeros,
    "a bit flipped": _flip_a_bit,
    "cut off": lambda file: os.truncate(file, file.stat().st_size // 2),
    "emptied": lambda file: os.truncate(file, 0),
    "deleted": Path.unlink,
    "deleted with its folder": lambda file: shutil.rmtree(file.parent),
}


def _damage(strike: Strike) -> str | None:
    attempt, how = strike.start(), strike.chance.choice(list(_DAMAGE))
    patterns = [*_READ_BY_ALL, *_READ_BY[strike.check]]
    strike.chance.shuffle(patterns)
    if (member := strike.any_moment(attempt)) is None:
        return None
    try:
        files = next(filter(None, (sorted(attempt.site.cache.glob(f"v*/{pattern}")) for pattern in patterns)))
        _DAMAGE[how](file := strike.chance.choice(files))
    except OSError:
        # The check was just then making that entry.
        return None
    return f"{file.parent.name}/{file.name} {how}, at {member}" if attempt.is_running else None


def _swap(strike: Strike) -> str | None:
    attempt, in_place, lasts = strike.start(), strike.chance.random() < 0.5, strike.chance.random() < 0.5
    # Before rvjdk has read the JDK, the other one would rightly be the one that is checked.
    if (member := strike.moment(attempt, "pytest", "worker", "jtreg", "QEMU")) is None:
        return None
    attempt.site.swap_libjvm(in_place=in_place)
    has_landed = attempt.is_running
    if lasts:
        attempt.wait()
    else:
        strike.a_moment_later(attempt)
    attempt.site.swap_libjvm(in_place=in_place)
    return f"{in_place=}, {lasts=}, at {member}" if has_landed else None


def _close_pipe(strike: Strike) -> str | None:
    attempt = strike.start()
    if (member := strike.any_moment(attempt)) is None:
        return None
    attempt.pipe.close()
    return f"at {member}" if attempt.is_running else None


@dataclass(frozen=True)
class Kind:
    title: str
    fault: Fault
    weight: int
    checks: tuple[str, ...] = CHECKS
    needs_own_disks: bool = False


def _disk_kind(title: str, weight: int, *, is_cache: bool, lasts: bool) -> Kind:
    return Kind(title, functools.partial(_full_disk, is_cache=is_cache, lasts=lasts), weight, needs_own_disks=True)


KINDS = {
    "qemu": Kind("a signal to QEMU", functools.partial(_signal, "QEMU"), 9),
    "worker": Kind("a signal to a worker", functools.partial(_signal, "worker"), 2, ("workers",)),
    "pytest": Kind("a signal to pytest", functools.partial(_signal, "pytest"), 4, ("workers",)),
    "jtreg": Kind("a signal to jtreg", functools.partial(_signal, "jtreg"), 1, ("jtreg",)),
    "rvjdk": Kind("a signal to rvjdk", functools.partial(_signal, "rvjdk"), 4),
    "pause": Kind("a pause longer than --timeout", _pause, 2),
    "out-briefly": _disk_kind("--out full for a moment", 3, is_cache=False, lasts=False),
    "out": _disk_kind("--out full for good", 3, is_cache=False, lasts=True),
    "cache-briefly": _disk_kind("the cache full for a moment", 1, is_cache=True, lasts=False),
    "cache": _disk_kind("the cache full for good", 2, is_cache=True, lasts=True),
    "damage": Kind("a damaged cache file", _damage, 6),
    "swap": Kind("libjvm.so swapped", _swap, 3),
    "pipe": Kind("a closed pipe", _close_pipe, 1),
}
