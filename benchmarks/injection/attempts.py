"""One `rvjdk check` at a site, watched from outside."""

import contextlib
import json
import os
import signal
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from stopwatch import RVJDK

from injection.family import Family, Member
from injection.sites import Site

_POLL_SECONDS = 0.04
_STUCK_SECONDS = 900


class Verdict(NamedTuple):
    profile: str
    test: str
    stub: str | None
    verdict: str
    kind: str | None


@dataclass(frozen=True)
class Ending:
    """`verdicts` are those of the report and the journal. `cpu_seconds` has the most that each role was seen to use."""

    status: int
    output: str
    verdicts: frozenset[Verdict]
    leftovers: list[Member]
    seconds: float
    cpu_seconds: dict[str, float]


class Attempt:
    def __init__(self, family: Family, site: Site, arguments: Sequence[str]) -> None:
        self.family, self.site = family, site
        self._started = time.monotonic()
        self._cpu_seconds: dict[str, float] = {}
        reader, writer = os.pipe()
        self.pipe = os.fdopen(reader, "rb")
        self._process = subprocess.Popen(
            [*RVJDK, "check", "--fresh", *arguments],
            env={**os.environ, "RVJDK_CACHE": str(site.cache)},
            cwd=site.folder,
            stdin=subprocess.DEVNULL,
            stdout=writer,
            stderr=writer,
            preexec_fn=_hear_all_signals,
        )
        os.close(writer)

    @property
    def is_running(self) -> bool:
        return self._process.poll() is None

    def wait_for(self, role: str, cpu_seconds: float) -> Member | None:
        """The first process of this role to have used so much CPU time; None if the check ends before."""
        while self.is_running:
            if time.monotonic() - self._started > _STUCK_SECONDS:
                self._process.kill()
                raise TimeoutError(f"the check in {self.site.out} is stuck")
            for member in self.family.members():
                self._cpu_seconds[member.role] = max(self._cpu_seconds.get(member.role, 0), member.cpu_seconds)
                if member.role == role and member.cpu_seconds >= cpu_seconds:
                    return member
            # On a busy host a check takes longer, and needs no more looks for that.
            time.sleep(max(_POLL_SECONDS, (time.monotonic() - self._started) / 40))
        return None

    def wait(self, seconds: float = _STUCK_SECONDS) -> None:
        """For at most so long."""
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(seconds)

    def ending(self) -> Ending:
        self.wait()
        if self.is_running:
            self._process.kill()
            raise TimeoutError(f"the check in {self.site.out} is stuck")
        seconds, leftovers = time.monotonic() - self._started, self.family.leftovers()
        output = "" if self.pipe.closed else self.pipe.read().decode(errors="replace")
        self.pipe.close()
        return Ending(self._process.returncode, output, self._verdicts(), leftovers, seconds, self._cpu_seconds)

    def _verdicts(self) -> frozenset[Verdict]:
        report, journal = self.site.out / "report.json", self.site.out / "logs/journal.jsonl"
        texts = journal.read_text().split("\n")[:-1] if journal.exists() else []
        if report.exists():
            texts.append(report.read_text())
        results = [result for text in texts for result in json.loads(text).get("results", ())]
        return frozenset(Verdict(*(result[name] for name in Verdict._fields)) for result in results)


def _hear_all_signals() -> None:
    """A shell's background job, or nohup, starts with some of them ignored."""
    for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)
