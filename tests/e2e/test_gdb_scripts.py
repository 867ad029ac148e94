"""The GDB scripts' decoder, against the cross binutils."""

import random

import assembler
from rvjdk_gdb import command_syntax, decoder


def test_an_instructions_text_gives_its_registers_back(tmp_path):
    """The text is GDB's own, with aliases, for rv64gc, and otherwise the decoder's."""

    def effects(instruction):
        used = [instruction.reads(decoder.Vtype(1)), instruction.writes(decoder.Vtype(1))]
        traced = [{each for each in own if each.file in (decoder.File.X, decoder.File.V)} for own in used]
        return traced, instruction.form.memory, instruction.control is decoder.Control.NEXT

    chooser, words = random.Random(1), set()
    for form in decoder.all_forms().values():
        for _ in range(2 if form.is_vector else 30):
            values = [(slot.field, chooser.choice((0, 0, 1, -1, 9, 10, 11))) for slot in form.slots]
            words.add(form.match | sum(field.encoded(value) for field, value in values if field.role != "csr"))
    instructions = list(filter(None, map(decoder.decode, sorted(words))))
    texts = assembler.disassemble([instruction.word for instruction in instructions], tmp_path)
    differing = []
    for instruction, text in zip(instructions, texts, strict=True):
        if instruction.form.extensions[0] not in ("i", "m", "a", "f", "d", "c", "zicsr"):
            text = str(instruction)
        parsed = command_syntax.with_same_registers(text)
        if not text.startswith(".insn") and (parsed is None or effects(parsed) != effects(instruction)):
            differing.append(text)
    assert not differing, differing
