"""Which of a routine's instructions a legal call cannot reach, and which only lead to a failed assertion."""

from collections.abc import Iterable, Set
from dataclasses import replace

from rvjdk.riscv import isa
from rvjdk.riscv.analysis import invariants
from rvjdk.riscv.analysis.graph import Graph
from rvjdk.riscv.analysis.invariants import Contract

_dead_code: dict[tuple[str, str], frozenset[int]] = {}
"""By the code and the contract, which many profiles share."""


def find_dead_code(graph: Graph, contract: Contract, executed: Set[int]) -> set[int]:
    """A contract that rules out an instruction which ran is wrong, and proves nothing."""
    if graph.obstacle:
        return set()
    key = graph.key, repr(contract if graph.depends_on_vlen else replace(contract, vlen=0))
    if key not in _dead_code:
        _dead_code[key] = frozenset(graph.instructions.keys() - invariants.find(graph, contract).keys())
    return set(_dead_code[key]) if _dead_code[key].isdisjoint(executed) else set()


def find_assertions(graph: Graph) -> set[int]:
    """HotSpot's stop(), and the code from which every way leads to one."""
    stops = {offset for offset, instruction in graph.instructions.items() if isa.is_stop(instruction.word)}
    ends = {offset for offset, successors in graph.successors.items() if not successors}
    return leading_to(graph, stops) - leading_to(graph, (ends | graph.exits) - stops)


def leading_to(graph: Graph, offsets: Iterable[int]) -> set[int]:
    """These, and every instruction from which there is a way to one."""
    found, pending = set[int](), list(offsets)
    while pending:
        if (offset := pending.pop()) not in found:
            found.add(offset)
            pending += graph.predecessors.get(offset, ())
    return found
