"""Why a CPU refuses an instruction."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

from rvjdk.riscv.decoder import Extent, Instruction, Layout, Register, Vtype, decode
from rvjdk.riscv.profiles import extensions as extension_table

_ELEN = 64
# QEMU has C on every profile, since the C library needs it.
_ALWAYS_THERE = frozenset([*extension_table.BASE, "c"])
_VILL = "vill is set: no vsetvli has run, or the last one asked for an unsupported vtype"
_VILL += " or was a `vsetvli x0, x0` that changed VLMAX"
_RUN_WITH_TWO_WIDTHS = ("vadc", "vsbc", "vcompress", "vse8", "vse16", "vse32", "vse64", "vsse", "vssseg")


class VectorState(NamedTuple):
    """The CSRs as they stood at the trap. `vlen` is in bits."""

    vl: int
    vtype: int
    vstart: int
    vlen: int


class _Group(NamedTuple):
    """A vector operand under one vtype."""

    role: str
    first: Register
    layout: Layout
    is_read: bool
    is_written: bool
    eew: int
    numbers: range

    def __str__(self) -> str:
        if len(self.numbers) == 1:
            return str(self.first)
        return f"{self.first}-v{self.numbers[-1]}"

    def overlaps(self, other: "_Group") -> bool:
        return not set(self.numbers).isdisjoint(other.numbers)


def why_illegal(word: int, state: VectorState | None, extensions: frozenset[str]) -> str:
    """A short reason, or "" if none is found. `state` is None on a CPU without V."""
    instruction = decode(word)
    if instruction is None:
        return ""
    return next(_reasons(instruction, state, extensions | _ALWAYS_THERE), "")


def lacking_extension(word: int, extensions: frozenset[str]) -> str:
    """What the instruction needs beyond `extensions`, such as "Zbb or Zbkb"; "" if nothing."""
    instruction = decode(word)
    if instruction is None:
        return ""
    form, present = instruction.form, extensions | _ALWAYS_THERE
    needs = [form.extensions, (form.also_needs,)] if form.also_needs else [form.extensions]
    return next((" or ".join(map(extension_table.title, any_of)) for any_of in needs if present.isdisjoint(any_of)), "")


def _reasons(instruction: Instruction, state: VectorState | None, extensions: frozenset[str]) -> Iterator[str]:
    """Each rule may assume that those before it hold."""
    form = instruction.form
    yield from _lacking(form.mnemonic, form.extensions, extensions)
    if form.also_needs:
        yield from _lacking(form.mnemonic, (form.also_needs,), extensions)
    if state is None or not form.is_vector:
        return
    vtype = Vtype(state.vtype)
    if vtype.is_reserved and instruction.uses_vtype:
        yield _VILL
    groups = list(_groups(instruction, vtype))
    yield from _wrong_sew(instruction, vtype, extensions)
    yield from _wrong_element_count(instruction, vtype, state)
    for group in groups:
        yield from _wrong_size(instruction, group, vtype)
    for group in groups:
        yield from _wrong_place(group, vtype)
    for destination, source in itertools.permutations(groups, 2):
        if destination.is_written and destination.overlaps(source):
            yield from _wrong_overlap(instruction, destination, source, vtype)
    yield from _two_widths(instruction, groups, vtype)


def _two_widths(instruction: Instruction, groups: list[_Group], vtype: Vtype) -> Iterator[str]:
    """The specification reserves this for all instructions, but QEMU 11.1 runs some, so it explains no trap there."""
    if instruction.mnemonic.startswith(_RUN_WITH_TWO_WIDTHS):
        return
    if any(group.is_written and group.layout.extent is Extent.MASK for group in groups):
        return
    first_fields = [group._replace(numbers=group.numbers[: group.layout.group_size(vtype)]) for group in groups]
    for first, second in itertools.combinations(first_fields, 2):
        if first.is_read and second.is_read and first.eew != second.eew and first.overlaps(second):
            shared = max(first.first, second.first)
            yield f"{shared} is read both as {_elements(first)} and as {_elements(second)}"


def _groups(instruction: Instruction, vtype: Vtype) -> Iterator[_Group]:
    for operand in instruction.register_operands:
        if layout := operand.layout:
            first = operand.register
            numbers = range(first.number, first.number + layout.size(vtype))
            yield _Group(operand.role, first, layout, operand.is_read, operand.is_written, layout.eew(vtype), numbers)


def _elements(group: _Group) -> str:
    return "a mask" if group.layout.extent is Extent.MASK else f"{group.eew}-bit elements"


def _lacking(subject: str, any_of: tuple[str, ...], extensions: frozenset[str]) -> Iterator[str]:
    if extensions.isdisjoint(any_of):
        yield f"{subject} needs {' or '.join(map(extension_table.title, any_of))}, which this CPU lacks"


def _wrong_sew(instruction: Instruction, vtype: Vtype, extensions: frozenset[str]) -> Iterator[str]:
    form, sew = instruction.form, vtype.sew
    if instruction.uses_vtype and sew not in form.sews:
        yield f"{form.mnemonic} needs SEW = {' or '.join(map(str, form.sews))}, not {sew}"
    subject = f"{form.mnemonic} with SEW = {sew}"
    if "zvknhb" in form.extensions and sew == 64:
        yield from _lacking(subject, ("zvknhb",), extensions)
    if form.float_scale * sew == 8:
        yield f"{subject} would work on 8-bit floating-point numbers"
    if form.float_scale * sew == 16:
        only_converts = form.mnemonic in ("vfwcvt.f.f.v", "vfncvt.f.f.w")
        yield from _lacking(subject, ("zvfhmin",) if only_converts else ("zvfh",), extensions)


def _wrong_element_count(instruction: Instruction, vtype: Vtype, state: VectorState) -> Iterator[str]:
    name, elements = instruction.mnemonic, instruction.form.group_elements
    if instruction.form.needs_vstart_zero and state.vstart:
        yield f"{name} needs vstart = 0, not {state.vstart}"
    if elements == 1:
        return
    bits, needed = vtype.lmul * state.vlen, elements * vtype.sew
    if bits < needed:
        yield f"LMUL x VLEN = {vtype.lmul} x {state.vlen} bits is less than {name}'s element group of {needed}"
    for csr, value in (("vl", state.vl), ("vstart", state.vstart)):
        if value % elements:
            yield f"{csr} = {value} is no multiple of {elements}, the size of {name}'s element group"


def _wrong_size(instruction: Instruction, group: _Group, vtype: Vtype) -> Iterator[str]:
    if group.layout.extent in (Extent.MASK, Extent.WHOLE):
        return
    if not 8 <= group.eew <= _ELEN:
        yield f"{instruction.mnemonic} with SEW = {vtype.sew} would have {group.eew}-bit elements in {group.first}"
    emul = group.layout.emul(vtype)
    if not 1 / 8 <= emul <= 8:
        settings = f"SEW = {vtype.sew} and LMUL = {vtype.lmul}"
        yield f"with {settings}, {group.first} would have EMUL = {emul}, which is outside 1/8 to 8"
    if len(group.numbers) > 8:
        yield f"{group.layout.count} fields with EMUL = {emul} would take more than 8 registers"


def _wrong_place(group: _Group, vtype: Vtype) -> Iterator[str]:
    size = group.layout.group_size(vtype)
    if group.first.number % size:
        yield f"{group.first} cannot start a group of {size} registers: its number is no multiple of {size}"
    if group.numbers.stop > 32:
        yield f"the {group.layout.count} fields from {group.first} on would run past v31"


def _wrong_overlap(instruction: Instruction, destination: _Group, source: _Group, vtype: Vtype) -> Iterator[str]:
    is_mask = source.role in ("vm", "v0")
    overlap = f"the destination {destination} overlaps the {'mask' if is_mask else 'source'} {source}"
    if source.role in instruction.form.apart:
        yield f"{overlap}, which {instruction.mnemonic} does not allow"
    if destination.layout.extent is Extent.FIRST or destination.eew == source.eew:
        return
    if is_mask:
        yield overlap
    elif destination.eew < source.eew:
        if destination.first != source.first:
            yield f"{overlap}; a narrower result may only overlap the start of its source"
    elif source.layout.emul(vtype) < 1:
        yield f"{overlap}; a wider result may not overlap a source with EMUL below 1"
    elif destination.numbers.stop != source.numbers.stop:
        yield f"{overlap}; only the end of a wider result may overlap its source"
