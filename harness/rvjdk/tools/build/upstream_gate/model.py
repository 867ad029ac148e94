"""What the gate's compiler said. Every file is named relative to the top of the tree."""

from dataclasses import asdict, dataclass, field
from typing import Literal

from rvjdk.base.ui import counted, listed

SETTINGS = "fastdebug, no precompiled headers, all collectors, warnings as errors"


@dataclass(frozen=True)
class Diagnostic:
    file: str
    line: int
    """0 if the compiler blames no line of the tree."""
    column: int
    """0 if it is not known."""
    severity: Literal["warning", "error"]
    """Either fails the gate."""
    message: str

    @property
    def place(self) -> str:
        return ":".join(str(part) for part in (self.file, self.line, self.column) if part)

    def __str__(self) -> str:
        return f"{self.place}: {self.severity}: {self.message}"


@dataclass(frozen=True)
class Included:
    """An edited file that is compiled only as a part of others: a header, or an .ad file."""

    file: str
    compiled: int
    includers: int
    """How many files include it, or are generated from it."""


@dataclass(frozen=True)
class GateResult:
    compiled: tuple[str, ...] = ()
    """All that the compiler was run on. A generated file has only its base name."""
    included: tuple[Included, ...] = ()
    not_compiled: dict[str, str] = field(default_factory=dict)
    """The edited source files that the gate did not judge, each with the reason."""
    diagnostics: tuple[Diagnostic, ...] = ()
    """Those that the base does not have. They fail the review."""
    old_diagnostics: tuple[Diagnostic, ...] = ()
    """Those that the base has too, with rvjdk's compiler."""
    compiler: str = ""
    error: str = ""
    """Why the gate could not be run. It may name a local path."""

    @property
    def verdict(self) -> Literal["fail", "error", "partial", "pass", "nothing-compiled"]:
        """`pass` only if no edited source file was left out."""
        if self.diagnostics:
            return "fail"
        if self.error:
            return "error"
        if not self.compiled:
            return "nothing-compiled"
        return "partial" if self.not_compiled else "pass"

    @property
    def judged(self) -> set[str]:
        """The files that the compiler saw, by themselves or as a part of others."""
        names = {*self.compiled, *(one.file for one in self.included), *(one.file for one in self.diagnostics)}
        return names - self.not_compiled.keys()

    @property
    def is_blinded(self) -> bool:
        """Whether an error that the base has too may have kept the compiler from a new one."""
        return any(one.severity == "error" for one in self.old_diagnostics)

    def to_json(self) -> dict[str, object]:
        """Without `error`, since review.json may be public."""
        return {"verdict": self.verdict} | {name: value for name, value in asdict(self).items() if name != "error"}

    def summary(self) -> str:
        """One sentence with no local path, to follow "Upstream's gate: "."""
        if self.error:
            return "it could not be run."
        counts = {kind: sum(one.severity == kind for one in self.diagnostics) for kind in ("error", "warning")}
        found = " and ".join(counted(number, f"new {kind}") for kind, number in counts.items() if number)
        if not self.compiled:
            return f"{found}." if found else "no edited file was compiled."
        return f"{found or 'no new warning or error'} in {counted(len(self.compiled), 'file')} ({SETTINGS})."

    def limits(self) -> list[str]:
        """Sentences on what the gate left out, with no local path."""
        sentences = [
            f"{one.file} was compiled in {one.compiled} of the {one.includers:,} files that it goes into."
            for one in self.included
            if one.compiled < one.includers
        ]
        for reason in dict.fromkeys(self.not_compiled.values()):
            names = [name for name, why in self.not_compiled.items() if why == reason]
            sentences.append(f"The gate did not compile {listed(names)}: {reason}.")
        if self.old_diagnostics:
            sentences.append(f"The base has {counted(len(self.old_diagnostics), 'diagnostic')} of the compiler too.")
        return sentences
