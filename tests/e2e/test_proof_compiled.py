"""Proofs of the stubs that no JDK has for RISC-V, on the code that GCC makes of ours in data/faults."""

import pytest

from paths import DATA
from rvjdk.base import process
from rvjdk.intrinsics import registry
from rvjdk.jvm import guestcode
from rvjdk.riscv.demands import Memory
from rvjdk.riscv.interpreter import Program
from rvjdk.suites.proof.attempt import Question, attempt
from rvjdk.tools import toolchain

pytestmark = pytest.mark.slow
ADDRESS = 0x4000_0000
MULT, SQUARE = "intpoly_mult_25519", "intpoly_square_25519"


@pytest.fixture(scope="module")
def steps_of(tmp_path_factory):
    folder, objcopy = tmp_path_factory.mktemp("faults"), toolchain.objdump().with_name("riscv64-linux-gnu-objcopy")

    def prove(stub, design):
        library = folder / ("quad_keccak.so" if stub == "quad_keccak" else "curve25519.so")
        if not library.exists():
            guestcode.compile_library([DATA / f"faults/{library.stem}.c"], library)
        process.check([objcopy, "-Obinary", "-j", design, library, folder / "code"])
        program = Program((Memory(ADDRESS, (folder / "code").read_bytes()),), ADDRESS)
        return attempt(Question(registry.built_in()[stub], program))

    return prove


@pytest.mark.parametrize(
    ("stub", "design"), [(MULT, "mult_unsigned_limbs"), (SQUARE, "square_signed_limbs"), ("quad_keccak", "right")]
)
def test_a_right_design_is_proved(steps_of, stub, design):
    assert {step.obstacle for step in steps_of(stub, design)} == {""}


def test_a_wrong_design_is_not(steps_of):
    assert steps_of(MULT, "mult_too_loose")[-1].case
    assert steps_of(MULT, "mult_loses_carry")[-1].obstacle
