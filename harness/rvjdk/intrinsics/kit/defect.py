"""A defect that released JDKs have. suites/known.py has the rule by which it explains a failure."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from rvjdk.riscv.profiles import Profile, parse


@dataclass(frozen=True, kw_only=True)
class Defect:
    """It goes by what a test shows, never by a version, and narrowly: another fault in the stub must still fail."""

    name: str
    title: str
    """What is wrong, as it follows the stubs' names."""
    explanation: str
    symptoms: Mapping[str, str]
    """For each suite that can see it: a regular expression for the whole of `KIND: SYMPTOM`."""
    shortest: Mapping[int, int] = field(default_factory=dict)
    """By VLEN: the length of the shortest failing case."""
    vanishes_with: str = ""
    """A profile setting with which the same stub, run again, has no such fault."""

    def control(self, profile: Profile) -> Profile | None:
        """The profile on which the fault must not show."""
        return parse.configured(profile, parse.properties([self.vanishes_with])) if self.vanishes_with else None
