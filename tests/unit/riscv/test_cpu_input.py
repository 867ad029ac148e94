"""What users really type for --cpu."""

import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rvjdk.base.errors import BadInput
from rvjdk.riscv.profiles import Catalog
from rvjdk.riscv.profiles import extensions as table

CATALOG = Catalog()
UNEVEN = """\
processor\t: 0
hart\t\t: 1
isa\t\t: rv64imafdcv_zicsr_zba_zbb_zbc_zvbb_zqqfuture_sstc
mmu\t\t: sv39
uarch\t\t: maker,big-core
hart isa\t: rv64imafdcv_zicsr_zba_zbb_zbc_zvbb_zqqfuture_sstc

processor\t: 1
hart\t\t: 2
isa\t\t: rv64imafdcv_zicsr_zba_zbkc_zvkb_sstc
mmu\t\t: sv39
uarch\t\t: maker,little-core
"""
T_HEAD = "processor : 0\nisa : {}\nmmu : sv39\ncpu-freq : 1.848Ghz\ncpu-vector : {}\n"


@pytest.mark.parametrize(
    ("typed", "spec", "note"),
    [
        ("rv64imafdcv0p7_zfh_xtheadc", "rv64gc_zfh", "no V: v0p7"),
        ("rv64i2p0_m2p0_a2p0_f2p0_d2p0_c2p0_v0p10_zvl256b", "rv64gc", "no V: v0p10"),
        ("rv64imafdcvsu", "rv64gc", "no V"),
        ("rv64acdfimsuv", "rv64gc", "no V"),
        ("rv64imafdc_zicsr_xtheadvector", "rv64gc", "no V: xtheadvector"),
        ("rv64gcv_zvfh_xtheadvector", "rv64gc", "no V: xtheadvector"),
        (T_HEAD.format("rv64imafdcv", "0.7.1"), "rv64gc", "no V: cpu-vector 0.7.1"),
        (T_HEAD.format("rv64imafdcvsu", "1.0"), "rv64gcv", "does not give VLEN"),
        ("rv64imafdcvsu,v=on", "rv64gcv", None),
        ("rv64,v=true,zk=true", "rv64gcv_zbkb_zbkc_zbkx_zknd_zkne_zknh_zkt", "Zkr"),
        ("hart isa : rv64imafdc_zba", "rv64gc_zba", None),
        ("isa\t: rv64imafdcv_zba\n  _zbb,vlen=256", "rv64gcv_zba_zbb,vlen=256", None),
        ("rva23s64,sv39=on,pmp=on", "rva23", "Sv39, pmp=on"),
        ("rv64,priv_spec=v1.12.0,pmu-num=8,x-misa-w=on", "rv64gc", "priv_spec=v1.12.0, pmu_num=8, x_misa_w=on"),
        ("rv64,cbom_blocksize=64,zcmp=off,h=off,zmmul=on,zic64b=on,rvv_vsetvl_x0_vill=true", "rv64gc", None),
        ("rv64,cbom_blocksize=128,zmmul=off,zic64b=off", "rv64gc", "cbom_blocksize=128, zmmul=off, zic64b=off"),
        ("rv64,cboz_blocksize=128", "rv64gc", "cboz_blocksize, which needs Zicboz"),
        ("rva23,rva23u64=off", "rva23", "rva23u64=off"),
        ("rv64gcv_zca_zaamo_zve64d", "rv64gcv", None),
        ("rv64gc_zve64d,v=on", "rv64gcv", None),
        ("rv64gch_zama16b_xtheadba_sstc", "rv64gc", "H, Zama16b, Xtheadba, Sstc"),
        ("rv64imafdcbvhk", "rv64gcvb_zk", "H, Zkr"),
        ("rv64gc,k=on", "rv64gc_zk", "Zkr"),
        ("v256-strict,zicclsm=on", "v256-strict,misaligned_scalar=slow,misaligned_vector=slow", None),
        ("rv64gc,zicclsm=off", "rv64gc,misaligned_scalar=trap", None),
        ("rv64gcv,x-misaligned-vector-trap=true", "rv64gcv,misaligned_vector=trap", None),
        ("rv64gcv_zvfh_zvbb,v=off", "rv64gc_zfhmin", "turned off: Zvbb, Zvfh"),
        ("rv64gc_zcb,c=off", "rv64g", "turned off: Zcb"),
        ("bpi-f3,v=off", "rv64gcb_zbc_zfh_zicond_zicbom_zicboz_zihintpause_zkt", "turned off: Zvfh, Zvkt"),
        ("vcrypto,zvbb=off", "rv64gcv_zvbc_zvkned", "turned off: Zvkb"),
        ("rv64gcv0p7_zvfh", "rv64gc", "on this CPU: Zvfh"),
        ("rva23,v=off,v=on", "rva23", None),
        ("k230", "rv64gcvb_zbc_zicbom_zicbop_zicboz_zfh_zvfh,misaligned_vector=trap", None),
        ("rv64i,rva23u64=true,zvkng=true", "rva23,zvkng", None),
        ("rva23u64_zvkng_zvl256b", "rva23,zvkng,vlen=256", None),
        ("rv64imafdc_zicsr_zve32x_zvl32b_zvl256b", "rv64gc", "Zve32x, Zvl32b, Zvl256b"),
        ("rv64imafdc_zicsr_zba_zqqfuture", "rv64gc_zba", "Zqqfuture is left out"),
        ("isa : rv64imafdc_zqqfuture", "rv64gc", "Zqqfuture is left out"),
        ("rv64imafdcv_zicsr_zvknedd", "rv64gcv", "did you mean Zvkned"),
        ("rv64gcv_zvkgs_zvkg", "rv64gcv_zvkg", "left out, as rvjdk does not emulate it on this CPU: Zvkgs"),
        (UNEVEN, "rv64gcv_zba_zbkc_zvkb", "only some harts have it: Zbb, Zbc, Zvbb"),
        (" ".join(UNEVEN.split()) + ",vlen=256", "rv64gcv_zba_zbkc_zvkb,vlen=256", "Zqqfuture is left out"),
        ('hart : 0\nisa : "rv64imafdc_z\nba"\nmmu : "sv39"', "rv64gc_zba", None),
        ("k1", "bpi-f3", None),
        ("SpacemiT K3", "rva23,zbc,zfh,zvfh,zvbc,zvkng,zvks,vlen=256", None),
        ("sg2042", "rv64gc_zfh", "no V"),
        ("Lichee Pi 4A", "rv64gc_zfh", "no V"),
        ("p550", "rv64gc_zba_zbb,misaligned_scalar=slow", None),
    ],
)
def test_what_is_typed_gives_its_cpu_and_says_what_was_left_out(typed, spec, note):
    profile = CATALOG.cpu(typed)
    assert profile == CATALOG.cpu(spec) == CATALOG.cpu(profile.spec)
    if note:
        assert note in " ".join(profile.notes)
    else:
        assert profile.input_notes == ()


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("rv64imafdcv_zicsr_zvkend", "did you mean Zvkned"),
        ("rv64gcv_zvknedd", "did you mean Zvkned"),
        ("rv64gc,pmpp=on", "unknown extension or property"),
        ("processor : 0\nmodel name : Xeon\n", "no RISC-V /proc/cpuinfo"),
        ("xiangshan-kunminghu,v=false,zvbb=true", "Zvbb needs V"),
        ("rva22,cboz_blocksize=48", "must be a power of two"),
        ("/dev/null", "/dev/null is no RISC-V /proc/cpuinfo"),
        ("boards/cpuinfo", "no such file"),
        ("/", "cannot read"),
    ],
)
def test_a_mistake_is_still_refused(typed, message):
    with pytest.raises(BadInput, match=message):
        CATALOG.cpu(typed)


@given(st.lists(st.sampled_from([*"/,:=_~\0\n 0pvsu", "isa", "rv64", "gc", "imafd", "rva23u64", "zicsr", "vlen"])))
def test_any_mixture_gives_a_profile_or_bad_input(words):
    try:
        profile = CATALOG.cpu("".join(words))
    except BadInput:
        return
    assert CATALOG.cpu(profile.spec) == profile


def test_a_cpuinfo_file_with_properties_after_it(tmp_path):
    file = tmp_path / "cpuinfo, Lab 2"
    file.write_bytes(UNEVEN.replace("\n", "\r\n").encode("utf-16"))
    assert CATALOG.cpu(str(file)).name == "rv64gcv_zba_zbkc_zvkb"
    assert CATALOG.cpu(f"{file},vlen=512,zbb").name == "rv64gcv_zba_zbb_zbkc_zvkb,vlen=512"


def test_a_users_file_may_take_a_boards_name(tmp_path):
    file = tmp_path / "lab.toml"
    file.write_text('[profile.k3]\nisa = "rv64gcv"\n')
    catalog = Catalog([file])
    assert catalog.argument_for(catalog.cpu("k3")) == "rv64gcv"


LONG_ISA = "rv64imafdcv_zicboz_zicsr_zifencei_zihintpause_zfh_zca_zba_zbb_zve64d_sstc_zvfh_zvbb_zvbc_zvkt_zvkned"


@pytest.mark.parametrize("seam", ["\n", "\r\n", "\n\n", "\n\t\t", "\n> ", "\\\n", " "])
@pytest.mark.parametrize("after", ["", "\nmmu : sv39", "\nhart isa : " + LONG_ISA, "\n\nThanks", "\nmy_name@board:~$"])
def test_a_cpuinfo_may_be_wrapped_anywhere(seam, after):
    for width in range(20, len(LONG_ISA)):
        wrapped = seam.join(textwrap.wrap(LONG_ISA, width))
        assert CATALOG.cpu(f"processor : 0\nisa : {wrapped}{after}") == CATALOG.cpu(LONG_ISA), width


def test_v_off_takes_along_what_a_named_cpu_built_on_it():
    for name, whole in CATALOG.profiles.items():
        scalar = {extension for extension in whole.extensions if not extension.startswith(("v", "zv"))}
        assert CATALOG.cpu(f"{name},v=false").extensions == scalar, name


@pytest.mark.parametrize("name", ["zalasr", "ztso"])
def test_a_memory_ordering_reaches_qemu_and_the_jvm(name):
    profile, flag = CATALOG.cpu(f"rv64gc_{name}"), f"Use{name.capitalize()}"
    assert f"{name}=true" in profile.qemu_cpu.split(",")
    assert f"-XX:+{flag}" in profile.jvm_flags({flag})


def test_the_size_of_a_cache_block_makes_another_cpu(tmp_path):
    usual, large = CATALOG.cpu("rv64,zicboz=true"), CATALOG.cpu("rv64,zicboz=true,cboz_blocksize=128")
    assert (large.spec, large.input_notes) == ("rv64gc_zicboz,cboz_blocksize=128", ())
    assert "cboz_blocksize=128" in large.qemu_cpu.split(",")
    assert large.behaviour != usual.behaviour
    (tmp_path / "m.toml").write_text('[matrix.m]\nbase = "rv64gc_zicboz"\ncboz_blocksize = [64, 128]\n')
    assert Catalog().select([], [str(tmp_path / "m.toml")]) == [usual, large]


@pytest.mark.parametrize("start", ["rv64g", "rva23"])
def test_no_known_name_is_dropped_without_a_word(start):
    for name in [*table.GROUPS, "h", "q", "sstc", "xtheadba", "zama16b", "zfbfmin", "zicfilp", "zihpm", "zkr"]:
        needs = [need for member in table.members(name) for need in table.EXTENSIONS[member].requires]
        profile = CATALOG.cpu(",".join([start, *needs, name]))
        is_there = table.members(name) and profile.extensions.issuperset(table.members(name))
        assert is_there or table.title(name) in " ".join(profile.input_notes), name


def test_a_matrix_says_what_it_cannot_vary(tmp_path):
    (tmp_path / "m.toml").write_text('[matrix.m]\nbase = "rv64gc"\nvary = ["zba", "zicfilp"]\n')
    for profile in Catalog().add_file(tmp_path / "m.toml"):
        assert profile.input_notes == ("not varied, as rvjdk has no switch for it: Zicfilp",)
