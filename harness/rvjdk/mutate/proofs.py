"""Proves mutants equivalent, from their code and the legal inputs that their intrinsic declares."""

import functools

from rvjdk.intrinsics import Signature, registry
from rvjdk.intrinsics.kit.contract import contract_of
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
        prover = _prover(mutant.original, registry.stubs()[mutant.stub].signature, vlen)
        if (proof := prover.prove(mutant.change.offset, new, reaches)) is None:
            return None
    return proof


@functools.lru_cache(maxsize=4)
def _prover(stub: StubCode, signature: Signature, vlen: int) -> Prover:
    return Prover(Graph(stub.code, stub.entry), contract_of(signature, vlen))
