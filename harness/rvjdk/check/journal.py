"""The journal: a line for each finished job, so that results survive however the check ends."""

import errno
import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec

from rvjdk.base import cache, resources, ui, userfiles
from rvjdk.base.errors import BadInput
from rvjdk.check import ledger, runs
from rvjdk.check.outfolder import JOURNAL
from rvjdk.check.plan import Job, Plan
from rvjdk.request import Request
from rvjdk.results import Result
from rvjdk.suites.context import Context

FORMAT = 1
_STARTED_WITH = {
    "jdk": "another JDK",
    "board": "another board, or none",
    "qemu": "another QEMU",
    "arguments": "other arguments",
}


@dataclass(frozen=True)
class _Head:
    format: int
    jdk: str
    qemu: str
    arguments: str
    rvjdk: str = ""
    board: str = ""


class Entry(msgspec.Struct, frozen=True, omit_defaults=True):
    """One line: a job with its results, or one of the things that the executor must know of its workers."""

    job: str | None = None
    results: tuple[Result, ...] = ()
    selected_jobs: tuple[str, ...] | None = None
    lost_worker: int | None = None
    was_asked_to_stop: bool = False


def _file(plan: Plan) -> Path:
    return plan.context.logs / JOURNAL


def _head(request: Request, context: Context) -> _Head:
    target, arguments = context.target, cache.key_of(request.key, request.shard)
    board = target.machine.board.key if target.machine.board else ""
    return _Head(FORMAT, target.jdk.identity, target.machine.emulator.title, arguments, resources.source_key(), board)


def start(plan: Plan, earlier: Mapping[str, tuple[Result, ...]]) -> None:
    """Begins the journal with those of the earlier jobs that need not run again."""
    kept = [job.key for job in plan.jobs if job.key in earlier and ledger.is_final(earlier[job.key], job.test.due)]
    for file in plan.context.logs.glob(f"*/{runs.RESULTS_FILE}"):
        if not ledger.is_final(runs.kept_in(file.parent) or (), ()):
            file.unlink()
    lines: list[_Head | Entry] = [_head(plan.request, plan.context), *(Entry(key, earlier[key]) for key in kept)]
    cache.write_atomically(_file(plan), b"".join(map(_line, lines)))


def earlier_results(request: Request, context: Context) -> dict[str, tuple[Result, ...]]:
    """By job: what an earlier attempt at the same check left."""
    file, ours = context.logs / JOURNAL, _head(request, context)
    lines = userfiles.read_bytes(file, userfiles.MAX_JSON_BYTES).split(b"\n")[:-1] if file.exists() else []
    try:
        theirs = msgspec.convert(json.loads(lines[0]), _Head) if lines else ours
        entries = list(map(_entry, lines[1:]))
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise BadInput(f"cannot resume: {file} is damaged; run without --resume") from error
    if theirs.format > FORMAT:
        raise BadInput(f"cannot resume: the check in {context.out} was started with a later rvjdk")
    if theirs.rvjdk != ours.rvjdk:
        ui.notice(
            "Another version of rvjdk started this check, and it may have judged differently. All tests run again."
        )
        return {}
    for name, words in _STARTED_WITH.items():
        if getattr(theirs, name) != getattr(ours, name):
            raise BadInput(f"cannot resume: the check in {context.out} was started with {words}")
    return {entry.job: entry.results for entry in entries if entry.job}


# json, unlike msgspec's own codec, takes the surrogates that stand for a path's odd bytes.
def _line(entry: _Head | Entry) -> bytes:
    return f"{json.dumps(msgspec.to_builtins(entry))}\n".encode()


def _entry(line: bytes) -> Entry:
    return msgspec.convert(json.loads(line), Entry)


def add_job(plan: Plan, key: str, results: Sequence[Result]) -> None:
    append(plan, Entry(key, tuple(results)))


def append(plan: Plan, entry: Entry) -> None:
    """On a full disk, half a line would spoil the next one too."""
    line = _line(entry)
    with _file(plan).open("ab", buffering=0) as stream:
        size = stream.seek(0, os.SEEK_END)
        if stream.write(line) != len(line):
            stream.truncate(size)
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), stream.name)


class Reader:
    """Follows the journal while it is written."""

    def __init__(self, plan: Plan) -> None:
        self._plan, self._position = plan, 0
        self._selected = {job.key for job in plan.jobs}
        self.by_job: dict[str, Sequence[Result]] = {}
        self.has_selected = self.was_asked_to_stop = False
        self.lost_workers: set[int] = set()

    @property
    def total(self) -> int:
        """The number of jobs that are done or selected."""
        return len(self._selected)

    @property
    def pending(self) -> list[Job]:
        return [job for job in self._plan.jobs if job.key in self._selected and job.key not in self.by_job]

    def read_new(self) -> list[Sequence[Result]]:
        """The results of each job that has finished since the last call."""
        finished: list[Sequence[Result]] = []
        with _file(self._plan).open("rb") as stream:
            stream.seek(self._position)
            for line in iter(stream.readline, b""):
                if not line.endswith(b"\n"):
                    break
                entry = _entry(line)
                self._note(entry)
                finished += [entry.results] if entry.job else []
                self._position += len(line)
        return finished

    def _note(self, entry: Entry) -> None:
        if entry.job:
            # A job that is tried again, after its worker was lost, replaces its error.
            self.by_job[entry.job] = entry.results
        if entry.selected_jobs:
            self._selected, self.has_selected = {*entry.selected_jobs, *self.by_job}, True
        if entry.lost_worker is not None:
            self.lost_workers.add(entry.lost_worker)
        self.was_asked_to_stop |= entry.was_asked_to_stop
