"""The known-defects list of known-defects.toml."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from rvjdk.base.resources import PACKAGE
from rvjdk.riscv.profiles import Profile, parse


@dataclass(frozen=True)
class Defect:
    name: str
    stubs: Sequence[str]
    kind: str
    symptom: str
    explanation: str
    smallest: Mapping[str, int] = field(default_factory=dict)
    vanishes_with: str = ""
    api_symptom: str = ""

    def could_be(self, stub: str, kind: str, symptom: str, shortest: int, profile: Profile) -> bool:
        """Whether all conditions hold, except that the run on `control` is still to be made."""
        if stub not in self.stubs or kind != self.kind or not re.fullmatch(self.symptom, symptom):
            return False
        return (not self.smallest or shortest == self.shortest_on(profile)) and self.control(profile) != profile

    def shortest_on(self, profile: Profile) -> int:
        return self.smallest.get(str(profile.vlen), 0)

    def control(self, profile: Profile) -> Profile | None:
        """The profile on which the fault must not show."""
        return parse.configured(profile, parse.properties([self.vanishes_with])) if self.vanishes_with else None


DEFECTS = [
    Defect(name, **{**entry, "explanation": " ".join(entry["explanation"].split())})
    for name, entry in tomllib.loads((PACKAGE / "intrinsics/known-defects.toml").read_text()).items()
    if name != "format"
]
