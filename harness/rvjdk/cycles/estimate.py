"""The cycles that a trace takes on a core, or the reason why there is no figure."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from rvjdk.base import ui
from rvjdk.base.log import swallowed
from rvjdk.cycles import chains, llvm, pieces
from rvjdk.cycles.cores import Core
from rvjdk.cycles.trace import UNKNOWN, Step, Trace, vtype_after
from rvjdk.riscv import isa
from rvjdk.riscv.decoder import UnknownVtype, Vtype, decode
from rvjdk.riscv.profiles import extensions

NOT_MODELLED = (
    "Cycles are estimates from LLVM's scheduling models. Caches and branch prediction are not modelled: "
    "every load hits, and no branch is mispredicted."
)
# No model has these, and every JNI call runs them. The estimate says how many it has.
_FENCES, _FOR_A_FENCE = ("fence", "fence.tso"), "addi zero, zero, 0"


@dataclass
class Cost:
    """Of one instruction, in one operation. It is charged the cycles by which it delays the end of all before it."""

    cycles: float = 0
    times: float = 0
    times_on_chain: float = 0
    units: dict[str, float] = field(default_factory=lambda: defaultdict(float))


@dataclass(frozen=True)
class Estimate:
    """For one operation. `costs` is by address, and `width` is how many instructions the core starts in a cycle."""

    cycles: float
    fences: int
    costs: Mapping[int, Cost]
    width: int
    simulated: int


@dataclass(frozen=True)
class NoFigure:
    reason: str


def estimate_cycles(core: Core, trace: Trace, vlen: int, *, in_detail: bool = False) -> Estimate | NoFigure:
    """`vlen` is that of the CPU on which the trace was made. `in_detail` adds units and chains to the costs."""
    words = list(dict.fromkeys(step.word for step in trace.executed))
    try:
        texts = llvm.disassembled(core.target, words)
        if vlen != core.profile.vlen and any(map(isa.is_vector, words)):
            return NoFigure(f"the {core.name} has VLEN {core.profile.vlen}, and this ran at {vlen}")
        if any(map(_lacks_vtype, trace.executed)):
            return NoFigure("vtype was set from a register, which only `bench --qemu strict` can follow")
        return _simulated(core, trace, texts, in_detail=in_detail)
    except llvm.NotOnCore as lack:
        return NoFigure(f"the {core.name} lacks {_needed_for(lack.args[0])}")
    except llvm.NotInModel as lack:
        return NoFigure(f"LLVM's model of the {core.name} lacks {lack}")


def _simulated(core: Core, trace: Trace, texts: Mapping[int, str], *, in_detail: bool) -> Estimate:
    fences = {word for word, text in texts.items() if text.split()[0] in _FENCES}
    steps: list[Step] = []
    spans = []
    for piece in pieces.cut_trace(trace):
        steps += trace.steps(piece.before)
        start = len(steps)
        steps += trace.steps(piece.runs)
        spans.append((range(start, len(steps)), piece.weight / trace.calls))
    # What no piece holds goes last, so that the model cannot lack it unnoticed.
    others = sorted(trace.executed.keys() - set(steps))
    lines = list(_assembly(steps + others, {**texts, **dict.fromkeys(fences, _FOR_A_FENCE)}))
    timeline = llvm.simulated(core.target, lines, with_units=in_detail)
    ends = list(itertools.accumulate(timeline.done, max))
    on_chain = chains.critical(steps, timeline) if in_detail else set()
    costs: dict[int, Cost] = defaultdict(Cost)
    for span, weight in spans:
        for at in span:
            cost = costs[steps[at].address]
            cost.cycles += weight * (ends[at] - ends[at - 1])
            cost.times += weight
            cost.times_on_chain += weight * (at in on_chain)
            for unit, cycles in timeline.units[at].items() if in_detail else ():
                cost.units[unit] += weight * cycles
    fenced = round(sum(times for step, times in trace.executed.items() if step.word in fences) / trace.calls)
    return Estimate(sum(cost.cycles for cost in costs.values()), fenced, dict(costs), timeline.width, len(steps))


def _assembly(steps: Iterable[Step], texts: Mapping[int, str]) -> Iterator[str]:
    """LLVM reads a `vsetvli` itself. It must be told of a vtype that was set by a register, or in another piece."""
    told = UNKNOWN
    for _, word, vtype in steps:
        if vtype != told and isa.is_vector(word) and not Vtype(vtype).is_reserved:
            sew, lmul, *_ = str(Vtype(vtype)).upper().split(", ")
            yield from (f"# LLVM-MCA-RISCV-LMUL {lmul}", f"# LLVM-MCA-RISCV-SEW {sew}")
            told = vtype
        yield texts[word]
        told = vtype_after(told, word)


def _lacks_vtype(step: Step) -> bool:
    instruction = decode(step.word)
    try:
        if instruction and step.vtype == UNKNOWN:
            instruction.reads() | instruction.writes()
    except UnknownVtype as error:
        swallowed(error)
        return True
    return False


def _needed_for(word: int) -> str:
    instruction = decode(word)
    if instruction is None:
        return f"the instruction {word:#x}"
    names: Sequence[str] = [extensions.title(name) for name in instruction.form.extensions]
    return f"{instruction.mnemonic} ({ui.all_listed(names).replace(' and ', ' or ')})"
