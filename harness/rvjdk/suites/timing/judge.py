"""From the steps of a stub's cases to its leaks, each with the cases that show it."""

import operator
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from rvjdk.intrinsics import AesKey, Array, Intrinsic, Pointer
from rvjdk.intrinsics.kit import oracle, pool
from rvjdk.intrinsics.kit.case import Call, Case
from rvjdk.intrinsics.kit.signature import round_key_bytes
from rvjdk.riscv import latency
from rvjdk.riscv.latency import Promise
from rvjdk.suites.timing import effects, steps
from rvjdk.suites.timing.leaks import Leak, Sort
from rvjdk.suites.timing.steps import NEW_CALL, Step
from rvjdk.suites.timing.taint import Follower

_A0 = 10
_MOST_PATHS_FOLLOWED = 3
"""In one group. There is more than one only where a leak has been found already."""


@dataclass
class Finding:
    """With two `cases`, those really ran differently."""

    leak: Leak
    cases: list[Case]


@dataclass
class Judgement:
    findings: dict[int, Finding] = field(default_factory=dict)
    promises: set[Promise] = field(default_factory=set)
    followed: set[int] = field(default_factory=set)
    """The address of each instruction that ran."""
    left_behind: dict[int, int] = field(default_factory=dict)
    """The address and encoding of each store that leaves a secret outside the arguments."""


def find_leaks(stub: Intrinsic, groups: Iterable[Sequence[tuple[Case, bytes]]], vlen: int) -> Judgement:
    """Each group has cases that differ in their secrets alone, with their steps."""
    judgement = Judgement()
    for group in groups:
        paths = {recorded: case for case, recorded in reversed(group)}
        (first, first_case), *others = reversed(paths.items())
        for recorded, case in [(first, first_case), *others][:_MOST_PATHS_FOLLOWED]:
            _follow(stub, case, recorded, vlen, judgement)
        for recorded, case in others:
            pc, word, _ = steps.parting(first, recorded)
            finding = judgement.findings.setdefault(pc, Finding(Leak(_sort_of(word), pc, word, None), []))
            if len(finding.cases) < 2:
                finding.cases = [first_case, case]
    return judgement


def _sort_of(word: int) -> Sort:
    instruction = effects.instruction_of(word)
    if instruction.sets_vtype:
        return Sort.LENGTH
    if latency.control_roles(instruction):
        return Sort.INDEX
    return Sort.ADDRESS if instruction.access else Sort.BRANCH


def _follow(stub: Intrinsic, case: Case, recorded: bytes, vlen: int, judgement: Judgement) -> None:
    for call, (addresses, own) in zip(case.calls, _calls(recorded), strict=True):
        parameters = stub.signature.parameters
        registers = {_A0 + n: p.name for n, p in enumerate(parameters) if p.secret and not isinstance(p, Array)}
        follower = Follower(vlen, registers, _secret_memory(stub, case, call, addresses))
        follower.follow(own)
        for pc, leak in follower.leaks.items():
            finding = judgement.findings.setdefault(pc, Finding(leak, [case]))
            finding.leak = finding.leak if finding.leak.trail else leak
        for store in follower.left_behind(_buffers(case, addresses)):
            judgement.left_behind[store.pc] = store.word
        judgement.promises |= follower.promises
        judgement.followed.update(map(operator.itemgetter(0), own))


def _calls(recorded: bytes) -> list[tuple[Sequence[int], list[Step]]]:
    """The addresses of the buffers, and the steps."""
    calls: list[tuple[Sequence[int], list[Step]]] = []
    own: list[Step] = []
    for step in steps.parsed(recorded):
        if step[0] == NEW_CALL:
            own = []
            calls.append((step[2], own))
        else:
            own.append(step)
    return [call for call in calls if call[1]]


def _buffers(case: Case, addresses: Sequence[int]) -> Iterator[range]:
    for address, buffer in zip(addresses, case.buffers, strict=True):
        yield range(address, address + oracle.size_in_guest(buffer))


def _secret_memory(stub: Intrinsic, case: Case, call: Call, addresses: Sequence[int]) -> Iterator[tuple[range, str]]:
    buffers = {buffer.name: (address, buffer) for address, buffer in zip(addresses, case.buffers, strict=True)}
    arguments = list(zip(stub.signature.parameters, call, strict=True))
    numbers = {parameter.name: value for parameter, value in arguments if isinstance(value, int)}
    # An input comes last, so that it gives its name to memory that it shares with an output.
    for array, pointer in sorted(arguments, key=lambda pair: not (isinstance(pair[0], Array) and pair[0].output)):
        if isinstance(array, Array) and array.secret and isinstance(pointer, Pointer):
            address, buffer = buffers[pointer.buffer]
            start = address + pointer.offset + array.width * numbers.get(array.first, 0)
            size = (
                round_key_bytes(pool.size_of(buffer.pieces)) if isinstance(array, AesKey) else array.bytes_for(numbers)
            )
            yield range(start, start + size), array.name
