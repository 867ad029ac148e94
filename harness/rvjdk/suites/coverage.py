"""Which of a stub's instructions no case ran, and which of those nothing excuses."""

import functools
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from rvjdk.base import cache
from rvjdk.intrinsics import Stub
from rvjdk.intrinsics.kit import contract
from rvjdk.jvm.stubmap import StubCode
from rvjdk.results import Reach
from rvjdk.riscv import disassembly, isa
from rvjdk.riscv.analysis import reachability
from rvjdk.riscv.analysis.graph import Graph
from rvjdk.riscv.analysis.routine import Routine, find_routine


@dataclass(frozen=True)
class Surroundings:
    """What a stub may call: the blobs by their addresses, and the other stubs in them that rvjdk has a check for."""

    blobs: Mapping[int, bytes] = field(default_factory=dict)
    checked: Sequence[StubCode] = ()


@functools.lru_cache(maxsize=16)
def _own_graph(code: StubCode) -> Graph:
    return Graph(code.code, code.entry, Routine(code.address, code.entry, code.flow.instructions, {}))


@dataclass(frozen=True)
class Coverage:
    """Offsets count from the start of the stub, also in its callees."""

    stub: Stub
    code: StubCode
    surroundings: Surroundings
    executed: frozenset[int]
    vlen: int

    @functools.cached_property
    def routine(self) -> Routine:
        code = self.code
        if not code.flow.leaves_stub:
            return Routine(code.address, code.entry, code.flow.instructions, {})
        areas = [(start - code.address, content) for start, content in self.surroundings.blobs.items()]
        own = [offset for offset in self.executed if 0 <= offset < len(code.code)]
        return find_routine(code.address, code.entry, [(0, code.code), *areas], own)

    @functools.cached_property
    def graph(self) -> Graph:
        if self.code.flow.leaves_stub:
            return Graph(self.code.code, self.code.entry, self.routine)
        return _own_graph(self.code)

    @functools.cached_property
    def unreached(self) -> set[int]:
        """The code of a callee that has a check of its own is left to that."""
        missed = self.routine.words.keys() - self.executed
        for other in self.surroundings.checked if not all(map(self._is_own, missed)) else ():
            missed -= {other.address - self.code.address + offset for offset in other.flow.instructions}
        return missed

    @functools.cached_property
    def possible(self) -> set[int]:
        """The unreached code that a legal call may reach, for all that the analysis knows."""
        if not self.unreached:
            return set()
        contracts = contract.contracts_for_reach(self.stub.signature, self.vlen, self.stub.convention)
        possible = set(self.unreached)
        for one in contracts:
            if possible:
                possible -= reachability.find_dead_code(self.graph, one, self.executed)
        return possible

    @functools.cached_property
    def assertions(self) -> set[int]:
        return reachability.find_assertions(self.graph) if self.unreached else set()

    def reach(self, suite: str) -> Reach:
        unreached = self.unreached - self.assertions
        unexamined: list[tuple[int, str]] = []
        excuses, reasons = [], list(self.stub.unreachable)
        for run in self._runs(self.possible - self.assertions):
            names = list(map(self.name_of, run))
            if reason := next((reason for reason in reasons if reason.is_about(names)), None):
                reasons.remove(reason)
                excuses.append(reason.reason)
            else:
                unexamined += zip(run, names, strict=True)
        words = self.routine.words
        return Reach(
            suite,
            cache.key_of(self.code.code, [(at, word) for at, word in words.items() if not self._is_own(at)]),
            tuple(sorted(unreached)),
            tuple(unexamined),
            tuple(excuses),
            bool(unexamined) and any(map(isa.sets_vtype, words.values())),
        )

    def name_of(self, offset: int) -> str:
        if self._is_own(offset):
            return self.code.instruction(offset)
        text, instruction = disassembly.of_word(self.routine.words[offset]), self.graph.instructions.get(offset)
        if instruction and (distance := instruction.immediate("target")) is not None:
            text = re.sub(r"0x\w+$", f"{offset + distance:#x}", text)
        return f"{offset:+#x} {text}"

    def _is_own(self, offset: int) -> bool:
        return 0 <= offset < len(self.code.code)

    def _runs(self, offsets: Iterable[int]) -> Iterator[list[int]]:
        """Of instructions that follow one another."""
        run: list[int] = []
        for offset in sorted(offsets):
            if run and run[-1] + isa.length(self.routine.words[run[-1]]) != offset:
                yield run
                run = []
            run.append(offset)
        if run:
            yield run
