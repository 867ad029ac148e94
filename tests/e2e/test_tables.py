"""Every entry of a stub's tables is read by a case that is judged, or the check says which were not."""

from dataclasses import replace

import pytest

import tablestubs
from assembler import assemble
from checks import ONE_LAYOUT
from closures import results_with
from paths import DATA
from rvjdk.intrinsics import registry
from rvjdk.intrinsics.userfile import UserFile
from rvjdk.jvm import guestcode
from rvjdk.jvm.targetspec import TargetSpec
from rvjdk.riscv.analysis import indexing, lookups
from rvjdk.riscv.profiles import Catalog
from rvjdk.suites.context import Context
from tablestubs import with_table

ADDRESS = 0x20_0000_0000
STUBS = ["--suite=stubs", "--cpu=rv64gcv", ONE_LAYOUT]
# The entries from - to 1 of the URL-safe decoding table.
URL_SAFE_DASH = "3effff3435"


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    library = tmp_path_factory.mktemp("faults") / "libtables.so"
    guestcode.compile_library([DATA / "faults/tables.c"], library)
    return lambda *options: f"--jvm-arg=-agentpath:{library}={','.join(options)}"


def test_a_decoding_table_that_takes_one_illegal_byte(check, planted):
    checked = check(*STUBS, planted(f"{URL_SAFE_DASH}:{0xC1 - ord('-')}:0"), "--stub=base64_decodeBlock")
    (result,) = checked.results("base64_decodeBlock")
    assert (checked.status, result["kind"]) == (1, "wrong-result"), checked.text
    assert "with the value 0xc1" in result["detail"]
    assert "URL-safe" in result["detail"]


@pytest.fixture
def check_own(tmp_path):
    def check(**stubs):
        """Each takes the place of the stub of its name, and is given as its code and the index of its result."""
        context, profile = Context.start(TargetSpec(), tmp_path), Catalog().cpu("rv64gcv")
        real = context.probe(profile).stubs
        listed = ", ".join(f"Lookup({name!r}, lambda a, b: {index})" for name, (_, index) in stubs.items())
        (tmp_path / "mine.py").write_text(f"{tablestubs.DESCRIPTION}\nINTRINSICS = [{listed}]\n")
        registry.use([UserFile.read(tmp_path / "mine.py")])
        own = {name: replace(real[name], code=assemble(source, tmp_path)) for name, (source, _) in stubs.items()}
        return results_with(context, profile, own, tmp_path / "run")

    yield check
    registry.use([])


def test_entries_that_a_users_inputs_never_give_are_aimed_at_or_named(check_own):
    wrong, right, unread = check_own(
        md5_implCompress=(with_table(tablestubs.GATHER, 16, wrong=14), "a & 15"),
        sha1_implCompress=(with_table(tablestubs.ASCII_FROM_ARGUMENT), "a if a < 128 else None"),
        md5_implCompressMB=(with_table(tablestubs.TWO_BYTES, 512), "a & 15 | (b & 31) << 4"),
    )
    assert (wrong.verdict, wrong.kind) == ("fail", "wrong-result")
    assert "but with 0x0e in byte 0 of text" in wrong.detail
    assert wrong.case
    assert (right.verdict, right.gap) == ("pass", "")
    assert unread.verdict == "pass"
    assert "of the 512 entries that +0x24 lbu a0,0(t0) can read" in unread.gap


BYTE = "lbu t0,0(a0)"
LOAD = "add t0,t0,t2; lbu a0,0(t0)"
BYTES = "vsetivli zero,8,e8,m1,ta,ma; vle8.v v1,(a0)"


@pytest.mark.parametrize(
    ("code", "tables", "indices"),
    [
        (tablestubs.SCALAR, [0], range(256)),
        (tablestubs.INDEXED, [0], range(256)),
        (tablestubs.GATHER, [], range(16)),
        (tablestubs.TWO_BYTES, [0], range(512)),
        (f"lb t0,0(a0); {LOAD}", [0], range(-128, 128)),
        ("ld t0,0(a0); srli t0,t0,58; sh2add t0,t0,t2; lw a0,8(t0)", [0], range(8, 264, 4)),
        (f"{BYTE}; beqz a2,1f; addi t2,t2,512; 1: {LOAD}", [0, 512], range(256)),
        (f"{BYTE}; addi t0,t0,-48; li t1,10; bgeu t0,t1,1f; {LOAD}; 1:", [0], range(10)),
        (f"ld t0,0(a0); li t1,10; remu t0,t0,t1; {LOAD}", [0], range(10)),
        (f"addi sp,sp,-16; sd t2,0(sp); li t2,0; {BYTE}; ld t2,0(sp); {LOAD}; addi sp,sp,16", [0], range(256)),
        (f"{BYTE}; jal t3,1f; ret; 1: {LOAD}; jr t3", [0], range(256)),
        (f"andi t0,a3,7; {LOAD}", [0], range(8)),
        (f"{BYTES}; vsrl.vi v1,v1,4; vsll.vi v1,v1,2; vluxei8.v v2,(t2),v1", [0], range(0, 64, 4)),
        (f"{BYTES}; vsetivli zero,8,e16,m2,ta,ma; vzext.vf2 v2,v1; vluxei16.v v4,(t2),v2", [0], range(256)),
        (f"{BYTES}; vid.v v3; vrgather.vv v2,v3,v1", [], range(16)),
        (f"lw t0,0(a0); {LOAD}", [0], None),
        (f"ld t2,0(t2); {BYTE}; {LOAD}", [0], None),
        (f"{BYTE}; addi t3,t2,512; czero.eqz t3,t3,a2; czero.nez t2,t2,a2; or t2,t2,t3; {LOAD}", [0, 512], None),
    ],
)
def test_the_entries_that_a_lookup_can_read(tmp_path, code, tables, indices):
    (lookup,) = lookups_in(code, tmp_path).values()
    assert sorted(table - ADDRESS - tablestubs.TABLE_AT for table in lookup.tables) == tables
    assert lookup.indices == (indices and tuple(indices))


@pytest.mark.parametrize(
    "code",
    [
        f"andi t0,a2,7; {LOAD}",
        f"lbu t0,0(t2); {LOAD}",
        f"{BYTE}; add t0,t0,a1; lbu a0,0(t0)",
        f"{BYTE}; add t0,t0,sp; lbu a0,0(t0)",
        f"{BYTES}; vle8.v v3,(t2); vrgather.vv v2,v1,v3",
        f"{BYTES}; vle8.v v3,(a1); vrgather.vv v2,v3,v1",
    ],
)
def test_what_is_no_lookup(tmp_path, code):
    assert not lookups_in(code, tmp_path)


def lookups_in(source, folder):
    """a0 and a1 point to data, a2 is a length, and a3 is data."""
    code, arguments = assemble(with_table(source), folder), lookups.Arguments(frozenset({(13, range(1 << 31))}))
    found = lookups.find(code, ADDRESS, 0, 128, arguments)
    assert not found or indexing.may_be_steered(code, 0, frozenset({13}))
    return found
