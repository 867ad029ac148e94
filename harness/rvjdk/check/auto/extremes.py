"""The CPUs that no variant asks for: the one with the largest code, and those on which a probe shows a fault."""

import functools
import itertools
import operator
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from rvjdk.check.auto import cover
from rvjdk.check.auto.answers import Ask
from rvjdk.check.auto.cover import Need
from rvjdk.check.auto.space import SETTINGS, Space, bits
from rvjdk.check.auto.survey import Survey
from rvjdk.jvm import buffers, guards
from rvjdk.jvm.buffers import Rooms
from rvjdk.jvm.probe import Probe
from rvjdk.riscv.profiles import Profile
from rvjdk.riscv.profiles import extensions as table

_BOTH_VLEN_BITS = 3


@dataclass(frozen=True)
class Extremes:
    to_start: list[Profile]
    """The CPU with the largest code, and one on which the JVM dies if that is another."""
    unguarded: dict[Profile, list[str]]
    """The stubs with an instruction that the CPU lacks."""
    rooms: Rooms


def find_extremes(survey: Survey, stubs: Sequence[str], ask: Ask, probes: Mapping[Profile, Probe]) -> Extremes:
    """`ask` puts each answer into `probes`."""
    ask(list(dict.fromkeys(_other_encodings(survey, [stub for stub in stubs if stub in survey.regions]))))
    search = _Search(survey.space, ask, probes, functools.reduce(operator.or_, survey.features.values(), 0))
    search.run()
    poorest_first = sorted(probes, key=lambda cpu: (len(cpu.extensions), cpu.spec))
    rooms = buffers.tightest(buffers.on_cpu(probes[cpu].rooms, cpu.spec) for cpu in poorest_first)
    largest = [cpu for cpu in poorest_first for room in list(rooms.values())[:1] if cpu.spec == room.cpu]
    to_start = dict.fromkeys(largest or [search.profile(search.largest)], "the largest code")
    dying = [cpu for cpu in poorest_first if probes[cpu].failure]
    if dying and to_start.keys().isdisjoint(dying):
        to_start[dying[0]] = "the JVM does not start here"
    unguarded: dict[Profile, list[str]] = {}
    for stub in stubs:
        for cpu in _find_weak_guards(stub, poorest_first, probes):
            unguarded.setdefault(_named(cpu, "a stub has an instruction that this CPU lacks"), []).append(stub)
    return Extremes(list(itertools.starmap(_named, to_start.items())), unguarded, rooms)


def _find_weak_guards(stub: str, poorest_first: Sequence[Profile], probes: Mapping[Profile, Probe]) -> list[Profile]:
    """For each kind of instruction that some CPU gets and lacks, the poorest such CPU."""
    faults: dict[str, Profile] = {}
    enough: dict[object, list[frozenset[str]]] = {}
    for cpu in poorest_first:
        known = enough.setdefault((probes[cpu].demands.get(stub), cpu.vlen), [])
        if any(extensions <= cpu.extensions for extensions in known):
            continue
        found = guards.find_unguarded(probes[cpu], stub, cpu)
        faults = dict.fromkeys(found, cpu) | faults
        if not found:
            known.append(cpu.extensions)
    return list(dict.fromkeys(faults.values()))


def _named(profile: Profile, reason: str) -> Profile:
    return replace(profile, name=profile.name or profile.spec, description=profile.description or reason)


def _without_c(profile: Profile) -> Profile:
    return replace(profile, extensions=table.without(profile.extensions, "c"))


def _other_encodings(survey: Survey, stubs: Sequence[str]) -> Iterable[Profile]:
    """The survey has C and no Zcb. These give each variant without C, and each stub's poorest one with Zcb."""
    corners = {stub: [region.on for region in survey.regions[stub] if region.variant] for stub in stubs}
    offers = {
        point: frozenset(Need(stub, found.key, "no C") for stub in stubs if (found := survey.variant(stub, point)))
        for point in sorted(set(itertools.chain(*corners.values())))
    }
    yield from (_without_c(survey.space.profile(point)) for point in cover.fewest(offers))
    for points in filter(None, corners.values()):
        poorest = survey.space.profile(min(points, key=lambda point: (point & ~SETTINGS).bit_count()))
        yield replace(poorest, extensions=poorest.extensions | {"zcb"})


class _Search:
    """Looks, without C, for the CPU that leaves the least room in each buffer. Any other death ends it."""

    def __init__(self, space: Space, ask: Ask, probes: Mapping[Profile, Probe], known: int) -> None:
        """`known` has the features that are known to change some stub."""
        self._space, self._ask, self._probes, self._known = space, ask, probes, known | SETTINGS
        self._rooms: dict[int, Rooms] = {}
        self._has_ended = False
        self.largest = space.everything & ~SETTINGS

    def profile(self, point: int) -> Profile:
        return _without_c(self._space.profile(point))

    def run(self) -> None:
        self._learn([self.largest])
        names = list(buffers.tightest(self._rooms.values()))
        if not names:
            return
        # Every stub exists on the richest CPU. An extension that makes none larger goes, since fallbacks are longer.
        for bit in reversed(list(bits(self.largest))):
            if self._learn([poorer := self.largest ^ bit]):
                self.largest = min(poorer, self.largest, key=lambda point: self._free(point, names[0]))
        steps = [_BOTH_VLEN_BITS, *bits(self._space.everything)]
        likely = [step for step in steps if self._has_changed(step, names[0]) or step & self._known]
        self.largest = self._climb(self.largest, names[0], likely)
        # The other steps are tried together. A JVM that dies takes several times as long, and shows enough.
        rest = self.largest ^ sum(set(steps).difference(likely))
        if not self._overflows(self.largest) and self._learn([rest]) and self._differ(self.largest, rest, names[0]):
            self.largest = self._climb(self.largest, names[0], steps)
        for name in [] if self._overflows(self.largest) else names[1:]:
            start = min(self._rooms, key=lambda point: self._free(point, name))
            self._climb(start, name, [step for step in steps if self._has_changed(step, name)])

    def _climb(self, point: int, name: str, steps: Sequence[int]) -> int:
        while self._learn(neighbours := [point ^ step for step in steps]):
            best = min([point, *neighbours], key=lambda other: self._free(other, name))
            if best == point:
                break
            point = best
        return point

    def _has_changed(self, step: int, name: str) -> bool:
        pairs = ((point, point ^ step) for point in self._rooms if point ^ step in self._rooms)
        return any(self._differ(one, other, name) for one, other in pairs)

    def _differ(self, one: int, other: int, name: str) -> bool:
        return self._free(one, name) != self._free(other, name)

    def _overflows(self, point: int) -> bool:
        return any(room.free < 0 for room in self._rooms[point].values())

    def _free(self, point: int, name: str) -> float:
        room = self._rooms[point].get(name)
        return room.free if room else float("inf")

    def _learn(self, points: Sequence[int]) -> bool:
        """False once the search has ended."""
        if self._has_ended:
            return False
        profiles = {point: self.profile(point) for point in points}
        self._ask([profile for profile in dict.fromkeys(profiles.values()) if profile not in self._probes])
        self._rooms |= {point: self._probes[profile].rooms for point, profile in profiles.items()}
        self._has_ended = any(self._probes[cpu].failure and not self._overflows(at) for at, cpu in profiles.items())
        return True
