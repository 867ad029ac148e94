"""The carry mutants of a stub's code: each carry, borrow and conditional select forced to each of its two values."""

from collections.abc import Iterator

from rvjdk.mutate.operators import Change
from rvjdk.riscv import disassembly
from rvjdk.riscv.analysis import semantics
from rvjdk.riscv.analysis.graph import Graph
from rvjdk.riscv.decoder import Control, Instruction, Register, all_forms, decode
from rvjdk.riscv.decoder.fields import FIELDS

_SUMS = ("add", "addw", "sub", "subw")
_SIGN_BITS = {"sra": 63, "srl": 63, "sraw": 31, "srlw": 31}
_VECTOR_COMPARISONS = ("vmadc", "vmsbc", "vmseq", "vmsne", "vmslt", "vmsle", "vmsgt")
Forced = Iterator[tuple[str, int]]
"""Operators, each with the encoding of its mutant."""


def changes(code: bytes, entry: int = 0) -> list[Change]:
    graph, listing = Graph(code, entry), disassembly.listing(code, entry)
    carries = _carries(graph)
    deciding, found = _computed_from(graph, carries), []
    for offset, instruction in graph.instructions.items():
        if offset in carries:
            forced = _constants(instruction)
        elif instruction.control is Control.BRANCH:
            forced = _directions(instruction) if offset in deciding or _tests_a_sum(graph, offset) else iter(())
        elif instruction.form.is_vector:
            forced = _of_vector(instruction)
        else:
            forced = _choices(instruction)
        for operator, word in (*forced, *_without_carry_in(graph, offset, carries)):
            text = "nop" if word == _nop(instruction) else str(decode(word))
            found.append(Change(offset, word.to_bytes(instruction.length, "little"), operator, listing[offset], text))
    return list({(change.offset, change.code): change for change in found}.values())


def _carries(graph: Graph) -> set[int]:
    """The instructions that compute one, as a bit, as a mask, or as what overflows a limb."""
    found = {offset for offset in graph.instructions if _makes_a_carry(graph, offset)}
    for offset, instruction in graph.instructions.items():
        if semantics.name(instruction) == "or" and len(_carried_in(graph, offset, found)) == 2:
            found.add(offset)
    return found


def _makes_a_carry(graph: Graph, offset: int) -> bool:
    instruction = graph.instructions[offset]
    name, (first, second) = semantics.name(instruction), semantics.sources(instruction)
    if name in ("slt", "sltu") or (name in _SIGN_BITS and second == _SIGN_BITS[name]):
        return semantics.destination(instruction) != 0
    if name in _SIGN_BITS and isinstance(first, Register) and isinstance(second, int):
        is_of_sum = _has_any(graph, graph.definitions(offset, first.number), _SUMS)
        return is_of_sum and _has_any(graph, graph.users(offset), _SUMS)
    return name in ("sub", "subw") and first == 0 and _has_any(graph, graph.users(offset), ("and", "andn"))


def _has_any(graph: Graph, offsets: Iterator[int], names: tuple[str, ...]) -> bool:
    """Leaves out those with an immediate, which compute counts and addresses."""
    found = (graph.instructions[offset] for offset in offsets)
    return any(semantics.name(each) in names and len(semantics.integer_reads(each)) == 2 for each in found)


def _carried_in(graph: Graph, offset: int, carries: set[int]) -> list[int]:
    """Which of its two sources may be a carry: 0, 1, both or neither."""
    return [
        place
        for place, source in enumerate(semantics.sources(graph.instructions[offset]))
        if isinstance(source, Register) and carries.intersection(graph.definitions(offset, source.number))
    ]


def _computed_from(graph: Graph, carries: set[int]) -> set[int]:
    found, pending = set(carries), list(carries)
    while pending:
        for user in set(graph.users(pending.pop())) - found:
            found.add(user)
            if semantics.result(graph.instructions[user]) is not None:
                pending.append(user)
    return found


def _tests_a_sum(graph: Graph, offset: int) -> bool:
    """Whether a branch compares a sum with one of its addends, or the two sides of a difference, without sign."""
    branch = graph.instructions[offset]
    compared = semantics.integer_reads(branch)
    if semantics.name(branch) not in ("bltu", "bgeu") or len(compared) != 2:
        return False
    for own, other in (compared, compared[::-1]):
        for definition in (graph.instructions[at] for at in graph.definitions(offset, own)):
            if semantics.name(definition) in _SUMS and other in semantics.integer_reads(definition):
                return True
    neighbours = (graph.instructions[at] for at in (*graph.predecessors[offset], *graph.successors[offset]))
    return any(semantics.name(each) == "sub" and semantics.integer_reads(each) == compared for each in neighbours)


def _encoded(mnemonic: str, **fields: int) -> int:
    return all_forms()[mnemonic].match | sum(FIELDS[name].encoded(value) for name, value in fields.items())


def _nop(old: Instruction) -> int:
    return _encoded("addi" if old.length == 4 else "c.addi")


def _moving(old: Instruction, source: semantics.Value) -> int:
    """As long as `old`, and with its destination. A constant must be small."""
    rd = semantics.destination(old)
    if not isinstance(source, Register):
        assert isinstance(source, int)
        value = semantics.signed(source)
        return _encoded("addi", rd=rd, imm12=value) if old.length == 4 else _encoded("c.li", rd=rd, c_imm=value)
    if source.number == rd:
        return _nop(old)
    if old.length == 4:
        return _encoded("addi", rd=rd, rs1=source.number)
    return _encoded("c.mv", rd=rd, c_rs2=source.number)


def _constants(carry: Instruction) -> Forced:
    is_mask = semantics.name(carry) in ("sra", "sraw", "sub", "subw")
    yield "carry forced to 0", _moving(carry, 0)
    yield "carry forced to 1", _moving(carry, semantics.ONES if is_mask else 1)


def _directions(branch: Instruction) -> Forced:
    distance = branch.immediate("target") or 0
    jump = _encoded("jal", jump=distance) if branch.length == 4 else _encoded("c.j", c_jump=distance)
    yield "branch never taken", _nop(branch)
    yield "branch always taken", jump


def _choices(select: Instruction) -> Forced:
    name, (first, second) = semantics.name(select), semantics.sources(select)
    if name in ("czero.eqz", "czero.nez", "min", "minu", "max", "maxu"):
        yield "select forced to 0", _moving(select, 0 if name.startswith("czero") else second)
        yield "select forced to 1", _moving(select, first)


def _without_carry_in(graph: Graph, offset: int, carries: set[int]) -> Forced:
    """Unlike a carry that is forced to 0, this leaves its other uses as they are."""
    instruction = graph.instructions[offset]
    name, sources = semantics.name(instruction), semantics.sources(instruction)
    if name in ("add", "sub", "or") and len(semantics.integer_reads(instruction)) == 2:
        for place in _carried_in(graph, offset, carries):
            if name != "sub" or place == 1:
                yield "carry-in dropped", _moving(instruction, sources[1 - place])


def _of_vector(instruction: Instruction) -> Forced:
    name, word = instruction.mnemonic.partition(".")[0], instruction.word
    vd, vs1, vs2 = (FIELDS[field].value(word) for field in ("vd", "vs1", "vs2"))
    if name.startswith(_VECTOR_COMPARISONS):
        other = 0 if instruction.is_masked else vd
        yield "carry forced to 0", _encoded("vmandn.mm", vd=vd, vs2=vd, vs1=other)
        yield (
            "carry forced to 1",
            _encoded("vmor.mm" if instruction.is_masked else "vmorn.mm", vd=vd, vs2=vd, vs1=other),
        )
    elif instruction.is_masked:
        return
    elif name in ("vmerge", "vmin", "vminu", "vmax", "vmaxu"):
        kind = instruction.mnemonic.partition(".")[2][1]
        yield "select forced to 0", _encoded("vmv.v.v", vd=vd, vs1=vs2)
        yield "select forced to 1", _encoded(f"vmv.v.{kind}", vd=vd, vs1=vs1)
    elif instruction.mnemonic == "vsra.vi" and vs1 in (7, 15, 31):
        yield "carry forced to 0", _encoded("vmv.v.i", vd=vd, simm5=0)
        yield "carry forced to 1", _encoded("vmv.v.i", vd=vd, simm5=-1)
