"""What users really type for --cpu."""

import re

from checks import rvjdk
from rvjdk.base import process
from rvjdk.riscv.profiles import Catalog
from rvjdk.tools.qemu import find_qemu

CATALOG = Catalog()


def test_the_user_sees_the_note():
    finished = rvjdk("java", "--cpu", "rv64imafdcvsu", "--", "-fullversion")
    assert finished.returncode == 0
    assert "note: this CPU has no V" in finished.stderr


def test_qemus_models_have_the_extensions_that_qemu_gives_them(tmp_path):
    emulator = find_qemu(None, "system").path
    models = [profile for profile in CATALOG.profiles.values() if profile.description.startswith("QEMU's model")]
    assert len(models) == 10
    for model in models:
        options = ["-machine", "virt,dumpdtb=tree", "-bios", "none", "-nodefaults", "-display", "none"]
        process.check([emulator, *options, "-cpu", model.name], cwd=tmp_path)
        isa = re.search(rb"rv64im\w+", (tmp_path / "tree").read_bytes())[0].decode()
        assert CATALOG.cpu(isa).extensions == model.extensions, model.name
