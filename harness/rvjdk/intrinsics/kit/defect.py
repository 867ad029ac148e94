"""A defect that released JDKs have. suites/known.py has the rule by which it explains a failure."""

import re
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
    despite: str = ""
    """A VM flag that should prevent it. With that flag off, the same symptom is no defect of the stub."""

    def __post_init__(self) -> None:
        """A user's slip must show when the file loads, and not at the first failure."""
        if not all(isinstance(text, str) for text in (self.name, self.title, self.explanation, self.vanishes_with)):
            raise TypeError("a Defect's name, title, explanation and vanishes_with are text")
        if not isinstance(self.symptoms, Mapping) or not all(isinstance(text, str) for text in self.symptoms.values()):
            raise TypeError("a Defect's symptoms are a dict from a suite's name to a regular expression")
        for pattern in self.symptoms.values():
            try:
                re.compile(pattern)
            except re.error as error:
                raise ValueError(f"the symptom {pattern!r} is no regular expression: {error}") from error
        is_table = isinstance(self.shortest, Mapping)
        if not is_table or not all(isinstance(number, int) for pair in self.shortest.items() for number in pair):
            raise TypeError("a Defect's shortest is a dict from VLEN to a length")

    def control(self, profile: Profile) -> Profile | None:
        """The profile on which the fault must not show."""
        return parse.configured(profile, parse.properties([self.vanishes_with])) if self.vanishes_with else None
