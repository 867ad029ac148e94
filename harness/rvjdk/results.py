"""A result: one verdict on one stub, from one test on one profile."""

import enum
import functools
import operator
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated, Any

import msgspec

_MOST_NAMED = 24
AT_LIMIT = "limit"
"""The `symptom` of a proof that ran out of time or memory, which another try may decide."""


class Verdict(enum.StrEnum):
    """From the gravest to the least grave."""

    FAIL = "fail"
    ERROR = "error"
    KNOWN = "known"
    PASS = "pass"
    UNDECIDED = "undecided"
    """A proof that neither holds nor is refuted. It says nothing of the stub."""
    ABSENT = "absent"


class Kind(enum.StrEnum):
    WRONG_RESULT = "wrong-result"
    OUT_OF_BOUNDS = "out-of-bounds"
    ABI = "abi"
    ILLEGAL_INSTRUCTION = "illegal-instruction"
    MISALIGNED = "misaligned"
    TORN_ELEMENT = "torn-element"
    CRASH = "crash"
    HANG = "hang"
    NOT_EXECUTED = "not-executed"
    MISSING = "missing"
    TEST_FAILED = "test-failed"
    TIMING_LEAK = "timing-leak"
    FLAGS = "flags"


@dataclass(frozen=True)
class FailingCases:
    """Which cases show a fault, so that two checks can be compared case by case."""

    among: str
    """A key for the list of cases that were tried."""
    by_symptom: dict[str, Annotated[str, msgspec.Meta(pattern=r"^[0-9a-f]+\Z")]] = field(hash=False)
    """A hexadecimal number, whose bit N is set if case N fails so."""

    @classmethod
    def numbered(cls, among: str, numbers: Mapping[str, Iterable[int]]) -> "FailingCases":
        return cls(among, {symptom: f"{sum(1 << n for n in set(places)):x}" for symptom, places in numbers.items()})

    def bits(self, symptom: str) -> int:
        return int(self.by_symptom.get(symptom, "0"), 16)

    def lie_within(self, others: Sequence["FailingCases"]) -> bool:
        """Whether each case fails with the same symptom in one of the others."""
        return not any(
            self.bits(symptom) & ~functools.reduce(operator.or_, (other.bits(symptom) for other in others), 0)
            for symptom in self.by_symptom
        )


@dataclass(frozen=True)
class Reach:
    """What one suite's cases left unreached of a stub and its callees. Offsets count from the start of the stub."""

    suite: str
    code: str
    """A key for that code."""
    unreached: tuple[int, ...] = ()
    unexamined: tuple[tuple[int, str], ...] = ()
    """Those that nothing excuses, each with its text."""
    excuses: tuple[str, ...] = ()
    """The intrinsic's reasons that applied."""
    depends_on_vl: bool = False
    """Whether another profile may reach the unexamined code."""

    @property
    def reason(self) -> str:
        """Its line in a result's `gap`."""
        if not (names := [name for _, name in self.unexamined]):
            return ""
        more = f"; and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
        return f"no case of the {self.suite} suite reached {'; '.join(names[:_MOST_NAMED])}{more}"


@dataclass(frozen=True)
class Blame:
    """An instruction that a result names, and the source that emitted it."""

    instruction: str
    lines: tuple[str, ...]
    """As `FILE:LINE`, innermost first."""
    texts: tuple[str, ...]
    """What stands on each of them, where the source was at hand."""


@dataclass(frozen=True)
class Result:
    """docs/commands.md describes the fields. A suite fills in what it knows, and the job the rest."""

    routine: str | None
    verdict: Verdict
    kind: Kind | None = None
    detail: str = ""
    test: str = ""
    suite: str = ""
    profile: str = ""
    reproduce: str = ""
    seconds: float = 0.0
    defect: str | None = None
    case: str | None = None
    logs: str | None = None
    shared_with: str | None = None
    coverage: dict[str, Any] | None = field(default=None, hash=False)
    symptom: str = ""
    stub: str | None = None
    sites: tuple[str, ...] = ()
    declared: str = ""
    relies_on: tuple[str, ...] = ()
    unfollowed: tuple[str, ...] = ()
    left_behind: tuple[str, ...] = ()
    """The stores that leave a secret on the stack."""
    failing_cases: FailingCases | None = None
    resembles: str | None = None
    """The known defect that a failure looks like, in code that no released JDK has."""
    gap: str = ""
    """Why a pass does not cover the whole stub. It makes the check incomplete."""
    reach: Reach | None = None
    reused: bool = False
    """Whether an earlier check earned it."""
    isolated: bool = False
    """Whether no JVM took part."""
    stubs_run: tuple[str, ...] = ()
    """Of a test through Java: each listed stub that was entered."""
    shortened: tuple[str, ...] = ()
    """Of an upstream test: each way in which it differed from upstream's, as a clause. Its counts come first."""
    advice: tuple[str, ...] = ()
    """The lines of `detail` that say what to do. A pull request's page has only what was measured."""
    blamed: tuple[Blame, ...] = ()
    changed: tuple[Blame, ...] = ()
    """Of a wrong result: for each line that the branch changed and the failing case ran, its first instruction."""
    case_ran: tuple[int, ...] = ()
    """Of a wrong result: the offsets that its case ran. A report has `changed` in their place."""
    proved: str = ""
    """Of a proof that holds: its extent, as in `for all data, at lengths 0 to 17 and 64, and VLEN 128`."""
    disagreement: str = ""
    """Of a case on a board: how QEMU judges it otherwise."""

    @property
    def lines(self) -> list[str]:
        return list(dict.fromkeys(line for blame in (*self.blamed, *self.changed) for line in blame.lines))

    @property
    def is_bad(self) -> bool:
        return self.verdict in (Verdict.FAIL, Verdict.ERROR)

    @property
    def is_fault(self) -> bool:
        """Whether the JDK did something wrong. A stub that is only missing did nothing."""
        return self.verdict in (Verdict.FAIL, Verdict.KNOWN) and self.kind != Kind.MISSING

    @property
    def is_finding(self) -> bool:
        return self.verdict in (Verdict.FAIL, Verdict.ERROR, Verdict.KNOWN)

    @property
    def is_undecided(self) -> bool:
        return self.verdict == Verdict.UNDECIDED

    @property
    def is_absence(self) -> bool:
        return self.verdict == Verdict.ABSENT or self.kind == Kind.MISSING

    @property
    def likeness(self) -> str | None:
        """The known defect that it is or looks like."""
        return self.defect or self.resembles

    @property
    def test_name(self) -> str:
        """Without the number of the run within the test."""
        return self.test.partition("#")[0]

    def with_reach(self, reach: Reach | None) -> "Result":
        """`gap` follows it."""
        lines = [line for line in self.gap.splitlines() if not self.reach or line != self.reach.reason]
        return replace(self, reach=reach, gap="\n".join(filter(None, [*lines, reach.reason if reach else ""])))

    def to_json(self) -> dict[str, Any]:
        head = {"profile": self.profile, "suite": self.suite, "test": self.test, "stub": None}
        plain = {
            "stub": self.stub or self.routine,
            "verdict": self.verdict.value,
            "kind": self.kind and self.kind.value,
            "seconds": round(self.seconds, 2),
            **({"failing_cases": vars(self.failing_cases)} if self.failing_cases else {}),
            **({"reach": {name: value for name, value in vars(self.reach).items() if value}} if self.reach else {}),
            **({"blamed": list(map(vars, self.blamed))} if self.blamed else {}),
            **({"changed": list(map(vars, self.changed))} if self.changed else {}),
            **({"lines": self.lines} if self.lines else {}),
        }
        seldom = (
            "sites",
            "declared",
            "relies_on",
            "unfollowed",
            "left_behind",
            "failing_cases",
            "resembles",
            "gap",
            "reach",
            "reused",
            "isolated",
            "stubs_run",
            "shortened",
            "advice",
            "blamed",
            "changed",
            "case_ran",
            "proved",
            "disagreement",
        )
        return {**head, **{name: value for name, value in vars(self).items() if value or name not in seldom}, **plain}

    def moved(self, old: str, new: str) -> "Result":
        """For a result whose files have gone from the folder `old` to `new`."""
        if old == new:
            return self
        case, logs = (path and f"{path}/".replace(f"{old}/", f"{new}/", 1)[:-1] for path in (self.case, self.logs))
        return replace(self, case=case, logs=logs, detail=self.detail.replace(f"{old}/", f"{new}/"))

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Result":
        return msgspec.convert(data, cls)
