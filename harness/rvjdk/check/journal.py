"""The journal: a line for each finished job, so that results survive however the check ends."""

import json
from pathlib import Path

from rvjdk.base import cache
from rvjdk.base.errors import BadInput
from rvjdk.check import runs
from rvjdk.check.plan import Plan
from rvjdk.results import Result, Verdict

FORMAT = 1


def _file(plan: Plan) -> Path:
    return plan.logs / "journal.jsonl"


def start(plan: Plan) -> None:
    """Begin the journal or, to resume, keep the jobs that ended without an error and note them in the plan."""
    target, file = plan.target, _file(plan)
    head = {"format": FORMAT, "jdk": target.jdk.identity, "qemu": target.machine.emulator.version}
    head |= {"arguments": cache.key_of(plan.selection, plan.options.shard)}
    lines = file.read_bytes().split(b"\n")[:-1] if file.exists() else []
    try:
        first, *entries = [json.loads(line) for line in lines] or [head]
        differing = [name for name in head if first[name] != head[name]]
        kept = [entry for entry in entries if "job" in entry and not _has_error(entry["results"])]
    except (ValueError, KeyError, TypeError) as error:
        raise BadInput(f"cannot resume: {file} is damaged; run without --resume") from error
    if differing:
        what = {"jdk": "another JDK", "qemu": "another QEMU", "arguments": "other arguments"}.get(differing[0])
        raise BadInput(f"cannot resume: the check in {plan.options.out} was started with {what or 'another rvjdk'}")
    for results in plan.logs.glob(f"*/{runs.RESULTS_FILE}"):
        if _has_error(json.loads(results.read_text())):
            results.unlink()
    plan.done = {entry["job"] for entry in kept}
    cache.write_atomically(file, "".join(json.dumps(entry) + "\n" for entry in (head, *kept)))


def _has_error(results: list[dict[str, object]]) -> bool:
    return any(result["verdict"] == Verdict.ERROR for result in results)


def append(plan: Plan, entry: dict[str, object]) -> None:
    with _file(plan).open("a") as stream:
        stream.write(json.dumps(entry) + "\n")


class Reader:
    """Follows the journal while pytest writes it. `total` counts the jobs that pytest selected, and those done."""

    def __init__(self, plan: Plan) -> None:
        self._file = _file(plan)
        self._position = 0
        self._resumed = len(plan.done)
        self._by_job: dict[str, list[Result]] = {}
        self.total = len(plan.jobs)

    @property
    def finished(self) -> int:
        return len(self._by_job)

    @property
    def results(self) -> list[Result]:
        return [result for batch in self._by_job.values() for result in batch]

    def read_new(self) -> list[list[Result]]:
        """The results of each job that has finished since the last call."""
        batches = []
        with self._file.open("rb") as stream:
            stream.seek(self._position)
            for line in iter(stream.readline, b""):
                if not line.endswith(b"\n"):
                    break
                entry = json.loads(line)
                if "selected" in entry:
                    self.total = self._resumed + entry["selected"]
                if "job" in entry:
                    batches.append([Result.from_json(result) for result in entry["results"]])
                    # A job that is tried again, after its worker was lost, replaces its error.
                    self._by_job[entry["job"]] = batches[-1]
                self._position += len(line)
        return batches
