"""The commands, as a user meets them."""

import io
import json
import os
import signal
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from checks import DEBIANS_QEMU, RVJDK, assert_refused, processes_naming, run_check, rvjdk, wait_until
from rvjdk import cli
from rvjdk.tools import toolchain

MD5 = ["--suite", "stubs", "--cpu", "rv64gc", "--stub", "md5_implCompress"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--jdk", "/no/such/jdk"], "no such folder"),
        (["--jdk", "17"], "too old"),
        (["--jdk", "."], "no bin/java"),
        (["--cpu", "rv64gcv_zvkend"], "did you mean Zvkned?"),
        (["--cpu", "rv64gc,zvkned=on"], "Zvkned needs V"),
        (["--cpu", "rv64gcv,vlen=100"], "VLEN 100"),
        (["--matrix", "quik"], "did you mean quick?"),
        (["--matrix", "missing.toml"], "cannot read missing.toml"),
        (["--suite", "stub"], "did you mean stubs?"),
        (["--stub", "updateBytesCRC23"], "did you mean updateBytesCRC32?"),
        (["--group", "ase"], "did you mean aes?"),
        (["--test", "no/Such.java"], "no such file"),
        (["--test-root", "/no/such"], "no such folder"),
        (["--suite", "jtreg", "--cpu", "rv64gc", "--stub", "md5_implCompress"], "no chosen test reaches"),
        (["--qemu", "/bin/true"], "not qemu-riscv64"),
        (["--case", __file__], "not a valid case file"),
        (["-j", "0"], "above 0"),
        (["--shard", "5/4"], "I from 1 to N"),
        (["--suite", "kernel"], "--backend system"),
        (["--backend", "user", "--image", "."], "are for --backend system"),
        (["--", "--tx=popen"], "--worker"),
        (["--frobnicate"], "unrecognized arguments"),
        ([*MD5, "--jvm-arg=-XX:+NoSuchFlag"], "NoSuchFlag"),
        ([*MD5, "--", "-k", "nothing_at_all"], "select no test"),
        ([*MD5, "--", "--no-such-option"], "--no-such-option"),
    ],
)
def test_bad_input_gets_one_line_and_status_2(tmp_path, arguments, words):
    assert_refused(rvjdk("check", *arguments, cwd=tmp_path), words)


def test_a_host_jdk_is_refused(tmp_path):
    assert_refused(rvjdk("check", "--jdk", toolchain.host_jdk(), cwd=tmp_path), "not a riscv64 JDK")


def test_bad_tarballs_are_refused(tmp_path):
    with tarfile.open(tmp_path / "escapes.tar.gz", "w:gz") as archive:
        archive.addfile(tarfile.TarInfo("../outside"), io.BytesIO())
    (tmp_path / "short.tar.gz").write_bytes((tmp_path / "escapes.tar.gz").read_bytes()[:40])
    assert_refused(rvjdk("java", "--jdk", tmp_path / "escapes.tar.gz", "--", "-version"), "outside itself")
    assert_refused(rvjdk("java", "--jdk", tmp_path / "short.tar.gz", "--", "-version"), "not a whole tar archive")


def test_java_passes_on_arguments_and_status():
    finished = rvjdk("java", "--cpu", "rv64gcv,vlen=256", "--", "-XX:+PrintFlagsFinal", "-Dx=a b,$c", "NoSuchClass")
    assert (finished.returncode, "NoSuchClass" in finished.stderr) == (1, True)
    assert ["MaxVectorSize", "=", "32"] in [line.split()[1:4] for line in finished.stdout.splitlines()]


def test_profiles_shows_the_cpu_string_and_the_flags():
    text = rvjdk("profiles").stdout
    assert all(words in text for words in ("zvkned=true", "-XX:+UseZvkn", "1,032", "C stays on", "Zvkng ="))
    assert len(json.loads(rvjdk("profiles", "--matrix", "core", "--json").stdout)["profiles"]) == 36


def test_the_report_has_the_fixed_fields_and_the_last_one_is_kept(tmp_path):
    first = run_check(tmp_path, *MD5, "--seed", 7).report
    assert (first["format"], first["complete"], first["environment"]["seed"]) == (2, True, 7)
    assert first["environment"]["qemu"]["version"]
    assert first["environment"]["jdk"].keys() >= {"home", "version"}
    (result,) = first["results"]
    assert result.keys() >= {"profile", "suite", "test", "stub", "verdict", "kind", "detail", "reproduce", "seconds"}
    assert (result["verdict"], result["coverage"]["unreached"]) == ("pass", [])
    run_check(tmp_path, *MD5)
    assert json.loads((tmp_path / "previous/report.json").read_text()) == first


def test_a_folder_of_the_users_own_is_left_alone(tmp_path):
    (tmp_path / "logs").mkdir()
    assert_refused(rvjdk("check", *MD5, "--out", tmp_path), "did not write")


def test_require_makes_an_absent_stub_fail(check):
    checked = check("--suite", "stubs", "--cpu", "vcrypto", "--stub", "aescrypt_encryptBlock", "--require", "core")
    assert (checked.status, checked.verdicts()) == (1, {"fail missing"})
    assert "needs Zvknhb and Zvkt" in checked.results()[0]["detail"]


def test_last_failed_reruns_only_the_failure(tmp_path):
    traps = "zvkn,misaligned_vector=trap"
    cpus = ["--cpu", "zvkn", "--cpu", traps, *DEBIANS_QEMU]
    arguments = ["--suite", "stubs", *cpus, "--stub", "aescrypt_encryptBlock", "--strict"]
    assert len(run_check(tmp_path, *arguments).results()) == 2
    assert [r["profile"] for r in run_check(tmp_path, *arguments, "--", "--lf").results()] == [traps]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_leaves_no_qemu_and_keeps_finished_results(tmp_path, plant, number):
    """MD5 sleeps for ever where it exists, so only the profile without it finishes."""
    faults = plant(md5_implCompress="sleeps", **{f"tag{number}{tmp_path.name}": "none"})[0]
    arguments = ["--suite", "stubs", "--stub", "md5_implCompress", "--cpu", "visionfive2", "--cpu", "rv64gc", "-j", "2"]
    tag = f"tag{number}{tmp_path.name}"
    command = [*RVJDK, "check", "--fresh", *arguments, faults, "--out", tmp_path]
    # A shell that starts a command in the background has it ignore SIGINT.
    hear_sigint = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    with subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, **hear_sigint
    ) as child:
        assert any("1 absent" in line for line in child.stderr)
        wait_until(lambda: any("qemu-riscv64" in found for found in processes_naming(tag).values()))
        child.send_signal(number)
        child.communicate()
    wait_until(lambda: not processes_naming(tag) and not processes_naming(str(tmp_path)))
    assert '"absent"' in (tmp_path / "logs/journal.jsonl").read_text()
    if number != signal.SIGKILL:
        report = json.loads((tmp_path / "report.json").read_text())
        assert (child.returncode, report["complete"], len(report["results"])) == (130, False, 1)


def test_a_check_stopped_before_its_first_result_still_reports(tmp_path, plant):
    faults = plant(md5_implCompress="sleeps", **{(tag := f"tag{tmp_path.name}"): "none"})[0]
    arguments = ["--suite", "stubs", "--stub", "md5_implCompress", "--cpu", "rv64gc", faults, "--out", tmp_path]
    with subprocess.Popen([*RVJDK, "check", "--fresh", *arguments], stdout=subprocess.PIPE, text=True) as child:
        wait_until(lambda: list(tmp_path.glob("logs/stubs-*")) and processes_naming(tag))
        child.terminate()
        output, _ = child.communicate()
    report = json.loads((tmp_path / "report.json").read_text())
    assert (child.returncode, report["complete"], report["results"], report["outcome"]) == (
        130,
        False,
        [],
        "incomplete",
    )
    assert "INCOMPLETE" in output


@pytest.mark.parametrize(
    ("line", "offered"),
    [("rvjdk ch", "check "), ("rvjdk check --sha", "--shard "), ("rvjdk debug --cpu vcr", "vcrypto ")],
)
def test_bash_completes_commands_options_and_profiles(line, offered):
    script = 'eval "$(rvjdk completion bash)"; COMP_LINE=$1 COMP_POINT=${#1} COMP_TYPE=9; _python_argcomplete rvjdk; '
    environment = {**os.environ, "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    command = ["bash", "-c", script + 'printf %s "${COMPREPLY[@]}"', "bash", line]
    assert subprocess.run(command, capture_output=True, text=True, env=environment).stdout == offered


@pytest.mark.parametrize("command", cli.COMMANDS)
def test_each_help_has_examples(command):
    assert f"rvjdk {command}" in rvjdk(command, "--help").stdout.partition("examples:")[2]


def test_a_matrix_past_the_limit_is_refused_at_once(tmp_path):
    names = "zba zbb zbc zbs v zvbb zvbc zvkg zvkned zvknhb zfa zfh zicond zacas zawrs zknd zkne zknh zksh zksed"
    (tmp_path / "huge.toml").write_text(f"[matrix.huge]\nbase = 'rv64gc'\nvary = {names.split()}\n")
    assert_refused(rvjdk("check", "--matrix", "huge.toml", cwd=tmp_path), "the limit is 20,000")
