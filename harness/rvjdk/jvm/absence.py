"""Why a stub is absent, and what would bring it, found by asking the same JDK on other CPUs."""

import functools
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace

from rvjdk.jvm.probe import Probe
from rvjdk.jvm.shortfalls import Shortfall, shortfalls_of
from rvjdk.riscv.profiles import Catalog, Profile
from rvjdk.riscv.profiles import extensions as table

NO_SUCH_STUB = "this JDK has no such stub"
UNDETECTED = "this JDK does not detect the extensions that it needs; it has the stub when given flags"
UNEXPLAINED = "this JDK does not generate it on this CPU"
# A shorthand such as Zvkn is named in place of at least this many of its members.
_WORTH_A_SHORTHAND = 3

Predict = Callable[[str, Profile], bool | None]
"""Whether the JDK has a stub on a CPU, if that is known with no probe."""
_Choice = tuple[Shortfall, ...]
"""A stub needs at least one of these made good: the richest CPU that has them all lacks the stub."""


class Absences:
    def __init__(
        self, ask: Callable[[Profile], Probe], *, for_library: bool = False, predict: Predict | None = None
    ) -> None:
        """`ask` probes the JDK without the user's own JVM arguments."""
        self._ask, self._predict = functools.cache(ask), predict
        catalog = Catalog.built_in()
        self.richest = catalog.cpu("max,zfh=on" if for_library else "max")
        self._simplest_first = sorted(catalog.basic_profiles, key=_complexity)
        self._richest_with = functools.cache(self._impoverished)
        self._named_with = functools.cache(self._first_named_with)
        self._choices: dict[str, list[_Choice]] = {}
        self._advised: dict[str, list[Profile]] = {}

    def shortfalls(self, profile: Profile) -> dict[str, Profile]:
        """Each thing that `profile` lacks, with the richest CPU that lacks it too."""
        return {lack.name: self._richest_with((lack,)) for lack in shortfalls_of(profile, self.richest)}

    def reason(self, stub: str, profile: Profile, *, has_jvm_args: bool) -> str:
        if has_jvm_args and self._has(stub, profile):
            return "--jvm-arg turns it off"
        if self._ask(self.richest).failure:
            return UNEXPLAINED
        if not self._has(stub, self.richest):
            return NO_SUCH_STUB
        with_flags = replace(profile, detect=False)
        if profile.detect and self._has(stub, with_flags):
            return UNDETECTED
        cures = self._cures(stub, profile)
        if not cures and profile.detect:
            cures = self._cures(stub, with_flags)
        if not cures:
            return UNEXPLAINED
        return _advice([_additions(profile, cure) for cure in cures], self.named_profile_with([stub]))

    def named_profile_with(self, stubs: Iterable[str]) -> str | None:
        """The simplest built-in profile on which a probe finds all these stubs."""
        return self._named_with(frozenset(stubs))

    def _first_named_with(self, stubs: frozenset[str]) -> str | None:
        if not all(self._has(stub, self.richest) for stub in stubs):
            return None
        for profile in self._simplest_first:
            is_hopeless = any(self._open_choices(stub, profile) for stub in stubs)
            if not is_hopeless and all(self._has(stub, profile) for stub in stubs):
                return profile.name
        return None

    def _has(self, stub: str, profile: Profile) -> bool:
        known = self._predict(stub, profile) if self._predict else None
        return stub in self._ask(profile).variants if known is None else known

    def _cures(self, stub: str, profile: Profile) -> list[Profile]:
        """The least CPUs that have the stub and all that `profile`, which lacks it, has."""
        lacks = shortfalls_of(profile, self.richest)
        if needed := [lack for lack in lacks if not self._has(stub, self._richest_with((lack,)))]:
            known = self._choices.setdefault(stub, [])
            known += [(lack,) for lack in needed if (lack,) not in known]
            steps = [functools.reduce(lambda cpu, lack: lack.made_good(cpu), needed, profile)]
        else:
            choices = self._open_choices(stub, profile) or self._new_choices(stub, lacks)
            steps = [lack.made_good(profile) for choice in choices[:1] for lack in choice]
        found: list[Profile] = []
        for step in steps:
            found += [step] if self._is_enough(stub, step) else self._cures(stub, step)
        cures = list(dict.fromkeys(found))
        return [cure for cure in cures if not any(other != cure and _includes(cure, other) for other in cures)]

    def _is_enough(self, stub: str, profile: Profile) -> bool:
        if self._open_choices(stub, profile):
            return False
        # A matrix would otherwise start a JVM for each profile. A richer CPU is taken to lose no stub.
        advised = self._advised.setdefault(stub, [])
        if any(_includes(profile, cpu) for cpu in advised):
            return True
        if self._has(stub, profile):
            advised.append(profile)
            return True
        return False

    def _open_choices(self, stub: str, profile: Profile) -> list[_Choice]:
        """What is known to keep the stub from this CPU, with no probe."""
        return [choice for choice in self._choices.get(stub, []) if all(lack.is_of(profile) for lack in choice)]

    def _new_choices(self, stub: str, lacks: _Choice) -> list[_Choice]:
        """A short choice among `lacks`, or none if they are not why the stub is absent."""

        def rules_out(choice: _Choice) -> bool:
            return not self._has(stub, self._richest_with(choice))

        def shortened(choice: _Choice) -> _Choice:
            # From the end, so that Zvkb is given back before Zvbb, which implies it.
            for lack in reversed(choice):
                if rules_out(fewer := tuple(other for other in choice if other != lack)):
                    choice = fewer
            return choice

        # A search starts a dozen JVMs, and related stubs have the same answers.
        others = [choice for known in self._choices.values() for choice in known if set(choice) <= set(lacks)]
        start = next(filter(rules_out, [*others, lacks]), None)
        if start is None:
            return []
        choice = shortened(start)
        self._choices.setdefault(stub, []).append(choice)
        return [choice]

    def _impoverished(self, lacks: _Choice) -> Profile:
        return functools.reduce(lambda cpu, lack: lack.given_to(cpu), lacks, self.richest).normalised()


def _complexity(cpu: Profile) -> tuple[bool, int]:
    """A CPU with a hostile setting, or with detection, comes after all that have none."""
    return cpu != Profile(extensions=cpu.extensions, vlen=cpu.vlen), len(cpu.extensions)


def _includes(cpu: Profile, other: Profile) -> bool:
    """Whether `cpu` lacks nothing that `other` has."""
    return cpu.extensions >= other.extensions and cpu.detect == other.detect and not shortfalls_of(cpu, other)


def _additions(profile: Profile, cure: Profile) -> list[str]:
    """What to add to `profile` to get `cure`."""
    added = cure.extensions - profile.extensions
    whole = [name for name, members in table.SHORTHANDS.items() if cure.extensions.issuperset(members)]
    names = table.essential(added)
    shorthand = max(whole, key=lambda name: len(set(names).intersection(table.SHORTHANDS[name])), default="")
    covered = set(names).intersection(table.SHORTHANDS.get(shorthand, []))
    if len(covered) >= _WORTH_A_SHORTHAND:
        names = [*(name for name in names if name not in covered), shorthand]
    settings = {
        f"VLEN {cure.vlen}": cure.vlen != profile.vlen,
        "fast misaligned access": cure.misaligned_scalar != profile.misaligned_scalar,
        "fast misaligned vector access": cure.misaligned_vector != profile.misaligned_vector,
        "detect=off": cure.detect != profile.detect,
    }
    return [*map(table.title, names), *(text for text, differs in settings.items() if differs)]


def _advice(ways: list[list[str]], named: str | None) -> str:
    """Each of `ways` is a list of additions that is enough."""
    ways = sorted(ways, key=len)
    shared = [word for word in ways[0] if all(word in way for way in ways)]
    rests = [[word for word in way if word not in shared] for way in ways]
    if len(ways) == 1:
        needs = _listed(shared, "and")
        them = {1: "that", 2: "both"}.get(len(shared), "them all")
    else:
        needs = f"{_listed(shared, 'and')}, with either {_either(rests)}" if shared else _either(rests)
        them = "enough"
    if named is None:
        return f"it needs {needs}"
    return f"it needs {needs}. `--cpu {named}` has {them}"


def _either(ways: Collection[list[str]]) -> str:
    if all(len(way) == 1 for way in ways):
        return _listed([way[0] for way in ways], "or")
    return ", or ".join(_listed(way, "and") for way in ways)


def _listed(words: list[str], conjunction: str) -> str:
    return f" {conjunction} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
