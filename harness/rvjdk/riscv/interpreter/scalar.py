"""The scalar instructions. Plain arithmetic, addresses and conditions come from analysis/semantics.py."""

import functools
from collections.abc import Callable, Mapping

from rvjdk.riscv.analysis import semantics
from rvjdk.riscv.decoder import Control, Instruction
from rvjdk.riscv.interpreter import aes, shangmi, vector_sha, words
from rvjdk.riscv.interpreter.machine import Fault, Machine, Unsupported, element_at
from rvjdk.terms import Op, Term, concat, constant

Handler = Callable[[Machine], bool]
"""It also moves pc on. False if the instruction traps."""
Binary = Callable[[Term, Term], Term]
_Compiled = Callable[[list[Term]], Term]

OPERATIONS: Mapping[str, Binary] = {
    "add": Term.__add__,
    "sub": Term.__sub__,
    "mul": Term.__mul__,
    "mulhu": lambda a, b: words.high_half(a.zext(128), b.zext(128)),
    "and": Term.__and__,
    "or": Term.__or__,
    "xor": Term.__xor__,
    "sll": words.shift_left,
    "srl": words.shift_right,
    "sra": words.shift_right_signed,
    "sltu": lambda a, b: (a < b).zext(64),
    "slt": lambda a, b: words.is_less_signed(a, b).zext(64),
    "sext": lambda a, bits: a.bits(0, bits.data).sext(64),
}
"""Those of semantics.py, on terms."""


def _on_words(compute: Binary) -> Binary:
    return lambda a, b: compute(a.bits(0, 32), b.bits(0, 32)).sext(64)


def _permute(width: int, table: Term, indexes: Term) -> Term:
    return concat([element_at(table.split(width), index) for index in indexes.split(width)])


_WITH_WORD_FORMS: Mapping[str, Binary] = {
    "div": words.divide,
    "divu": words.divide_unsigned,
    "rem": words.remainder,
    "remu": words.remainder_unsigned,
    "clz": lambda a, _: words.count_leading_zeros(a),
    "ctz": lambda a, _: words.count_trailing_zeros(a),
    "cpop": lambda a, _: words.count_ones(a),
    "pack": lambda a, b: concat([a.bits(0, a.width // 2), b.bits(0, a.width // 2)]),
}
_RESULTS: Mapping[str, Binary] = {
    **_WITH_WORD_FORMS,
    **aes.SCALAR_RESULTS,
    **{f"{name}w": _on_words(compute) for name, compute in _WITH_WORD_FORMS.items()},
    **vector_sha.SCALAR_RESULTS,
    "packh": lambda a, b: concat([a.bits(0, 8), b.bits(0, 8)]).zext(64),
    "orc.b": lambda a, _: concat([(~byte.equals(0)).sext(8) for byte in a.split(8)]),
    "brev8": lambda a, _: words.reverse_within_bytes(a),
    "xperm4": functools.partial(_permute, 4),
    "xperm8": functools.partial(_permute, 8),
    "sm3p0": lambda a, _: shangmi.p0(a.bits(0, 32)).sext(64),
    "sm3p1": lambda a, _: shangmi.p1(a.bits(0, 32)).sext(64),
    # semantics.py corrects an unsigned product, from which the prover could not tell the size of the signed one.
    "mulh": lambda a, b: words.high_half(a.sext(128), b.sext(128)),
    "mulhsu": lambda a, b: words.high_half(a.sext(128), b.zext(128)),
    "clmul": Term.clmul,
    "clmulh": words.carryless_high,
    "clmulr": lambda a, b: a.zext(128).clmul(b.zext(128)).bits(63, 64),
}
_FLOAT_MOVES = {"fld": 64, "fldsp": 64, "flw": 32, "fsd": 64, "fsdsp": 64, "fsw": 32}
_FLOAT_MOVES |= {"fmv.x.d": 64, "fmv.d.x": 64, "fmv.x.w": 32, "fmv.w.x": 32}
_VXSAT, _VXRM, _VCSR, _VL, _VTYPE, _VLENB = 0x009, 0x00A, 0x00F, 0xC20, 0xC21, 0xC22


def result_on_numbers(name: str, a: int, b: int) -> int:
    """Of an instruction that semantics.py has no term for, such as a division. `name` is as it gives it."""
    return int(_RESULTS[name](constant(a, 64), constant(b, 64)).data)


def has_handler(instruction: Instruction) -> bool:
    return _handler(instruction) is not None


def handler_of(instruction: Instruction) -> Handler:
    found = _handler(instruction)
    assert found is not None
    return found


@functools.lru_cache(maxsize=1 << 14)
def _handler(instruction: Instruction) -> Handler | None:
    if instruction.control is Control.TRAP:
        return _trap
    if instruction.control is Control.BRANCH:
        return _branch(instruction)
    if instruction.control is not Control.NEXT:
        return _jump(instruction)
    if (effect := _effect(instruction)) is None:
        return None
    length = instruction.length

    def handle(machine: Machine) -> bool:
        effect(machine)
        machine.pc += length
        return True

    return handle


def _compiled(value: semantics.Value) -> _Compiled:
    def of_number(number: int) -> _Compiled:
        word = constant(number, 64)
        return lambda _: word

    def of_operation(operation: str, left: _Compiled, right: _Compiled) -> _Compiled:
        compute = OPERATIONS[operation]
        return lambda x: compute(left(x), right(x))

    return semantics.evaluate(value, of_number, lambda number: lambda x: x[number], of_operation)


def _trap(machine: Machine) -> bool:
    machine.faults.append(Fault("traps", machine.pc))
    return False


def _branch(instruction: Instruction) -> Handler:
    condition, length, target = _compiled(semantics.condition(instruction)), *instruction.successors
    assert length is not None and target is not None

    def handle(machine: Machine) -> bool:
        machine.pc += target if machine.choose(_truth(condition(machine.x))) else length
        return True

    return handle


def _truth(flag: Term) -> Term:
    """`flag` is 0 or 1, and may have been XORed with 1."""
    if flag.op is Op.XOR and flag.args[1] is constant(1, 64):
        return ~flag.args[0].bits(0)
    return flag.bits(0)


def _jump(instruction: Instruction) -> Handler:
    distance, address = instruction.immediate("target"), _compiled(semantics.address(instruction))

    def handle(machine: Machine) -> bool:
        target = machine.number(address(machine.x)) & ~1 if distance is None else machine.pc + distance
        machine.set_x(semantics.destination(instruction), constant(machine.pc + instruction.length, 64))
        machine.pc = target
        return True

    return handle


def _effect(instruction: Instruction) -> Callable[[Machine], None] | None:
    name, rd = semantics.name(instruction), semantics.destination(instruction)
    if name not in _RESULTS and (value := semantics.result(instruction)) is not None:
        result = _compiled(value)
        return lambda machine: machine.set_x(rd, result(machine.x))
    if name in _FLOAT_MOVES:
        return functools.partial(_move_float, instruction, _FLOAT_MOVES[name])
    first, second = map(_compiled, semantics.sources(instruction))
    if compute := _RESULTS.get(name):
        return lambda machine: machine.set_x(rd, compute(first(machine.x), second(machine.x)))
    if name in ("sm4ed", "sm4ks"):
        step = functools.partial(shangmi.scalar_step, instruction)
        return lambda machine: machine.set_x(rd, step(first(machine.x), second(machine.x)))
    address = _compiled(semantics.address(instruction))
    if name == "cbo.zero":
        return lambda machine: _zero_block(machine, address(machine.x))
    if semantics.is_load(instruction):
        size = semantics.width(instruction)
        extend = Term.sext if semantics.extension(instruction)[0] == "sext" else Term.zext
        return lambda machine: machine.set_x(rd, extend(machine.load(address(machine.x), size), 64))
    if semantics.is_store(instruction):
        bits = 8 * semantics.width(instruction)
        return lambda machine: machine.store_at(machine.number(address(machine.x)), second(machine.x).bits(0, bits))
    if name == "auipc":
        return lambda machine: machine.set_x(rd, second(machine.x) + machine.pc)
    if name.startswith("csrr"):
        return functools.partial(_access_csr, instruction)
    return (lambda _: None) if name in ("fence", "fence.tso") else None


def _zero_block(machine: Machine, address: Term) -> None:
    if not (size := machine.program.cache_block):
        raise Unsupported("the size of the block that cbo.zero clears is not known")
    start = machine.number(address & -size)
    for at in range(start, start + size, 8):
        machine.store_at(at, constant(0, 64))


def _move_float(instruction: Instruction, bits: int, machine: Machine) -> None:
    """A narrow value is boxed with ones."""
    numbers = {operand.role: operand.register.number for operand in instruction.register_operands}
    if access := instruction.access:
        address = machine.x[access.base] + access.displacement
        if access.is_store:
            machine.store_at(machine.number(address), machine.f[numbers["rs2"]].bits(0, bits))
            return
        value = machine.load(address, access.width)
    elif instruction.mnemonic.startswith("fmv.x"):
        machine.set_x(numbers["rd"], machine.f[numbers["rs1"]].bits(0, bits).sext(64))
        return
    else:
        value = machine.x[numbers["rs1"]].bits(0, bits)
    machine.f[numbers["rd"]] = value.zext(64) | -1 << bits


def _access_csr(instruction: Instruction, machine: Machine) -> None:
    csr, source = instruction.register("csr"), instruction.register("rs1")
    assert csr is not None
    numbers = {_VL: machine.vl, _VTYPE: machine.vtype.raw, _VLENB: machine.program.vlen // 8}
    fields = {_VXSAT: machine.vxsat, _VXRM: machine.vxrm, _VCSR: concat([machine.vxsat, machine.vxrm])}
    if csr.number in fields:
        old = fields[csr.number]
        given = machine.x[source.number].bits(0, old.width) if source else old.like(instruction.immediate() or 0)
        new = {"w": given, "s": old | given, "c": old & ~given}[instruction.mnemonic[4]]
        if csr.number != _VXRM:
            machine.vxsat = new.bits(0)
        if csr.number != _VXSAT:
            machine.vxrm = new.bits(new.width - 2, 2)
    elif csr.number == _VLENB or (csr.number in numbers and not machine.vtype.is_reserved):
        old = constant(numbers[csr.number], 64)
    else:
        raise Unsupported(f"the semantics has no {csr}")
    machine.set_x(semantics.destination(instruction), old.zext(64))
