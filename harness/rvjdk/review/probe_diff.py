"""What the probes of two JDKs show besides the stubs' own code: their tables, their callees and their switches."""

from collections.abc import Collection, Hashable, Iterable, Iterator
from dataclasses import dataclass, field

from rvjdk.check.auto.answers import Answer, Ask, Variant
from rvjdk.intrinsics import registry
from rvjdk.jvm.probe import Probe
from rvjdk.riscv.profiles import Profile

Place = tuple[Profile, str]
"""A CPU and a stub."""


@dataclass
class Answers:
    """All that one JDK has been asked."""

    by_cpu: dict[Profile, Answer] = field(default_factory=dict)
    probes: dict[Profile, Probe] = field(default_factory=dict)


def find_differing(old: Answers, new: Answers, stubs: Iterable[str]) -> set[str]:
    """The stubs whose code or tables differ on a CPU about which both JDKs were asked."""
    shared = old.by_cpu.keys() & new.by_cpu.keys()
    in_code = {s for s in stubs if any(old.by_cpu[cpu].get(s) != new.by_cpu[cpu].get(s) for cpu in shared)}
    return in_code.union(find_new_tables(old, new))


def ask_about_each_closure(one: Answers, ask_other: Ask, other: Answers) -> None:
    """Afterwards, each closure that `one` has shown has its counterpart on some CPU."""
    hosts: dict[tuple[str, str], Profile] = {}
    for cpu in sorted(one.probes, key=lambda cpu: (cpu not in other.probes, cpu.spec)):
        for stub in one.by_cpu[cpu].keys() & one.probes[cpu].closures.keys():
            hosts.setdefault((stub, one.probes[cpu].closures[stub].key), cpu)
    ask_other(list(dict.fromkeys(hosts.values())))


def find_new_tables(old: Answers, new: Answers) -> dict[str, set[Variant]]:
    """By stub: the variants whose code is the same, and that read other constants."""
    found: dict[str, set[Variant]] = {}
    for cpu, stub in _with_same_code(old, new):
        before, after = (side.probes[cpu].closures.get(stub) for side in (old, new))
        if before and after and before.key != after.key:
            tables = [[piece.content for piece in one.pieces if not piece.is_code] for one in (before, after)]
            if tables[0] != tables[1]:
                found.setdefault(stub, set()).add(new.by_cpu[cpu][stub])
    return found


def find_unclosed(old: Answers, new: Answers, stubs: Iterable[str]) -> list[str]:
    """Those with the same code on a CPU where one JDK has no closure for them."""
    places = _with_same_code(old, new)
    found = {stub for cpu, stub in places if any(stub not in side.probes[cpu].closures for side in (old, new))}
    return [stub for stub in stubs if stub in found]


def find_other_closures(old: Answers, new: Answers) -> list[Place]:
    """A CPU for each variant whose code is the same, and whose callees or tables differ or have moved."""
    hosts: dict[Hashable, list[Place]] = {}
    for cpu, stub in _with_same_code(old, new):
        before, after = (side.probes[cpu].closures.get(stub) for side in (old, new))
        if before and after and before.key != after.key:
            hosts.setdefault((stub, new.by_cpu[cpu][stub]), []).append((cpu, stub))
    return _on_few_cpus(hosts.values())


def find_new_switches(old: Answers, new: Answers, stubs: Collection[str]) -> list[Place]:
    """A CPU for each way in which a stub's switches differ while its code does not, or are newly on without it."""
    hosts: dict[Hashable, list[Place]] = {}
    for cpu in _started_by_both(old, new):
        for stub in stubs:
            described = registry.stubs()[stub]
            before, after = (
                tuple(side.probes[cpu].flags.get(flag) for flag in (described.switch, described.parent_switch))
                for side in (old, new)
            )
            is_missing = [side.probes[cpu].is_on_without_stub(stub) for side in (old, new)]
            is_same_code = old.by_cpu[cpu].get(stub) == new.by_cpu[cpu].get(stub)
            if (is_same_code and before != after) or is_missing == [False, True]:
                hosts.setdefault((stub, before, after, stub in new.by_cpu[cpu]), []).append((cpu, stub))
    return _on_few_cpus(hosts.values())


def _started_by_both(old: Answers, new: Answers) -> list[Profile]:
    """The richest first."""
    shared = [cpu for cpu in new.probes if cpu in old.probes]
    started = [cpu for cpu in shared if not old.probes[cpu].failure and not new.probes[cpu].failure]
    return sorted(started, key=lambda cpu: (-len(cpu.extensions), cpu.spec))


def _with_same_code(old: Answers, new: Answers) -> Iterator[Place]:
    for cpu in _started_by_both(old, new):
        yield from ((cpu, stub) for stub, variant in new.by_cpu[cpu].items() if old.by_cpu[cpu].get(stub) == variant)


def _on_few_cpus(choices: Iterable[list[Place]]) -> list[Place]:
    chosen: list[Place] = []
    for places in sorted(choices, key=len):
        used = {cpu for cpu, _ in chosen}
        chosen.append(next((place for place in places if place[0] in used), places[0]))
    return chosen
