"""Why a stub is absent, found by asking the same JDK on other CPUs."""

from collections.abc import Callable
from dataclasses import replace

from rvjdk.probe import Probe
from rvjdk.profiles import Catalog, Profile
from rvjdk.profiles import extensions as table

NO_SUCH_STUB = "this JDK has no such stub"
UNDETECTED = "this JDK does not detect the extensions that it needs; it has the stub when given flags"


class Absences:
    def __init__(self, ask: Callable[[Profile], Probe]) -> None:
        """`ask` probes the JDK without the user's own JVM arguments."""
        self._ask = ask
        self.richest = Catalog().cpu("max")

    def shortfalls(self, profile: Profile) -> dict[str, Profile]:
        """Each thing that `profile` lacks, with the richest CPU that lacks it too."""
        richest = self.richest
        found = {
            table.title(name): replace(richest, extensions=table.without(richest.extensions, name)).normalised()
            for name, extension in table.EXTENSIONS.items()
            if extension.varied and name not in profile.extensions
        }
        if profile.vlen < richest.vlen:
            found[f"VLEN above {profile.vlen}"] = replace(richest, vlen=profile.vlen)
        if profile.misaligned_scalar != "fast":
            found["fast misaligned access"] = replace(richest, misaligned_scalar="slow")
        if profile.misaligned_vector != "fast":
            found["fast misaligned vector access"] = replace(richest, misaligned_vector="slow")
        return found

    def reason(self, stub: str, profile: Profile, *, has_jvm_args: bool) -> str:
        def exists_on(other: Profile) -> bool:
            return stub in self._ask(other).digests

        if has_jvm_args and exists_on(profile):
            return "--jvm-arg turns it off"
        if self._ask(self.richest).failure:
            return "this JDK does not generate it on this CPU"
        if not exists_on(self.richest):
            return NO_SUCH_STUB
        if profile.detect and exists_on(replace(profile, detect=False)):
            return UNDETECTED
        shortfalls = self.shortfalls(profile)
        if needed := [what for what, other in shortfalls.items() if not exists_on(other)]:
            return f"it needs {_listed(needed, 'and')}, which this profile lacks"
        alone = [name for name in map(str.lower, shortfalls) if name in table.EXTENSIONS]
        alone = [name for name in alone if not table.EXTENSIONS[name].requires]
        if enough := [name for name in alone if exists_on(Profile(extensions=table.with_implied(["c", name])))]:
            return f"it needs {_listed(list(map(table.title, enough)), 'or')}, which this profile lacks"
        return f"it needs some of what this profile lacks: {', '.join(shortfalls)}"


def _listed(words: list[str], conjunction: str) -> str:
    return f" {conjunction} ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
