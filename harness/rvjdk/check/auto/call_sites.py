"""The few CPUs on which a stub is called from Java. Its variants are left to direct calls.

A call site is compiled code, which depends on the scalar extensions, the vector length, the trapping of misaligned
access and the object headers, and not on which variant it calls.
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field

from rvjdk.riscv.profiles import Profile


@dataclass
class CallSites:
    """For each CPU, the stubs to call with either kind of object header."""

    standard: dict[Profile, set[str]] = field(default_factory=dict)
    compact: dict[Profile, set[str]] = field(default_factory=dict)

    def pairs(self) -> list[tuple[Profile, str]]:
        return [(cpu, stub) for own in (self.standard, self.compact) for cpu, stubs in own.items() for stub in stubs]


def choose_call_sites(
    present: Mapping[Profile, Collection[str]], stubs: Iterable[str], preferred: Collection[Profile] = ()
) -> CallSites:
    """Each stub gets its poorest and its richest CPU, and the one that traps most, where compact headers misalign it.

    `present` has the stubs of each CPU. Keeping to those `preferred` lets the stubs share their JVMs.
    """
    sites, hosts = CallSites(), {}
    for stub in stubs:
        own = sorted((cpu for cpu in present if stub in present[cpu]), key=wealth)
        if own:
            hosts[stub] = [cpu for cpu in own if cpu in preferred] or own
            for cpu in (hosts[stub][0], hosts[stub][-1]):
                sites.standard.setdefault(cpu, set()).add(stub)
    for stub, own in hosts.items():
        strictest = max(own, key=lambda cpu: (cpu not in sites.standard, _traps(cpu), wealth(cpu)))
        sites.compact.setdefault(strictest, set()).add(stub)
    return sites


def add_flags_without_stubs(sites: CallSites, flags_only: Mapping[Profile, Collection[str]]) -> None:
    """One CPU for each stub that C2 may call though it is not there; if possible, one that has a JVM anyway."""
    for stub in sorted({stub for stubs in flags_only.values() for stub in stubs}):
        own = (cpu for cpu in flags_only if stub in flags_only[cpu])
        best = min(own, key=lambda cpu: (cpu not in sites.standard, cpu in sites.compact, wealth(cpu)))
        sites.standard.setdefault(best, set()).add(stub)


def wealth(cpu: Profile) -> tuple[int, int, str]:
    return len(cpu.extensions), cpu.vlen, cpu.spec


def _traps(cpu: Profile) -> tuple[bool, bool]:
    return cpu.misaligned_scalar == "trap", cpu.has_vector and cpu.misaligned_vector == "trap"
