"""Proves mutants equivalent, from their code and the legal inputs that their intrinsic declares."""

import functools
from collections.abc import Callable

from rvjdk.intrinsics import Stub, registry
from rvjdk.intrinsics.kit.contract import contracts_for_reach
from rvjdk.jvm.stubmap import StubCode
from rvjdk.mutate.trials import Mutant
from rvjdk.riscv import legality
from rvjdk.riscv.analysis import equivalence
from rvjdk.riscv.analysis.equivalence import Proof, Prover
from rvjdk.riscv.analysis.graph import Graph
from rvjdk.riscv.decoder import decode

FIRST_ARGUMENT = 10


def proof_of(mutant: Mutant, *, tries_hard: bool = False) -> Proof | None:
    """It holds on every CPU with the extensions and the VLEN of one of the mutant's profiles. Not for threads."""
    new = decode(mutant.change.word)
    if new is None or any(legality.why_illegal(new.word, None, profile.extensions) for profile in mutant.profiles):
        return None
    proof, reaches = None, equivalence.FAR if tries_hard else equivalence.NEAR
    for vlen in mutant.vlens:
        provers = _provers(mutant.original, registry.stubs()[mutant.stub], vlen)
        found = (prover().prove(mutant.change.offset, new, reaches) for prover in provers)
        if (proof := next(filter(None, found), None)) is None:
            return None
    return proof


@functools.lru_cache(maxsize=4)
def _provers(code: StubCode, stub: Stub, vlen: int) -> list[Callable[[], Prover]]:
    """One for each thing that the analysis can know of a pointer: the values behind it, or its own."""
    graph, contracts = Graph(code.code, code.entry), contracts_for_reach(stub.signature, vlen, stub.convention)
    return [functools.cache(functools.partial(Prover, graph, contract)) for contract in contracts]
