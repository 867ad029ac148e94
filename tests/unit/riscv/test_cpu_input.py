"""What users really type for --cpu."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rvjdk.base.errors import BadInput
from rvjdk.riscv.profiles import Catalog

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
        ("rv64,v=true,zk=true", "rv64gcv_zbkb_zbkc_zbkx_zknd_zkne_zknh_zkt", None),
        ("hart isa : rv64imafdc_zba", "rv64gc_zba", None),
        ("isa\t: rv64imafdcv_zba\n  _zbb,vlen=256", "rv64gcv_zba_zbb,vlen=256", None),
        ("rva23s64,sv39=on,pmp=on", "rva23", None),
        ("rv64,priv_spec=v1.12.0,pmu-num=8,mmu=off,x-misa-w=on,cbom_blocksize=64,zcmp=off", "rv64gc", None),
        ("rv64i,rva23u64=true,zvkng=true", "rva23,zvkng", None),
        ("rva23u64_zvkng_zvl256b", "rva23,zvkng,vlen=256", None),
        ("rv64imafdc_zicsr_zve32x_zvl32b_zvl256b", "rv64gc", None),
        ("rv64imafdc_zicsr_zba_zqqfuture", "rv64gc_zba", "Zqqfuture is left out"),
        ("isa : rv64imafdc_zqqfuture", "rv64gc", "Zqqfuture is left out"),
        ("rv64imafdcv_zicsr_zvknedd", "rv64gcv", "did you mean Zvkned"),
        ("rv64gcv_zvkgs_zvkg", "rv64gcv_zvkg", "Zvkgs is left out"),
        (UNEVEN, "rv64gcv_zba_zbkc_zvkb", "only some harts have it: Zbb, Zbc, Zvbb"),
        (" ".join(UNEVEN.split()) + ",vlen=256", "rv64gcv_zba_zbkc_zvkb,vlen=256", "Zqqfuture is left out"),
        ("k1", "bpi-f3", None),
        ("SpacemiT K3", "rva23,zbc,zfh,zvfh,zvbc,zvkng,zvks,vlen=256", None),
        ("sg2042", "rv64gc", "no V"),
        ("Lichee Pi 4A", "rv64gc", "no V"),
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
