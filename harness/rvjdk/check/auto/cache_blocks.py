"""The CPUs with other cache blocks than the usual, for the code that works on whole blocks."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from rvjdk.intrinsics import registry
from rvjdk.intrinsics.kit.inlined import Inlined
from rvjdk.jvm.probe import Probe
from rvjdk.riscv import isa
from rvjdk.riscv.decoder import Addressing
from rvjdk.riscv.profiles import Catalog, Profile

SIZES = (16, 128, 1024)
"""One below the usual, the next above it, and the largest with which every released JDK starts."""
_MISC_MEM = 0x0F


def vary_block_size(
    tested: Mapping[Profile, Sequence[str]], ask: Callable[[Profile], Probe]
) -> dict[Profile, list[str]]:
    """`tested` has the stubs that each CPU gets. Each code with `cbo.zero` meets every size, on the poorest of them."""
    library = [stub for stubs in tested.values() for stub in stubs if registry.is_library(stub)]
    # These routines are not surveyed, and have other code without V.
    tested = {Catalog.built_in().cpu("rva22"): list(dict.fromkeys(library)), **tested}
    places: dict[tuple[str, bytes], Profile] = {}
    for profile in sorted(tested, key=lambda cpu: len(cpu.extensions)):
        if "zicboz" in profile.extensions and tested[profile]:
            probe = ask(profile)
            for stub in tested[profile]:
                if stub in probe.variants and _clears_blocks(stub, probe):
                    places.setdefault((stub, probe.stubs[stub].code if stub in probe.stubs else b""), profile)
    varied: dict[Profile, list[str]] = {}
    for (stub, _), profile in places.items():
        for size in SIZES:
            name, reason = f"{profile.name},cboz_blocksize={size}", f"cache blocks of {size} bytes"
            varied.setdefault(replace(profile, name=name, description=reason, cboz_blocksize=size), []).append(stub)
    return varied


def _clears_blocks(stub: str, probe: Probe) -> bool:
    """C2's own code is not known before it is compiled, so all that clears a new array counts."""
    described = registry.stubs()[stub]
    if isinstance(described, Inlined):
        return described.allocates
    # Every place is tried, since the control flow is not known beyond a computed jump, and zero_blocks has one.
    code = probe.stubs[stub].code
    words = {isa.encoding_at(code, at) for at in range(0, len(code), 2) if code[at] & 0x7F == _MISC_MEM}
    accesses = map(isa.memory_access, words)
    return any(access and access.addressing == Addressing.CACHE_BLOCK for access in accesses)
