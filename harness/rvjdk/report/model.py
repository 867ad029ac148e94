"""A report: all that a check found and what it ran on. docs/commands.md describes its JSON form."""

import functools
import json
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from rvjdk.base import userfiles
from rvjdk.base.errors import BadInput
from rvjdk.jvm.buffers import Room
from rvjdk.machines.board.machine import BoardMachine
from rvjdk.machines.protocol import Machine
from rvjdk.report import source, stored
from rvjdk.report.paths import REPORT_JSON
from rvjdk.report.traits import TraitIndex
from rvjdk.results import Blame, Result
from rvjdk.riscv.profiles import Catalog, Profile

FORMAT = 2
"""Format 1 is the same without the verdict `undecided`, which its readers would take for damage."""
_ShardNumber = Annotated[int, msgspec.Meta(ge=1, le=99_999)]


@dataclass(frozen=True)
class Code:
    """One variant of a stub. `shape` is a key for it that does not depend on where the JVM lay in memory."""

    routine: str
    shape: str
    listing: list[str]
    source: list[tuple[str, str]] = field(default_factory=list)
    """Each `FILE:LINE` that emitted some of it or led there, with its text."""
    lines: list[list[Annotated[int, msgspec.Meta(ge=0)]]] = field(default_factory=list)
    """For each instruction of `listing`: indexes into `source`, innermost first. Empty if it has no lines."""

    def __post_init__(self) -> None:
        if len(self.lines) not in (0, len(self.listing)):
            raise ValueError("`lines` and `listing` differ in length")
        if any(index >= len(self.source) for chain in self.lines for index in chain):
            raise ValueError("`lines` points past the end of `source`")

    @functools.cached_property
    def blames(self) -> dict[str, Blame]:
        """By instruction, for all of `listing`."""
        chains = ([self.source[index] for index in chain] for chain in self.lines or [[]] * len(self.listing))
        return {
            name: Blame(name, tuple(line for line, _ in chain), tuple(text for _, text in chain))
            for name, chain in zip(self.listing, chains, strict=True)
        }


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
class JdkUsed:
    home: str
    version: str
    argument: str
    identity: str
    why_no_lines: str = ""
    """What would give the generator's lines, if this JDK has none."""
    title: str = ""
    """Which JDK this is, in words."""
    source: str | None = None
    """The tree that it was built from for this check."""


@dataclass(frozen=True)
class QemuUsed:
    path: str
    version: str
    blind_spots: list[str]
    unseen: list[str] = field(default_factory=list)
    """What the profiles promise, and only the strict QEMU keeps."""


@dataclass(frozen=True)
class BoardUsed:
    """No public page shows `host`, which is ssh's destination, or `folder`. `cpu` is a value for --cpu."""

    host: str
    folder: str
    name: str
    kernel: str
    cpu: str
    cores: list[int]
    pinning: str
    emulator: str
    """Empty for silicon."""
    has_own_libraries: bool
    cannot_show: list[str]

    @property
    def title(self) -> str:
        if self.emulator:
            return f"an emulated board ({self.name}, under {self.emulator}; Linux {self.kernel})"
        return f"the board {self.name} (Linux {self.kernel})"


def board_used(machine: Machine) -> BoardUsed | None:
    if not isinstance(machine, BoardMachine):
        return None
    own = machine.board
    where = (machine.link.destination, machine.link.root, own.model, own.kernel, own.profile.spec, list(own.cores))
    return BoardUsed(*where, own.pinning, own.emulator, machine.has_own_libraries, own.cannot_show)


@dataclass(frozen=True)
class Environment:
    """What the request came to on this host. A stored report may lack the fields that have a default."""

    rvjdk: str
    jdk: JdkUsed
    qemu: QemuUsed
    backend: str
    image: str | None
    seed: int
    strict: bool
    required: list[str]
    upstream: bool
    jvm_args: list[str]
    test_root: str | None
    case: str | None
    stubs: list[str] = field(default_factory=list)
    named: list[str] = field(default_factory=list)
    narrowed: bool | None = None
    expected: list[str] = field(default_factory=list)
    shortened: Literal["none", "some", "all"] | None = None
    intrinsics: list[str] = field(default_factory=list)
    auto: list[str] = field(default_factory=list)
    rvjdk_key: str = ""
    """A key for rvjdk's own code, which its version does not follow from commit to commit."""
    test_version: str = ""
    """The JDK whose tests `test_root` holds, where that is known: Debian's version, or a tree's release."""
    board: BoardUsed | None = None
    """Where the tests ran, if `backend` is "board". `qemu` then only surveyed the JDK and replayed cases."""


@dataclass(frozen=True)
class Progress:
    """`selection` is the request's key. `left_out` counts the tests that pytest's arguments did not select."""

    finished: int
    planned: int
    seconds: float
    selection: str
    shard: tuple[_ShardNumber, _ShardNumber] | None
    tests: dict[str, list[str]]
    merged: bool = False
    left_out: int = 0


@dataclass(frozen=True)
class Report:
    out: str
    environment: Environment
    run: Progress
    defects: dict[str, str]
    profiles: dict[str, Cpu]
    code: dict[str, Code]
    results: list[Result] = field(repr=False)
    sharing: str
    """The rule by which profiles share a run."""
    defect_titles: dict[str, str] = field(default_factory=dict)
    request: dict[str, Any] = field(default_factory=dict)
    stub_buffers: dict[str, Room] = field(default_factory=dict)
    """Each on the CPU that leaves it the least room."""

    @property
    def is_narrowed(self) -> bool:
        """Whether the user left out some crypto stubs."""
        environment = self.environment
        return bool(environment.stubs) if environment.narrowed is None else environment.narrowed

    @functools.cached_property
    def unchecked(self) -> list[str]:
        """The stubs that the JDK generates and rvjdk cannot judge."""
        return sorted({stub for cpu in self.profiles.values() for stub in cpu.unchecked})

    @functools.cached_property
    def unexamined(self) -> dict[str, list[str]]:
        """By routine: what its passes did not examine."""
        return {
            routine: [source.cite_in_full(*reason) for reason in reasons.items()]
            for routine, reasons in find_unexamined(self.results).items()
        }

    @property
    def is_complete(self) -> bool:
        return self.run.finished == self.run.planned

    @functools.cached_property
    def cpus(self) -> list[Profile]:
        catalog = Catalog.built_in()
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

    def to_json(self, *, outcome: str, headline: str) -> str:
        """One result or variant a line: small enough for the full matrix, and easy to search."""
        head: dict[str, Any] = {
            "format": FORMAT,
            "outcome": outcome,
            "headline": headline,
            "complete": self.is_complete,
            "unexamined": self.unexamined,
        }
        head |= msgspec.to_builtins(replace(self, results=[]))
        # json, unlike msgspec's own codec, takes the surrogates that stand for a path's odd bytes.
        profiles, code = (
            ",\n".join(f"{json.dumps(name)}: {json.dumps(entry)}" for name, entry in table.items())
            for table in map(head.pop, ("profiles", "code"))
        )
        del head["results"]
        results = ",\n".join(json.dumps(result.to_json()) for result in self.results)
        start = json.dumps(head, indent=1).removesuffix("\n}")
        return f'{start},\n "profiles": {{\n{profiles}\n}},\n "code": {{\n{code}\n}},\n "results": [\n{results}\n]}}\n'

    def moved(self, out: Path) -> "Report":
        """For a report whose folder is now `out`."""
        return replace(self, out=str(out), results=[result.moved(self.out, str(out)) for result in self.results])


def find_unexamined(results: Iterable[Result]) -> dict[str, dict[str, list[Blame]]]:
    """By routine: each reason, with the instructions that it names. Each line of a result's `gap` is one reason."""
    reasons: dict[str, dict[str, list[Blame]]] = {}
    for result in results:
        for line in result.gap.splitlines():
            known = reasons.setdefault(str(result.routine), {})
            known[line] = known.get(line) or source.named_in(line, result.blamed)
    return reasons


def results_of(reports: Iterable[Report]) -> list[Result]:
    return [result for report in reports for result in report.results]


def load(given: Path) -> Report:
    """From a report.json or the folder that holds it."""
    file = given / REPORT_JSON if given.is_dir() else given
    data, invalid = userfiles.read_json(file, object, "report", FORMAT), f"{file} is not a valid report"
    userfiles.converted(data, stored.StoredReport, invalid)
    report = userfiles.converted(data, Report, invalid).moved(file.resolve().parent)
    try:
        _ = report.cpus
    except BadInput as error:
        raise BadInput(f"{file} has a profile that this rvjdk cannot read: {error}") from error
    return report
