"""A reproducer's run.sh, with a script in the place of QEMU."""

import subprocess

import pytest

from rvjdk.reproduce import bundle

QEMU = """\
case $QEMU_CPU in *{unknown}=*) echo "Property not found" >&2; exit 1;; esac
echo "$QEMU_CPU"
"""


@pytest.mark.parametrize(
    ("made_for", "unknown", "given"),
    [
        ("rv64i,m=true", "zicclsm", "rv64i,m=true"),
        ("rv64i,m=true", "nothing", "rv64i,m=true,zicclsm=true"),
        ("rv64i,m=true,zicclsm=true", "zicclsm", "rv64i,m=true"),
        ("rv64i,m=true,zicclsm=false", "zicclsm", "rv64i,m=true"),
        ("rv64i,m=true,zicclsm=false", "nothing", "rv64i,m=true,zicclsm=false"),
    ],
)
def test_the_script_names_zicclsm_to_just_the_qemus_that_have_it(tmp_path, made_for, unknown, given):
    (tmp_path / "run.sh").write_text(bundle.script(made_for, ["-Xbatch"]))
    (tmp_path / "qemu").write_text(QEMU.format(unknown=unknown))
    finished = subprocess.run(["sh", "run.sh", "sh", "qemu", "java"], cwd=tmp_path, capture_output=True, text=True)
    assert (finished.returncode, finished.stdout, finished.stderr) == (0, f"{given}\n", "")
