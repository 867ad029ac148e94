"""A profile is as strict as QEMU can be, and no stricter than the specification."""

import signal
import subprocess
import sys

import pytest

from paths import DATA
from rvjdk.base import cache, process
from rvjdk.machines.user import UserMachine
from rvjdk.riscv.profiles import Catalog
from rvjdk.tools import qemu, toolchain

CATALOG = Catalog()
WRAPPER = """\
#!{python} -IS
import os, signal, sys
arguments = sys.argv[1:]
with open({log!r}, "a") as log:
    print(*arguments, file=log)
if "-cpu" in arguments:
    at = arguments.index("-cpu") + 1
    if {traps_in_libc} and "zicclsm=false" in arguments[at]:
        os.kill(os.getpid(), signal.SIGBUS)
    options = [option for option in arguments[at].split(",") if not option.startswith({has!r} + "=")]
    arguments[at] = ",".join(options).replace({lacks!r}, "no_" + {lacks!r})
os.execv({real!r}, [{real!r}, *arguments])
"""


@pytest.fixture
def status_of(target, tmp_path):
    def run(name, profiles):
        source, program = DATA / f"programs/{name}.S", tmp_path / name
        process.check([*toolchain.cross_gcc(), "-nostdlib", "-static", source, "-o", program])
        commands = {profile.name: [*target.machine.prefix(profile), program] for profile in profiles}
        return {name: subprocess.run(line, cwd=tmp_path).returncode for name, line in commands.items()}

    return run


@pytest.fixture
def pretending(tmp_path):
    """Gives a real QEMU behind a script that adds or hides a CPU property."""

    def wrapped(backend="user", has="nothing", lacks="nothing", traps_in_libc=False):
        real, script = str(qemu.find_qemu(None, backend).path), tmp_path / f"qemu-{backend}"
        words = {"has": has, "lacks": lacks, "traps_in_libc": traps_in_libc, "log": str(tmp_path / "calls")}
        script.write_text(WRAPPER.format(python=sys.executable, real=real, **words))
        script.chmod(0o755)
        return qemu.find_qemu(str(script), backend)

    return wrapped


def test_a_right_strip_mined_loop_runs_wherever_there_is_zvkned(status_of):
    profiles = [profile for profile in CATALOG.profiles.values() if "zvkned" in profile.extensions]
    profiles += [CATALOG.cpu(f"rv64gcv_zvkned,half_vl=on,vlen={vlen}") for vlen in (128, 256, 512, 1024)]
    assert status_of("aes_in_strips", profiles) == {profile.name: 0 for profile in profiles}


def test_a_reserved_vsetvli_is_illegal_on_every_vector_profile(status_of):
    profiles = [profile for profile in CATALOG.profiles.values() if profile.has_vector]
    assert status_of("vlmax_changes", profiles) == {profile.name: -signal.SIGILL for profile in profiles}


@pytest.mark.parametrize("extension", ["zvkned", "zvkg", "zvknha", "zvknhb", "zvksed", "zvksh"])
def test_half_vl_is_kept_as_a_wish_but_not_claimed_with_element_groups(extension):
    wished, real = CATALOG.cpu(f"rv64gcv_{extension},half_vl=on"), CATALOG.cpu("rv64gcv_zvbb_zvbc,half_vl=on")
    assert "half_vl=on" in wished.spec
    assert ["rvv_vl_half_avl" in cpu.qemu_cpu for cpu in (wished, real)] == [False, True]
    assert ["half vl" in cpu.traits for cpu in (wished, real)] == [False, True]
    assert ["vl is not halved" in str(cpu.notes) for cpu in (wished, real)] == [True, False]
    assert real.behaviour != wished.behaviour == CATALOG.cpu("rv64gcv").behaviour


@pytest.mark.parametrize("backend", ["user", "system"])
def test_properties_come_from_the_binary(pretending, backend):
    emulator = pretending(backend, has="zicclsm", lacks="rvv_vsetvl_x0_vill")
    assert emulator.properties == {"rvv_ta_all_1s", "rvv_ma_all_1s", "rvv_vl_half_avl", "zicclsm"}
    assert [spot.split(",")[0] for spot in emulator.blind_spots] == ["it has no rvv_vsetvl_x0_vill"]


def test_a_missing_property_is_not_passed(pretending, target):
    machine = UserMachine(pretending(lacks="rvv_vsetvl_x0_vill"), target.machine.sysroot)
    libc = next(machine.sysroot.glob("usr/lib/*/libc.so.6"))
    assert "GNU C Library" in process.check([*machine.prefix(CATALOG.cpu("v256-strict")), libc])


def test_the_binary_is_asked_once_and_again_if_the_answer_is_damaged(pretending, tmp_path, monkeypatch):
    emulator = pretending()
    monkeypatch.setenv("RVJDK_CACHE", str(tmp_path / "cache"))

    def in_a_new_process():
        qemu._properties.cache_clear()
        (tmp_path / "calls").unlink(missing_ok=True)
        return emulator.properties, (tmp_path / "calls").exists()

    properties, _ = in_a_new_process()
    assert in_a_new_process() == (properties, False)
    next(cache.root().glob("probes/qemu-*/properties")).write_text("")
    assert in_a_new_process() == (properties, True)


def test_zicclsm_is_off_only_where_every_misaligned_access_traps(pretending, target):
    machine = UserMachine(pretending(has="zicclsm"), target.machine.sysroot)
    trapping = ["v256-strict", "rv64gc,misaligned_scalar=trap"]
    for cpu in ("rv64gc", "visionfive2", "k230", "rv64gcv,misaligned_scalar=trap", *trapping):
        assert machine.cpu(CATALOG.cpu(cpu)).endswith("zicclsm=false" if cpu in trapping else "zicclsm=true")
    assert CATALOG.cpu(machine.cpu(CATALOG.cpu("v256-strict"))) == CATALOG.cpu("v256-strict")


def test_zicclsm_stays_on_if_the_c_library_would_trap(pretending, target):
    machine = UserMachine(pretending(has="zicclsm", traps_in_libc=True), target.machine.sysroot)
    assert machine.cpu(CATALOG.cpu("v256-strict")).endswith("zicclsm=true")
