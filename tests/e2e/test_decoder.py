"""The decoder, against the cross binutils."""

import itertools
import random
import re

import pytest

import assembler
from rvjdk.riscv import decoder
from rvjdk.riscv.decoder import Control, File, Vtype, decode

E32_M1, E32_M2, E32_M2_AGNOSTIC = Vtype(0x10), Vtype(0x11), Vtype(0xD1)


def sample_words():
    """Every fifth compressed encoding, a few of each form with a neighbour, and one for each funct7 and funct3."""
    chooser = random.Random(1)
    forms = decoder.all_forms().values()
    words = {word for word in range(0, 1 << 16, 5) if word & 3 != 3}
    for form in forms:
        bits = 8 * decoder.length(form.match)
        words.add(form.match)
        for _ in range(6):
            word = form.match | chooser.getrandbits(bits) & ~form.mask
            words |= {word, word ^ 1 << chooser.randrange(7 if bits == 32 else 2, bits)}
    opcodes = {form.match & 0x7F for form in forms if decoder.length(form.match) == 4}
    for opcode, funct7, funct3 in itertools.product(sorted(opcodes), range(128), range(8)):
        words.add(funct7 << 25 | funct3 << 12 | opcode | chooser.getrandbits(32) & 0x01FF8F80)
    return sorted(words)


@pytest.fixture(scope="module")
def listing(tmp_path_factory):
    words = sample_words()
    return dict(zip(words, assembler.disassemble(words, tmp_path_factory.mktemp("words"), "-Mno-aliases"), strict=True))


def expected_text(word, text):
    """Where the decoder parts from binutils on purpose."""
    instruction = decode(word)
    if text.startswith("fence "):
        return text.replace("unknown", "0")
    # Reserved or privileged.
    if re.match(r"\.insn|.*,unknown$|c.addi16sp sp,0|aes64ks1i .*,0x[b-f]|[msuhd]ret|wfi|[sh]fence|amocas\.q", text):
        return None
    if shift := re.match(r"(c\.s\w\wi)64 (.*)", text):
        return f"{shift[1]} {shift[2]},0x0"
    if text.startswith("csr") and str(instruction.register("csr")).startswith("0x"):
        return re.sub(",.*,", f",{word >> 20:#x},", text)
    return text


def test_mnemonics_and_operands(listing):
    differing = []
    for word, text in listing.items():
        instruction = decode(word)
        # binutils knows an exact conversion only with a rounding mode of 0.
        if instruction and "exact" in instruction.form.syntax and instruction.immediate("rm"):
            continue
        if (instruction and str(instruction)) != expected_text(word, text):
            differing.append((hex(word), text, str(instruction)))
    assert not differing, "\n".join(map(str, differing[:: len(differing) // 40 + 1]))
    assert {text.split()[0] for text in listing.values()} >= decoder.all_forms().keys()


NO_DESTINATION = re.compile(r"(c\.)?(f?s[bhwd](sp)?|b(eq|ne|lt|ge)[uz]?|jr|cbo\.\w+) |c\.jalr|vs\S+ v\d+,\(")
READS_DESTINATION = re.compile(
    r"c\.(add(?!i4)|s[lr][la]i|and|sub|x?or|[sz]ext|not|mul)|amocas|vslideup|vf?w?n?m(acc|add|sac|sub)"
    r"|vaes(?!kf1)|vg|vsha2|vsm4r|vsm3c"
)
REGISTER = re.compile(r"\b(?:zero|ra|[sgt]p|f?[ast]\d+|v\d+)\b")


def test_the_registers_read_and_written_are_those_in_the_text(listing):
    """An oracle from binutils' text alone. It knows each group's first register; the next test has their sizes."""
    for word, text in listing.items():
        if (instruction := decode(word)) is None or text.startswith(".insn"):
            continue
        reads, writes = REGISTER.findall(text.partition(" ")[2]), []
        if not NO_DESTINATION.match(text):
            writes = reads[:1]
        if writes and not READS_DESTINATION.match(text):
            reads = reads[1:]
        if text.startswith("c.jalr"):
            writes = ["ra"]
        operands = [each for each in instruction.register_operands if each.register.file is not File.CSR]
        assert {str(each.register) for each in operands if each.is_read} == set(reads), text
        assert [str(each.register) for each in operands if each.is_written] == writes, text


def test_accesses_and_successors_are_those_in_the_text(listing):
    for word, text in listing.items():
        if (instruction := decode(word)) is None:
            continue
        place = re.search(r"(-?\d*)\((\w+)\)", text)
        if place and not text.startswith(("jalr", "cbo")):
            access = instruction.access
            assert (access.displacement, str(decoder.Register(File.X, access.base))) == (int(place[1] or 0), place[2])
            assert access.is_store == bool(NO_DESTINATION.match(text) or text.startswith(("amo", "sc."))), text
            size = re.match(r"v\S*?ei?(\d+)|\w+\.([bhwd])[. ]|(?:c\.)?f?[ls]([bhwd])|v[ls](?:m|\dr)\.", text)
            letter = size[2] or size[3] or "b"
            assert access.width == (int(size[1]) // 8 if size[1] else 1 << "bhwd".index(letter)), text
        elif not text.startswith("cbo.zero"):
            assert instruction.access is None, text
        if target := re.search(r"\.([-+]\d+)$", text):
            following = [] if text.startswith(("c.j ", "jal zero")) else [instruction.length]
            assert instruction.successors == (*following, int(target[1])), text


EFFECTS = [
    ("vadd.vv v2,v4,v6,v0.t", "v0 v4 v5 v6 v7 vl vtype", "v2 v3"),
    ("vmacc.vx v2,a0,v4", "a0 v2 v3 v4 v5 vl vtype", "v2 v3"),
    ("vwadd.wv v4,v8,v2", "v2 v3 v8 v9 v10 v11 vl vtype", "v4 v5 v6 v7"),
    ("vnsrl.wi v2,v4,1", "v4 v5 v6 v7 vl vtype", "v2 v3"),
    ("vzext.vf2 v2,v5", "v5 vl vtype", "v2 v3"),
    ("vmseq.vi v1,v2,0", "v2 v3 vl vtype", "v1"),
    ("vredsum.vs v1,v2,v5", "v2 v3 v5 vl vtype", "v1"),
    ("vmerge.vim v2,v4,1,v0", "v0 v4 v5 vl vtype", "v2 v3"),
    ("vmv.x.s a0,v3", "v3 vtype", "a0"),
    ("vmv4r.v v4,v8", "v8 v9 v10 v11 vtype", "v4 v5 v6 v7"),
    ("vaesem.vs v2,v5", "v2 v3 v5 vl vtype", "v2 v3"),
    ("vlseg3e8ff.v v1,(a0)", "a0 vl vtype", "v1 v2 v3 vl"),
    ("vsuxei64.v v2,(a0),v4", "a0 v2 v3 v4 v5 v6 v7 vl vtype", ""),
    ("vl2re8.v v2,(a0)", "a0", "v2 v3"),
    ("vsetvli t0,a0,e8", "a0", "t0 vl vtype"),
    ("vsetvli zero,zero,e8", "vl vtype", "vl vtype"),
    ("csrr t0,vl", "vl", "t0"),
    ("csrw vxrm,t0", "t0", "vxrm"),
    ("fmadd.d fa0,fa1,fa2,fa3", "fa1 fa2 fa3", "fa0"),
    ("add zero,zero,t0", "t0", ""),
]


def test_groups_and_implied_registers(tmp_path):
    words = assembler.encodings([text for text, *_ in EFFECTS], tmp_path)
    for word, (text, *expected) in zip(words, EFFECTS, strict=True):
        used = decode(word).reads(E32_M2), decode(word).writes(E32_M2)
        assert [" ".join(map(str, sorted(registers))) for registers in used] == expected, text


def test_undisturbed_elements_keep_a_destination_alive(tmp_path):
    plain, masked, compare = map(
        decode, assembler.encodings(["vid.v v2", "vid.v v2,v0.t", "vmseq.vi v1,v2,0"], tmp_path)
    )
    assert plain.preserves(E32_M2) == masked.preserves(Vtype(0x51)) == plain.writes(E32_M2)
    assert not (plain.preserves(Vtype(0x51)) or masked.preserves(E32_M2_AGNOSTIC) or compare.preserves(E32_M1))


def test_kinds_of_control(tmp_path):
    kinds = {
        "ret": (Control.RETURN, ()),
        "jalr zero,4(ra)": (Control.JUMP, (None,)),
        "c.jalr t0": (Control.CALL, (2, None)),
        "ebreak": (Control.TRAP, ()),
        "csrw time,zero": (Control.TRAP, ()),
        "rdtime t0": (Control.NEXT, (4,)),
    }
    instructions = map(decode, assembler.encodings(kinds, tmp_path))
    assert [(each.control, each.successors) for each in instructions] == list(kinds.values())
