"""Why a stub is absent, found by asking the same JDK on other CPUs."""

import functools
from collections.abc import Callable, Iterable
from dataclasses import replace

from rvjdk.jvm.probe import Probe
from rvjdk.riscv.profiles import Catalog, Profile
from rvjdk.riscv.profiles import extensions as table

NO_SUCH_STUB = "this JDK has no such stub"
UNDETECTED = "this JDK does not detect the extensions that it needs; it has the stub when given flags"
UNEXPLAINED = "this JDK does not generate it on this CPU"
_Removal = Callable[[Profile], Profile]


class Absences:
    def __init__(self, ask: Callable[[Profile], Probe]) -> None:
        """`ask` probes the JDK without the user's own JVM arguments."""
        self._ask = ask
        self.richest = Catalog().cpu("max")
        self._known_choices: list[list[str]] = []

    def shortfalls(self, profile: Profile) -> dict[str, Profile]:
        """Each thing that `profile` lacks, with the richest CPU that lacks it too."""
        return {what: self._richest_without([removal]) for what, removal in self._removals(profile).items()}

    def reason(self, stub: str, profile: Profile, *, has_jvm_args: bool) -> str:
        def exists_on(other: Profile) -> bool:
            return stub in self._ask(other).variants

        if has_jvm_args and exists_on(profile):
            return "--jvm-arg turns it off"
        if self._ask(self.richest).failure:
            return UNEXPLAINED
        if not exists_on(self.richest):
            return NO_SUCH_STUB
        if profile.detect and exists_on(replace(profile, detect=False)):
            return UNDETECTED
        if needed := [what for what, other in self.shortfalls(profile).items() if not exists_on(other)]:
            return f"it needs {_listed(needed, 'and')}, which this profile lacks"
        if choices := self._choices(profile, exists_on):
            return f"it needs {_listed(choices, 'or')}, which this profile lacks"
        return UNEXPLAINED

    def _choices(self, profile: Profile, exists_on: Callable[[Profile], bool]) -> list[str]:
        """A short list of the profile's shortfalls such that no CPU with all of them has the stub."""
        removals = self._removals(profile)

        def rules_out(shortfalls: list[str]) -> bool:
            return not exists_on(self._richest_without(removals[what] for what in shortfalls))

        # Each search starts a dozen JVMs, and a matrix has few different answers.
        for known in self._known_choices:
            if set(known) <= removals.keys() and rules_out(known):
                return known
        choices = list(removals)
        if not rules_out(choices):
            return []
        # From the end, so that Zvkb is given back before Zvbb, which implies it.
        for what in reversed(removals):
            if rules_out(fewer := [other for other in choices if other != what]):
                choices = fewer
        self._known_choices.append(choices)
        return choices

    def _richest_without(self, removals: Iterable[_Removal]) -> Profile:
        return functools.reduce(lambda cpu, removal: removal(cpu), removals, self.richest).normalised()

    def _removals(self, profile: Profile) -> dict[str, _Removal]:
        """Each thing that `profile` lacks, with the way to take it from another CPU."""
        found: dict[str, _Removal] = {
            table.title(name): functools.partial(_without_extension, name)
            for name, extension in table.EXTENSIONS.items()
            if extension.varied and name not in profile.extensions
        }
        if profile.vlen < self.richest.vlen:
            found[f"VLEN above {profile.vlen}"] = lambda cpu: replace(cpu, vlen=profile.vlen)
        if profile.misaligned_scalar != "fast":
            found["fast misaligned access"] = lambda cpu: replace(cpu, misaligned_scalar="slow")
        if profile.misaligned_vector != "fast":
            found["fast misaligned vector access"] = lambda cpu: replace(cpu, misaligned_vector="slow")
        return found


def _without_extension(name: str, cpu: Profile) -> Profile:
    return replace(cpu, extensions=table.without(cpu.extensions, name))


def _listed(words: list[str], conjunction: str) -> str:
    return f" {conjunction} ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
