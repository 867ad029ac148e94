import subprocess

import pytest

from rvjdk.base import process
from rvjdk.jvm.target import known_flags
from rvjdk.riscv.profiles import Catalog
from rvjdk.riscv.profiles import extensions as table
from rvjdk.tools import toolchain

CATALOG = Catalog()
WITH_INSTRUCTIONS = [name for name, extension in table.EXTENSIONS.items() if extension.instruction]
# The vl and vtype that an instruction needs. Only Zvknhb has the SHA-2 instructions with 64-bit elements.
SHAPES = {
    "zvknhb": "4, e64, m2",
    "zvbc": "2, e64, m1",
    "zvksh": "8, e32, m2",
    "zvfh": "4, e16, m1",
    "zvfhmin": "4, e16, m1",
}


@pytest.fixture(scope="module")
def executable_on(target, tmp_path_factory):
    """Tries one instruction of each extension under QEMU, and gives the extensions whose instruction ran."""
    folder = tmp_path_factory.mktemp("instructions")
    tries = []
    for name in WITH_INSTRUCTIONS:
        shape = SHAPES.get(name, "4, e32, m1")
        setup = f"vsetivli zero, {shape}, ta, ma;" if name.startswith("zv") else ""
        instruction = table.EXTENSIONS[name].instruction
        # `.insn` is for an extension that the assembler does not know.
        arch = "+v" if instruction.startswith(".insn") else f"+v, +{name}"
        code = f".option push; .option arch, {arch}; {setup} {instruction}; .option pop"
        frame = f"mv s1, sp; addi sp, sp, -256; {code}; mv sp, s1"
        tries.append(
            f'if (!sigsetjmp(back, 1)) {{ __asm__ volatile("{frame}" ::: "t0", "a0", "s1"); puts("{name}"); }}'
        )
    (folder / "try.c").write_text(
        "#include <setjmp.h>\n#include <signal.h>\n#include <stdio.h>\nstatic sigjmp_buf back;\n"
        "static void illegal(int number) { siglongjmp(back, number); }\n"
        f"int main(void) {{ signal(SIGILL, illegal); {' '.join(tries)} }}\n"
    )
    process.check([*toolchain.cross_gcc(), "-Werror", folder / "try.c", "-o", folder / "try"])
    return lambda profile: set(
        subprocess.check_output([*target.machine.prefix(profile), folder / "try"], text=True).split()
    )


def alone(name):
    return CATALOG.cpu("_".join(["rv64gc", *table.EXTENSIONS[name].requires, name]))


@pytest.mark.parametrize(
    "profiles",
    [list(CATALOG.profiles.values()), CATALOG.matrix("core").profiles, [alone(name) for name in table.EXTENSIONS]],
    ids=["named", "core", "each-alone"],
)
def test_exactly_the_named_and_implied_extensions_execute(executable_on, profiles):
    for profile in profiles:
        assert executable_on(profile) == profile.extensions.intersection(WITH_INSTRUCTIONS), profile.name


def test_flags_promise_no_more_than_the_cpu_has(target):
    assert "-XX:+UseZvkn" in target.flags(CATALOG.cpu("zvkn"))
    assert "-XX:+UseZvkn" not in target.flags(CATALOG.cpu("vcrypto"))
    assert "-XX:-UseRVC" in target.flags(CATALOG.cpu("rv64g"))
    assert "c=true" in CATALOG.cpu("rv64g").qemu_cpu.split(",")
    assert target.flags(CATALOG.cpu("detect")) == []


def test_flags_come_from_the_jdk(target):
    assert "UseZvkg" not in known_flags(target)
    assert "-XX:+UseZvkg" not in target.flags(CATALOG.cpu("max"))
    assert "-XX:+UseZvkg" in CATALOG.cpu("max").jvm_flags({"UseZvkg"})
