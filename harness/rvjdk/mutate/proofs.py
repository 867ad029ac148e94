"""Proves mutants equivalent, from their code and the legal inputs that their intrinsic declares."""

import functools

from rvjdk.intrinsics import AesKey, Array, Int, Signature, registry
from rvjdk.jvm.stubmap import StubCode
from rvjdk.mutate.trials import Mutant
from rvjdk.riscv import legality
from rvjdk.riscv.analysis import equivalence, ranges, semantics
from rvjdk.riscv.analysis.equivalence import Proof, Prover
from rvjdk.riscv.analysis.graph import Graph
from rvjdk.riscv.analysis.invariants import Contract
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


def contract_of(signature: Signature, vlen: int) -> Contract:
    numbers, elements = {}, {}
    for register, parameter in enumerate(signature.parameters, FIRST_ARGUMENT):
        if isinstance(parameter, Int):
            numbers[register] = parameter.values or range(-(1 << parameter.bits - 1), 1 << parameter.bits - 1)
        elif _has_known_elements(parameter):
            for index in range(int(parameter.size)):
                values = ranges.from_range(parameter.values_at(index), parameter.bits_at(index) & semantics.ONES)
                elements[register, index * parameter.width, parameter.width] = values
    return Contract(vlen, signature.returns is not None, numbers, elements)


def _has_known_elements(array: Array) -> bool:
    is_fixed = isinstance(array.size, int) and not (array.first or array.may_be_shorter or isinstance(array, AesKey))
    return is_fixed and array.is_bounded
