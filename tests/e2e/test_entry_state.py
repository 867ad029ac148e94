"""A stub may rely on nothing that earlier code left in the CPU, and gets a note for secrets that it leaves."""

import pytest

from checks import ONE_LAYOUT

pytestmark = pytest.mark.xdist_group("entry-state")

FAULTS = {
    "md5_implCompress": ("relies_on_vxrm", "fail wrong-result"),
    "sha1_implCompress": ("relies_on_frm", "fail wrong-result"),
    "sha256_implCompress": ("relies_on_v0", "fail wrong-result"),
    "sha512_implCompress": ("leaves_frm", "fail abi"),
    "aescrypt_encryptBlock": ("resets_frm", "pass"),
}


def test_the_rounding_modes_and_the_mask_hold_anything_on_entry(check, plant):
    faults = plant(**{stub: own for stub, (own, _) in FAULTS.items()})
    checked = check("--suite", "stubs", "--cpu", "zvkn", ONE_LAYOUT, *faults)
    assert {stub: checked.verdicts(stub) for stub in FAULTS} == {stub: {right} for stub, (_, right) in FAULTS.items()}


def test_a_secret_left_on_the_stack_is_a_note_unless_it_is_wiped(check, plant):
    faults = plant(sha256_implCompress="spills_state", sha512_implCompress="spills_and_wipes_state")
    checked = check("--suite", "timing", "--cpu", "zvkn", *faults)
    assert (checked.status, checked.verdicts()) == (0, {"pass"})
    (store,) = checked.results("sha256_implCompress")[0]["left_behind"]
    assert store.startswith("sd ")
    assert "sha256_implCompress leaves secrets on the stack" in checked.text
    assert "left_behind" not in checked.results("sha512_implCompress")[0]
