import pytest
from hypothesis import given
from hypothesis import strategies as st

from rvjdk.base.errors import BadInput
from rvjdk.riscv.profiles import Catalog, Profile
from rvjdk.riscv.profiles.profile import VLENS

CATALOG = Catalog()
BPI_F3 = (
    "isa\t\t: rv64imafdcv_zicbom_zicboz_zicntr_zicond_zicsr_zifencei_zihintpause_zihpm_zfh_zfhmin_zca_zcd_zba_zbb_zbc"
    "_zbs_zkt_zve32f_zve32x_zve64d_zve64f_zve64x_zvfh_zvfhmin_zvkt_sscofpmf_sstc_svinval_svnapot_svpbmt\r\n"
)


def test_matrix_sizes():
    assert [len(CATALOG.matrix(name).profiles) for name in ("core", "full", "quick")] == [36, 1032, 11]
    assert all(p.tail_ones and p.mask_ones for p in CATALOG.matrix("full").profiles if p.has_vector)


def test_quick_has_every_setting():
    quick = CATALOG.matrix("quick").profiles
    traits = set().union(*(profile.traits for profile in quick))
    assert traits >= {*(f"VLEN {vlen}" for vlen in VLENS), "tail fill", "mask fill", "half vl", "detection"}
    assert {profile.misaligned_scalar for profile in quick} == {"fast", "slow", "trap"}
    assert CATALOG.cpu("zvkn") in quick
    assert any(p.halves_vl and {"zvbb", "zvbc"} <= p.extensions for p in quick)


@pytest.mark.parametrize(
    ("typed", "spec"),
    [
        ("rv64gcv,vlen=128,zvkned=on", "rv64gcv_zvkned"),
        (" RV64GCV , VLEN = 256 , Zvkned=ON ", "rv64gcv_zvkned,vlen=256"),
        ("rv64,v=true,vlen=512,rvv_ta_all_1s=true,vext_spec=v1.0", "rv64gcv,vlen=512,tail_fill=ones"),
        ("rv64imafdcsu", "rv64gc"),
        ("rv64i2p1_m2p0_a2p1_f2p2_d2p2_c2p0_v1p0_zvl256b", "rv64gcv,vlen=256"),
        ("rv64gcv_zvkng", "rv64gcv_zvkb_zvkg_zvkned_zvknhb_zvkt"),
        ("VisionFive 2", "rv64gc_zba_zbb,misaligned_scalar=slow"),
        ("vcrypto,zvbb=off", "rv64gcv_zvbc_zvkned"),
        ("zvkn", "rv64gcv_zvbb_zvbc_zvkned_zvknhb_zvkt"),
        (BPI_F3, "rv64gcv_zba_zbb_zbc_zbs_zfh_zicbom_zicboz_zicond_zihintpause_zkt_zvfh_zvkt"),
    ],
)
def test_forms_of_cpu(typed, spec):
    assert CATALOG.cpu(typed).spec == spec


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("rv64gcv_zvkend", "did you mean Zvkned"),
        ("rv64gcv,zvknde=on", "did you mean Zvkned"),
        ("rv64gc_zvkned", "Zvkned needs V"),
        ("rv64gcv,vlen=100", "VLEN 100"),
        ("rv64gc,vlen=256", "need V"),
        ("rv64gcv_zvbb,zvkb=off", "Zvbb includes Zvkb"),
        ("rv32gc", "64-bit"),
        ("rv64imac", "lacks F, D"),
        ("vcrpyto", "did you mean vcrypto"),
        ("rv64gcv,zba=maybe", "on or off"),
    ],
)
def test_bad_cpu(typed, message):
    with pytest.raises(BadInput, match=message):
        CATALOG.cpu(typed)


@given(st.sampled_from([*CATALOG.matrix("full").profiles, *CATALOG.profiles.values()]))
def test_a_profile_is_its_own_spec_and_its_own_qemu_string(profile):
    assert CATALOG.cpu(profile.spec) == profile
    assert CATALOG.cpu(profile.qemu_cpu).qemu_cpu == profile.qemu_cpu


@given(st.text("rv64gcimafd_z,=on 12lpbk", max_size=24))
def test_any_text_gives_a_profile_or_bad_input(text):
    try:
        profile = CATALOG.cpu("rv64" + text)
    except BadInput:
        return
    assert CATALOG.cpu(profile.spec) == profile


USER_FILE = """\
# Mine, café
[profile.Lab]
isa = " RV64GCV_Zba "
VLEN = 256

[matrix.mine]
base = "lab"
vary = ["Zvbc"]
half_vl = [false, true]
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_users_file_as_any_editor_saves_it(tmp_path, encoding):
    file = tmp_path / "mes profils, é.toml"
    file.write_bytes(USER_FILE.replace("\n", "\r\n").encode(encoding))
    catalog = Catalog()
    profiles = catalog.select([], [str(file)])
    assert len(profiles) == 4
    assert profiles[0] == Profile(extensions=frozenset({"c", "v", "zba"}), vlen=256)
    assert catalog.argument_for(profiles[0]) == "rv64gcv_zba,vlen=256"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("VLEN = 256", "VLEN = ", r":4: broken TOML"),
        ("VLEN = 256", "VLEN = 100", r":4: VLEN 100"),
        ("VLEN = 256", "vlne = 256", r":4: unknown key 'vlne': did you mean vlen"),
        ('["Zvbc"]', '["Zvbcc"]', r":8: unknown extension"),
        ("# Mine", "format = 2 #", r":1: 'format' is 2"),
        ("profile.Lab", "profile.zvkn", r":2: another profile"),
    ],
)
def test_a_bad_file_gives_its_line(tmp_path, old, new, message):
    file = tmp_path / "bad.toml"
    file.write_text(USER_FILE.replace(old, new))
    with pytest.raises(BadInput, match=f"bad.toml{message}"):
        Catalog().select([], [str(file)])
