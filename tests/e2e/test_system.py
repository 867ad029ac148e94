"""System mode, on the image that rvjdk assembles from Debian's kernel."""

import os
import re
import signal
import subprocess
import termios
from pathlib import Path

import pexpect
import pytest

from checks import (
    CRC32_IN_A_CHILD_JVM,
    RVJDK,
    Checked,
    assert_refused,
    own_group,
    own_suite,
    processes_naming,
    run_check,
    rvjdk,
    wait_until,
)
from rvjdk.machines.system import image

SYSTEM = ["--backend", "system"]
MD5 = [*SYSTEM, "--suite", "stubs", "--stub", "md5_implCompress", "--cpu", "rv64gc"]


@pytest.fixture(scope="module")
def debians(target):
    return image.from_debian(target.machine)


def image_of(folder, kernel, root):
    (folder / "images").mkdir(parents=True)
    (folder / "images/Image").write_bytes(kernel)
    (folder / "images/rootfs.cpio").write_bytes(root)
    return folder


def assert_lost(checked, cause, stubs=("md5_implCompress",)):
    errors = checked.results(verdict="error")
    assert (checked.status, [error["routine"] for error in errors]) == (3, list(stubs)), checked.text
    for error in errors:
        assert cause in error["detail"]
        assert Path(error["detail"].partition("its console is in ")[2]).is_file()


@pytest.mark.slow
def test_both_backends_give_the_same_verdicts_and_a_profile_boots_once(check):
    arguments = ["--cpu", "rv64gc", "--stub", "md5_implCompress,poly1305_processBlocks"]
    in_system = check(*SYSTEM, *arguments)
    assert in_system.verdicts() == {"pass", "known wrong-result"}, in_system.text
    assert in_system.all_verdicts() == check(*arguments).all_verdicts()
    assert "--backend system" in in_system.results()[0]["reproduce"]
    # One for all three tests, and one for each layout of headers if the JDK had not yet been asked for its stubs.
    assert len(list((in_system.out / "logs/consoles").iterdir())) <= 3


def test_the_guest_sees_little_and_writes_only_to_its_own_folder(tmp_path, target):
    here, secret = tmp_path / "my résumé, v2", tmp_path / "secret"
    here.mkdir()
    secret.write_text("")
    script = """
        cat; printf '%s' "$1" >made; echo said >&2
        touch "$(dirname "$(command -v javac)")/x" 2>&1; ls -d ../* /.host/*; ls /sys/class/net; exit 7"""
    data = "".join(map(str, range(9000)))
    finished = rvjdk("shell", "--", "sh", "-c", script, "sh", "a 'b' $c", cwd=here, input=data)
    assert (finished.returncode, finished.stdout[: len(data)], (here / "made").read_text()) == (7, data, "a 'b' $c")
    assert finished.stdout[len(data) :].splitlines() == [
        f"touch: {target.jdk.home}/bin/x: Read-only file system",
        "../my résumé, v2",
        "lo",
    ]
    assert "said\n" in finished.stderr


def test_the_shell_is_a_real_terminal_and_leaves_the_hosts_sane(tmp_path):
    shell = pexpect.spawn(
        "sh", ["-c", '"$@"; echo "status $?"; read _', "sh", *RVJDK, "shell"], cwd=tmp_path, timeout=180
    )
    before = termios.tcgetattr(shell.child_fd)
    shell.expect("rvjdk:")
    shell.setwinsize(31, 111)
    # One process prints the size and waits, so Ctrl-C cannot fall between two commands.
    shell.sendline("java -version; sleep 1; sh -c 'stty size; exec sleep 1000'")
    shell.expect("OpenJDK 64-Bit Server VM")
    shell.expect("31 111")
    shell.sendintr()
    shell.expect("rvjdk:")
    shell.sendline("exit 5")
    shell.expect("status 5")
    assert termios.tcgetattr(shell.child_fd) == before
    shell.close()


def test_a_folder_that_is_no_image_is_bad_input(tmp_path, debians):
    kernel = debians.kernel.read_bytes()[:4096]
    for folder, words in {
        tmp_path / "none": "no such folder",
        tmp_path: "not a Buildroot image",
        image_of(tmp_path / "a", b"MZ" * 99, b"070701"): "not a riscv64 Linux kernel",
        image_of(tmp_path / "b", kernel, b"text"): "not a cpio archive",
    }.items():
        assert_refused(rvjdk("java", "--image", folder, "--", "-version"), words)


def test_a_kernel_that_does_not_boot_is_an_error(check, tmp_path, debians):
    header = debians.kernel.read_bytes()[:64]
    checked = check(*MD5, "--timeout", 1, "--image", image_of(tmp_path, header + bytes(4096), b"070701"))
    assert_lost(checked, "did not boot within 1 s")


def test_a_panic_is_an_error(check, tmp_path, debians):
    assert_lost(check(*MD5, "--image", image_of(tmp_path, debians.kernel.read_bytes(), b"070701 cut")), "kernel panic")


def test_a_guest_out_of_memory_is_an_error(check):
    greedy = ["--jvm-arg=-Xms230m", "--jvm-arg=-XX:+AlwaysPreTouch"]
    assert_lost(check(*MD5, "--memory", 288, *greedy), "ran out of memory")


@pytest.mark.slow
def test_after_a_killed_qemu_the_other_profiles_run(tmp_path, plant):
    """MD5 sleeps for ever on the first profile. The second has only Base64."""
    cpus = ["--cpu", "rv64gc", "--cpu", "visionfive2", "--stub", "md5_implCompress,base64_encodeBlock"]
    command = [*RVJDK, "check", "--fresh", *SYSTEM, "--suite", "stubs", *cpus, plant(md5_implCompress="sleeps")[0]]
    with subprocess.Popen([*command, "--out", tmp_path], stdout=subprocess.DEVNULL) as child:
        wait_until(lambda: list(tmp_path.glob("logs/stubs-rv64gc-*/md5_implCompress*.out")))
        emulators = processes_naming(f"path={tmp_path}/logs,")
        os.kill(next(pid for pid, line in emulators.items() if "zba=" not in line), signal.SIGKILL)
    checked = Checked(child.returncode, "", tmp_path)
    assert_lost(checked, "QEMU died of signal 9", ["md5_implCompress", "base64_encodeBlock"])
    assert checked.verdicts("base64_encodeBlock", profile="visionfive2") == {"pass"}
    wait_until(lambda: not processes_naming(str(tmp_path)))


@pytest.mark.slow
def test_jtreg_runs_in_one_guest_and_a_child_jvm_counts(tmp_path):
    own_suite(tests := tmp_path / "my tésts, v2", CRC32_IN_A_CHILD_JVM)
    suite = own_group(tests, "Mine.java")
    checked = run_check(tmp_path / "résultats, 100%p '$x'", *SYSTEM, "--cpu", "zba", *suite)
    assert checked.verdicts("updateBytesCRC32") == {"pass"}, checked.text
    assert len(list((checked.out / "logs/consoles").iterdir())) <= 2


@pytest.mark.slow
def test_undetected_extensions_are_listed_and_an_invented_one_fails(check):
    detection = [*SYSTEM, "--suite", "kernel", "--stub", "aescrypt_encryptBlock"]
    stock = check(*detection, "--cpu", "zvkn", "--", "-k", "detection")
    assert stock.verdicts() == {"pass", "absent"}
    assert re.search("does not detect Zvbb, Zvbc, Zvkn", stock.text)
    assert "does not detect" in stock.results("aescrypt_encryptBlock")[0]["detail"]
    planted = check(*detection, "--cpu", "rv64gcv", "--jvm-arg=-XX:+UseZvbb", "--", "-k", "detection")
    assert (planted.verdicts(), "CPU has Zvbb, which it lacks" in planted.text) == ({"fail wrong-result"}, True)


@pytest.mark.slow
def test_the_patched_jdk_detects_all_that_it_uses_and_survives_interruptions(check):
    stubs = "updateBytesCRC32C,ghash_processBlocks,counterMode_AESCrypt"
    cpus = ["--cpu", "max", "--cpu", "max,vlen=128"]
    checked = check(*SYSTEM, "--jdk", "patched", "--suite", "kernel", *cpus, "--stub", stubs, "--require", stubs)
    assert (checked.status, checked.verdicts()) == (0, {"pass"}), checked.text
    assert len(checked.results(test="interruption")) == 6
    assert all("Zbc, Zbs, Zvbb, Zvbc, Zvkg, Zvkn, Zvkned" in r["detail"] for r in checked.results(test="detection"))


@pytest.mark.slow
def test_a_stub_that_is_not_reentrant_fails_only_when_interrupted(check, plant):
    fault = plant(md5_implCompressMB="not_reentrant")
    checked = check(*SYSTEM, "--cpu", "rv64gc", "--suite", "api,kernel", *fault)
    assert checked.verdicts("md5_implCompressMB", suite="api") == {"pass"}
    assert checked.verdicts("md5_implCompressMB", suite="kernel") == {"fail wrong-result"}
