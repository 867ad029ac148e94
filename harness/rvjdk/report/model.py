"""A report: all that a check found and what it ran on. docs/commands.md describes its JSON form."""

import functools
import json
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from rvjdk.base import userfiles
from rvjdk.base.errors import BadInput
from rvjdk.report import stored
from rvjdk.report.traits import TraitIndex
from rvjdk.results import Result
from rvjdk.riscv.profiles import Catalog, Profile

FORMAT = 1
FILE = "report.json"


@dataclass(frozen=True)
class Code:
    """One variant of a stub. `shape` is a key for it that does not depend on where the JVM lay in memory."""

    routine: str
    shape: str
    listing: list[str]


@dataclass(frozen=True)
class Cpu:
    """A profile as it was run. `code` has the key of each stub's variant."""

    spec: str
    description: str
    qemu_cpu: str
    jvm_flags: list[str]
    notes: list[str]
    code: dict[str, str]
    unchecked: list[str]


@dataclass(frozen=True)
class Progress:
    """`selection` is a key for what was asked, the same in all shards. `shard` is I and N of --shard."""

    finished: int
    planned: int
    seconds: float
    selection: str
    shard: list[int] | None
    tests: dict[str, list[str]]
    merged: bool = False


@dataclass(frozen=True)
class Report:
    out: str
    environment: dict[str, Any]
    run: Progress
    defects: dict[str, str]
    profiles: dict[str, Cpu]
    code: dict[str, Code]
    results: list[Result] = field(repr=False)
    defect_titles: dict[str, str] = field(default_factory=dict)

    @property
    def is_narrowed(self) -> bool:
        """Whether the user left out some crypto stubs. Older reports say only which were chosen."""
        return bool(self.environment.get("narrowed", self.environment.get("stubs")))

    @property
    def is_complete(self) -> bool:
        return self.run.finished == self.run.planned

    @functools.cached_property
    def cpus(self) -> list[Profile]:
        catalog = Catalog()
        return [
            replace(catalog.cpu(cpu.spec), name=name, description=cpu.description)
            for name, cpu in self.profiles.items()
        ]

    @functools.cached_property
    def traits(self) -> TraitIndex:
        return TraitIndex(self.cpus)

    @functools.cached_property
    def generated(self) -> dict[str, int]:
        """Each stub that the JDK generates, with the profiles on which it does, as a set of `traits`."""
        names: dict[str, list[str]] = {}
        for name, cpu in self.profiles.items():
            for stub in cpu.code:
                names.setdefault(stub, []).append(name)
        return {stub: self.traits.set_of(own) for stub, own in names.items()}

    def to_json(self, *, outcome: str, headline: str, sharing: str) -> str:
        """One result or variant a line: small enough for the full matrix, and easy to search."""
        head = {
            "format": FORMAT,
            "outcome": outcome,
            "headline": headline,
            "complete": self.is_complete,
            "out": self.out,
            "environment": self.environment,
            "run": vars(self.run),
            "sharing": sharing,
            "defects": self.defects,
            "defect_titles": self.defect_titles,
        }
        profiles, code = (
            ",\n".join(f"{json.dumps(name)}: {json.dumps(vars(entry))}" for name, entry in table.items())
            for table in (self.profiles, self.code)
        )
        results = ",\n".join(json.dumps(result.to_json()) for result in self.results)
        start = json.dumps(head, indent=1).removesuffix("\n}")
        return f'{start},\n "profiles": {{\n{profiles}\n}},\n "code": {{\n{code}\n}},\n "results": [\n{results}\n]}}\n'

    def moved(self, out: Path) -> "Report":
        """For a report whose folder is now `out`."""
        return replace(self, out=str(out), results=[result.moved(self.out, str(out)) for result in self.results])


def results_of(reports: Iterable[Report]) -> list[Result]:
    return [result for report in reports for result in report.results]


def load(given: Path) -> Report:
    """From a report.json or the folder that holds it."""
    file = given / FILE if given.is_dir() else given
    data, invalid = userfiles.read_json(file, object, "report", FORMAT), f"{file} is not a valid report"
    userfiles.converted(data, stored.StoredReport, invalid)
    report = userfiles.converted(data, Report, invalid).moved(file.resolve().parent)
    try:
        _ = report.cpus
    except BadInput as error:
        raise BadInput(f"{file} has a profile that this rvjdk cannot read: {error}") from error
    return report
