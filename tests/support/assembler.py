"""The cross binutils, with every extension that the decoder knows."""

import re

from rvjdk.base import process
from rvjdk.tools import toolchain

ARCH = "rv64gcv_zba_zbb_zbc_zbs_zbkb_zbkc_zbkx_zcb_zicond_zfa_zfh_zknd_zkne_zknh_zksed_zksh_zabha_zacas_zawrs"
ARCH += "_zicbom_zicboz_zvbb_zvbc_zvkg_zvkned_zvknhb_zvksed_zvksh"


def _compile(source, folder):
    (folder / "code.s").write_text(f".option norelax\n{source}\n")
    assembler = toolchain.objdump().with_name("riscv64-linux-gnu-as")
    process.check([assembler, f"-march={ARCH}", "code.s", "-o", "code.o"], cwd=folder)


def assemble(source, folder):
    _compile(source, folder)
    objcopy = toolchain.objdump().with_name("riscv64-linux-gnu-objcopy")
    process.check([objcopy, "-Obinary", "-j.text", "code.o", "code"], cwd=folder)
    return (folder / "code").read_bytes()


def encodings(instructions, folder):
    code, words = assemble("\n".join(instructions), folder), []
    for _ in instructions:
        size = 4 if code[0] & 3 == 3 else 2
        words.append(int.from_bytes(code[:size], "little"))
        code = code[size:]
    return words


def disassemble(words, folder, *options):
    """The text of each, with a branch's target as in `.+8`."""
    _compile("\n".join(f".insn {word:#x}" for word in words), folder)
    listing = process.check([toolchain.objdump(), "-dz", "--no-show-raw-insn", *options, "code.o"], cwd=folder)
    texts = []
    for place, text in re.findall(r"(?m)^ *([0-9a-f]+):\t([^#\n]*)", listing):
        if target := re.search(r"([0-9a-f]+) <.*>", text):
            distance = (int(target[1], 16) - int(place, 16) + (1 << 63)) % (1 << 64) - (1 << 63)
            text = f"{text[: target.start()]}.{distance:+d}"
        texts.append(" ".join(text.split()))
    return texts[: len(words)]
