"""A stub's code and constants, as the live JVM had them."""

from rvjdk.jvm.probe import Probe
from rvjdk.riscv.demands import Memory
from rvjdk.riscv.interpreter import Program
from rvjdk.riscv.profiles import Profile


def program_of(probe: Probe, name: str, profile: Profile) -> Program:
    """Its own code is the first piece. Without a closure there is no other, so it can call and read nothing."""
    code = probe.stubs[name]
    others = probe.closures[name].pieces[1:] if name in probe.closures else ()
    pieces = (Memory(code.address, code.code), *(Memory(piece.address, piece.content) for piece in others))
    return Program(pieces, code.address + code.entry, profile.vlen, profile.halves_vl, profile.cboz_blocksize)
