"""Accesses that change no result, and that no guard page or canary sees."""

import ctypes
import random

import pytest

from checks import ONE_LAYOUT
from rvjdk.base import process
from rvjdk.base.resources import GUEST
from rvjdk.riscv import isa

pytestmark = pytest.mark.xdist_group("address-audit")

STATIC = ("out-of-bounds", "writes static memory")
FAULTS = {
    "md5_implCompress": ("static_scratch", *STATIC),
    "sha1_implCompress": ("below_sp", "out-of-bounds", "writes below sp"),
    "sha256_implCompress": ("rewrites_input", "out-of-bounds", "writes to read-only input"),
    "sha512_implCompress": ("rewrites_a_neighbour", "out-of-bounds", "reaches past the end of state"),
    "base64_encodeBlock": ("static_at_777", *STATIC),
    "chacha20Block": ("lazy_table", *STATIC),
    "multiplyToLen": ("atomic_counter", *STATIC),
    "squareToLen": ("zeroes_a_static_block", *STATIC),
    "aescrypt_encryptBlock": ("scatters", *STATIC),
}
LEGAL = "aescrypt_decryptBlock"


def test_each_stray_access_fails_with_a_case_and_legal_ones_pass(check, plant):
    faults = plant(**{stub: fault for stub, (fault, _, _) in FAULTS.items()}, **{LEGAL: "only_legal_accesses"})
    checked = check("--suite", "stubs", "-j1", "--cpu", "zvkn,vlen=256,zicboz=on", ONE_LAYOUT, *faults)
    found = {stub: [(one["kind"], one["symptom"]) for one in checked.results(stub)] for stub in FAULTS}
    assert found == {stub: [(kind, symptom)] for stub, (_, kind, symptom) in FAULTS.items()}
    assert all(one["case"] and one["sites"] for stub in FAULTS for one in checked.results(stub))
    assert "writes past the end of state" in checked.results("sha512_implCompress")[0]["detail"]
    assert checked.verdicts(LEGAL) == {"pass"}


def test_alignment_is_judged_under_the_other_object_headers_too(check, plant):
    cpu = ["--cpu", "zvkn,misaligned_scalar=trap", "--qemu", "debian"]
    checked = check("--suite", "stubs", "-j1", *cpu, *plant(aescrypt_encryptBlock="wide_key"))
    (other_layout,) = checked.results("aescrypt_encryptBlock")
    assert other_layout["symptom"] == "misaligned ld on key"
    assert "only with -XX:+UseCompactObjectHeaders" in other_layout["detail"]
    assert check("--case", other_layout["case"]).verdicts() == {"fail misaligned"}


class GuestAccess(ctypes.Structure):
    _fields_ = (
        ("addressing", ctypes.c_int),
        *((name, ctypes.c_uint8) for name in ("is_store", "is_masked", "base", "second", "width", "fields")),
        ("displacement", ctypes.c_int32),
    )


def test_the_guest_decodes_accesses_as_the_host_does(tmp_path):
    process.check(["cc", "-shared", "-fPIC", GUEST / "instruction.c", "-o", tmp_path / "instruction.so"])
    decode = ctypes.CDLL(str(tmp_path / "instruction.so")).decode_access
    decode.restype, decode.argtypes = GuestAccess, [ctypes.c_uint32]
    chooser, compared = random.Random(1), 0
    words = [chooser.getrandbits(14) << 2 | quadrant for quadrant in (0, 1, 2) * 1500]
    words += [chooser.getrandbits(25) << 7 | opcode for opcode in (0x03, 0x07, 0x23, 0x27, 0x2F) * 700]
    for word in words:
        if host := isa.memory_access(word):
            guest, compared = decode(word), compared + 1
            assert guest.addressing, hex(word)
            for name in ("base", "width", "displacement"):
                assert getattr(guest, name) == getattr(host, name), hex(word)
    assert compared > 3000
