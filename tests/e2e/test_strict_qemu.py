"""`--qemu strict`: real traps, a truthful hwprobe, legal half vl, and the plugin."""

import json
import os
import re
import shlex

import pytest

from checks import assert_refused, compiled_from_the_manual, own_suite, run_check, rvjdk
from paths import DATA
from rvjdk.base import process, resources
from rvjdk.base.errors import HarnessError
from rvjdk.jvm.target import parse_flags
from rvjdk.machines.user import UserMachine
from rvjdk.riscv.profiles import Catalog
from rvjdk.tools import qemu, strict_qemu, toolchain
from rvjdk.tools.build import patches
from rvjdk.tools.debian import parts

STRICT = ["--qemu", "strict"]
TRAPS = ["--cpu", "zvkn,misaligned_vector=trap"]
# The JVM believes that misaligned access is fast, and the CPU traps it.
MISLED = ["--cpu", "rv64gc,misaligned_scalar=trap", "--jvm-arg=-XX:-AvoidUnalignedAccesses"]


def test_patches_that_no_longer_apply_are_one_line(tmp_path):
    series = patches.series(resources.data_folder("qemu") / "patches")
    with pytest.raises(
        HarnessError, match=r"^rvjdk's patches no longer apply to Debian's QEMU 12.0: [^\n]*0001[^\n]*$"
    ):
        strict_qemu.apply_series(tmp_path, series, "12.0")


def test_a_source_that_cannot_be_had_is_one_line(monkeypatch):
    def lacking(name):
        raise parts.NotInDebian("Debian does not have QEMU's source")

    monkeypatch.setattr(parts, "fetch", lacking)
    with pytest.raises(HarnessError, match=r"^cannot build the strict QEMU: Debian does not have QEMU's source$"):
        qemu.find_qemu("strict")


def test_it_is_for_user_mode_only():
    assert_refused(rvjdk("java", *STRICT, "--backend", "system", "--", "-version"), "--qemu strict is for user mode")


def test_profiles_whose_half_vl_differs_share_no_run():
    plain, grouped, whole = map(Catalog().cpu, ["rv64gcv,half_vl=on", "rv64gcv_zvkg,half_vl=on", "rv64gcv_zvkg"])
    assert len({plain.strict_behaviour, grouped.strict_behaviour, whole.strict_behaviour}) == 3


@pytest.mark.slow
def test_odd_offset_dies_on_the_stock_jdk_and_runs_on_the_patched_one(tmp_path):
    compiled_from_the_manual("OddOffset", tmp_path)

    def run(jdk):
        return rvjdk("java", *STRICT, *TRAPS, "--jdk", jdk, "--", "-Xbatch", "OddOffset", "aes", cwd=tmp_path)

    assert re.search(r"(?s)SIGBUS.*aescrypt_encryptBlock", run("26").stdout)
    assert run("patched").returncode == 0


@pytest.mark.slow
def test_api_finds_the_defects_of_the_audit_and_gdb_stops_at_one(check):
    stubs = ["--stub", "aescrypt_encryptBlock,sha512_implCompressMB,updateBytesCRC32,md5_implCompress"]
    audited = check("--qemu", "debian", *TRAPS, *stubs, "--suite", "stubs")
    trapped = check(*TRAPS, *stubs, "--suite", "stubs,api")
    assert "Not seen without the strict QEMU: misaligned access outside" in audited.report["headline"]
    assert "(strict)" in trapped.report["environment"]["qemu"]["version"]

    def found(checked, suite):
        own = checked.results(suite=suite, kind="misaligned")
        return {(result["routine"], result["verdict"], result["defect"]) for result in own}

    assert found(audited, "stubs") == found(trapped, "stubs") == found(trapped, "api")
    assert len(found(audited, "stubs")) == 3
    case = trapped.results("aescrypt_encryptBlock", suite="stubs")[0]["case"]
    stopped = rvjdk("debug", "--batch", "--case", case, "-ex", "continue", "-ex", "x/i $pc", timeout=600)
    assert re.search(r"(?s)SIGBUS.*=> \S+ <aescrypt_encryptBlock\+\d+>:\s+v[ls]e32.v", stopped.stdout), stopped.stdout


@pytest.mark.slow
def test_every_site_of_other_generated_code_is_named_in_one_run(check, tmp_path):
    body = """var buffer = java.nio.ByteBuffer.allocate(32);
        for (int i = 0; i < 200000; i++) buffer.putLong(1 + i % 2 * 2, i);"""
    flags = [*MISLED, "--jvm-arg=-XX:+UseUnalignedAccesses"]
    checked = check(*STRICT, *flags, *own_suite(tmp_path, body, "@run main/othervm -Xbatch Mine"))
    details = [result["detail"] for result in checked.results(verdict="fail", kind="misaligned")]
    assert checked.status == 1
    assert any(re.match(r"\d+ misaligned instructions in Interpreter\n\+0x\w+ l[hw]u? ", text) for text in details)
    assert any(re.match(r"1 misaligned instruction in [\w.]+::\w+\n\+0x\w+ sd ", text) for text in details), details


@pytest.mark.slow
def test_gdb_stops_at_a_misaligned_access_outside_the_stubs():
    commands = ["-ex", "continue", "-ex", "x/i $pc"]
    stopped = rvjdk("debug", "--batch", *STRICT, *MISLED, *commands, "--", "-version", timeout=600)
    assert re.search(r"(?s)SIGBUS.*=> \S+\s+l[hw]", stopped.stdout), stopped.stdout + stopped.stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    ("access", "flags"),
    [
        ("", ("false", "false")),
        (",misaligned_scalar=slow", ("true", "false")),
        (",misaligned_vector=trap", ("false", "true")),
    ],
)
def test_a_detecting_jdk_chooses_its_own_flags(access, flags):
    finished = rvjdk("java", *STRICT, "--cpu", f"rv64gcv,detect=on{access}", "--", "-XX:+PrintFlagsFinal", "-version")
    assert tuple(map(parse_flags(finished.stdout).get, ("AvoidUnalignedAccesses", "AlignVector"))) == flags
    assert not re.search(r"(AvoidUnalignedAccesses|AlignVector) .*command line", finished.stdout)


@pytest.mark.slow
def test_half_vl_is_back_beside_vector_crypto_and_splits_no_element_group(check, plant, target, tmp_path):
    program, machine = tmp_path / "strips", UserMachine(qemu.find_qemu("strict"), target.machine.sysroot)
    source = DATA / "programs/aes_in_strips.S"
    process.check([*toolchain.cross_gcc(), "-nostdlib", "-static", source, "-o", program])
    for vlen in (128, 256, 512, 1024):
        process.check([*machine.prefix(Catalog().cpu(f"rv64gcv_zvkned,half_vl=on,vlen={vlen}")), program])
    checked = check(*STRICT, "--cpu", "v256-half", "--suite", "stubs", *plant(md5_implCompress="longest_vl"))
    assert checked.verdicts() == {"fail wrong-result"}


@pytest.mark.slow
def test_the_plugin_counts_what_system_mode_counts(tmp_path):
    def rows(*machine):
        finished = rvjdk(
            "bench", *machine, "--cpu", "bpi-f3", "--stub", "updateBytesAdler32", "--bytes", 2048, cwd=tmp_path
        )
        assert finished.returncode == 0, finished.stderr
        return json.loads((tmp_path / "rvjdk-out/bench.json").read_text())["rows"]

    (ours,), (theirs,) = rows(*STRICT), rows()
    assert (ours["in_stub"], ours["on_parts"]["vector"]) == (theirs["in_stub"], theirs["on_parts"]["vector"])
    assert [ours["on"], ours["off"]] == pytest.approx([theirs["on"], theirs["off"]], rel=0.02)
    # Only the plugin records vtype; in system mode it is worked out from the instructions.
    assert ours["cores"][0]["on"]["cycles"] == pytest.approx(theirs["cores"][0]["on"]["cycles"], rel=0.02)


@pytest.mark.slow
def test_the_patches_for_speed_change_no_result(target, tmp_path):
    program, cpu = tmp_path / "shortcuts", Catalog().cpu("rv64gcv_zbc_zvbc_zvkg,fill=ones")
    process.check([*toolchain.cross_gcc(), *toolchain.C_FLAGS, DATA / "programs/shortcuts.c", "-o", program])
    machines = [UserMachine(qemu.find_qemu(name), target.machine.sysroot) for name in ("strict", "debian")]
    ours, debians = (process.check([*machine.prefix(cpu), program]).split() for machine in machines)
    assert ours == debians
    assert len(set(ours)) == 3


def test_a_patch_for_speed_that_no_longer_applies_is_left_out(tmp_path, capsys):
    strict_qemu.apply_if_possible(tmp_path, patches.series(resources.data_folder("qemu") / "patches/speed"), "12.0")
    assert "will be slower" in capsys.readouterr().err
    assert not any(tmp_path.iterdir())


@pytest.mark.slow
def test_a_known_misaligned_access_stays_known_on_a_cpu_that_does_not_go_on_after_it(tmp_path):
    """As on a board. The script takes away the property with which the strict QEMU carries the access out."""
    real, script = qemu.find_qemu("strict").path, tmp_path / "qemu"
    script.write_text(f'#!/bin/bash\nexec {shlex.quote(str(real))} "${{@/,{qemu.STRICT_PROPERTY}=true/}}"\n')
    script.chmod(0o755)
    arguments = ["--qemu", script, *TRAPS, "--suite", "stubs,api,timing", "--stub", "sha256_implCompress"]
    checked = run_check(
        tmp_path / "out", *arguments, "--", "-k", "not compact", env=os.environ | {"RVJDK_TRAPS": "off"}
    )
    assert {(r["suite"], r["verdict"], r["defect"], "gap" in r) for r in checked.results(kind="misaligned")} == {
        (suite, "known", "sha2-misaligned-elements", suite != "stubs") for suite in ("stubs", "api", "timing")
    }
    assert (checked.status, checked.verdicts() - {"pass"}) == (3, {"known misaligned"})
