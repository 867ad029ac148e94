"""The journal: a line for each finished job, so that results survive however the check ends."""

import errno
import json
import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import msgspec

from rvjdk.base import cache, userfiles
from rvjdk.base.errors import BadInput
from rvjdk.check import ledger, runs
from rvjdk.check.plan import Plan
from rvjdk.results import Result

FORMAT = 1
FILE = "journal.jsonl"
_STARTED_WITH = {
    "format": "another rvjdk",
    "jdk": "another JDK",
    "qemu": "another QEMU",
    "arguments": "other arguments",
    "class_library": "another class library",
}


@dataclass(frozen=True)
class _Head:
    format: int
    jdk: str
    qemu: str
    arguments: str
    class_library: str | None = None


@dataclass(frozen=True)
class _Entry:
    """Either a job with its results, or the number of jobs that pytest selected."""

    job: str | None = None
    results: tuple[Result, ...] = ()
    selected: int | None = None


def _file(plan: Plan) -> Path:
    return plan.context.logs / FILE


def _head(plan: Plan) -> _Head:
    target, arguments = plan.context.target, cache.key_of(plan.selection, plan.options.shard)
    return _Head(FORMAT, target.jdk.identity, target.machine.emulator.title, arguments, target.jdk.class_library_key())


def earlier_results(plan: Plan) -> dict[str, tuple[Result, ...]]:
    """By job: what an earlier attempt at the same check left."""
    file, ours = _file(plan), _head(plan)
    lines = userfiles.read_bytes(file, userfiles.MAX_JSON_BYTES).split(b"\n")[:-1] if file.exists() else []
    try:
        theirs = msgspec.convert(json.loads(lines[0]), _Head) if lines else ours
        entries = list(map(_entry, lines[1:]))
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise BadInput(f"cannot resume: {file} is damaged; run without --resume") from error
    for name, value in asdict(theirs).items():
        if value not in (None, getattr(ours, name)):
            raise BadInput(f"cannot resume: the check in {plan.context.out} was started with {_STARTED_WITH[name]}")
    return {entry.job: entry.results for entry in entries if entry.job}


def _entry(line: bytes) -> _Entry:
    return msgspec.convert(json.loads(line), _Entry)


def start(plan: Plan, earlier: dict[str, tuple[Result, ...]]) -> None:
    """Begin the journal with the jobs that need not run again, and note them in the plan."""
    kept = [job.key for job in plan.jobs if job.key in earlier and ledger.is_final(earlier[job.key], job.test.due)]
    for file in plan.context.logs.glob(f"*/{runs.RESULTS_FILE}"):
        if not ledger.is_final(runs.kept_in(file.parent) or (), ()):
            file.unlink()
    plan.done = set(kept)
    lines = [asdict(_head(plan)), *(_job_line(key, earlier[key]) for key in kept)]
    cache.write_atomically(_file(plan), "".join(json.dumps(line) + "\n" for line in lines))


def _job_line(key: str, results: Sequence[Result]) -> dict[str, object]:
    return {"job": key, "results": [result.to_json() for result in results]}


def add_job(plan: Plan, key: str, results: Sequence[Result]) -> None:
    _append(plan, _job_line(key, results))


def add_selection(plan: Plan, count: int) -> None:
    _append(plan, {"selected": count})


def _append(plan: Plan, entry: dict[str, object]) -> None:
    """On a full disk, half a line would spoil the next one too."""
    line = f"{json.dumps(entry)}\n".encode()
    with _file(plan).open("ab", buffering=0) as stream:
        size = stream.seek(0, os.SEEK_END)
        if stream.write(line) != len(line):
            stream.truncate(size)
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), stream.name)


class Reader:
    """Follows the journal while pytest writes it. `total` counts the jobs that pytest selected, and those done."""

    def __init__(self, plan: Plan) -> None:
        self._file = _file(plan)
        self._position = 0
        self._resumed = len(plan.done)
        self.by_job: dict[str, Sequence[Result]] = {}
        self.total = len(plan.jobs)
        self.has_selected = False

    def read_new(self) -> list[Sequence[Result]]:
        """The results of each job that has finished since the last call."""
        finished: list[Sequence[Result]] = []
        with self._file.open("rb") as stream:
            stream.seek(self._position)
            for line in iter(stream.readline, b""):
                if not line.endswith(b"\n"):
                    break
                entry = _entry(line)
                if entry.selected is not None:
                    self.total, self.has_selected = self._resumed + entry.selected, entry.selected > 0
                if entry.job:
                    finished.append(entry.results)
                    # A job that is tried again, after its worker was lost, replaces its error.
                    self.by_job[entry.job] = entry.results
                self._position += len(line)
        return finished
