"""The journal: a line for each finished job, so that results survive however the check ends."""

import json
from pathlib import Path

from rvjdk.plan import Plan
from rvjdk.results import Result


def _file(plan: Plan) -> Path:
    return plan.logs / "journal.jsonl"


def append(plan: Plan, entry: dict[str, object]) -> None:
    with _file(plan).open("a") as stream:
        stream.write(json.dumps(entry) + "\n")


class Reader:
    """Follows the journal while pytest writes it."""

    def __init__(self, plan: Plan) -> None:
        self._file = _file(plan)
        self._file.touch()
        self._position = 0
        self.total = len(plan.jobs)
        self.finished = 0
        self.results: list[Result] = []

    def read_new(self) -> list[list[Result]]:
        """The results of each job that has finished since the last call."""
        batches = []
        with self._file.open("rb") as stream:
            stream.seek(self._position)
            for line in iter(stream.readline, b""):
                if not line.endswith(b"\n"):
                    break
                entry = json.loads(line)
                self.total = entry.get("total", self.total)
                if "results" in entry:
                    batches.append([Result.from_json(result) for result in entry["results"]])
                    self.results += batches[-1]
                    self.finished += 1
                self._position += len(line)
        return batches
