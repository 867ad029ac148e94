"""Instruction counts, profiles, JMH and workloads. No test here judges a time."""

import json
import os
import re
import subprocess

import pytest

from checks import RVJDK, assert_refused, rvjdk
from paths import ROOT
from rvjdk.base import process
from rvjdk.tools import toolchain

CRC32 = ["--cpu", "zba", "--stub", "updateBytesCRC32"]
QUICK_JMH = ["-f", "1", "-wi", "1", "-i", "3", "-w", "1s", "-r", "200ms"]


def counted(out, *arguments):
    finished = rvjdk("bench", "--out", out, *arguments)
    assert finished.returncode == 0, finished.stderr
    assert "not cycles" in finished.stdout
    assert "<polyline" in (out / "bench.svg").read_text()
    return json.loads((out / "bench.json").read_text())["rows"]


def cycles(row):
    return [row["cores"][0][side]["cycles"] for side in ("on", "off")]


@pytest.mark.slow
def test_counts_repeat_prove_on_and_off_and_agree_with_the_profile(tmp_path):
    runs = [counted(tmp_path / name, *CRC32, "--core", "u74", "--bytes", 256, "--bytes", 16384) for name in "ab"]
    for first, second in zip(*runs, strict=True):
        assert [first["on"], first["off"]] == pytest.approx([second["on"], second["off"]], rel=0.01)
        assert cycles(first) == pytest.approx(cycles(second), rel=0.01)
        assert first["off_by"] == "-XX:DisableIntrinsic=_updateBytesCRC32"
        assert 0.9 * first["on"] < first["in_stub"] < first["on"]
    # A VisionFive 2 takes these for the stub and for zlib.
    assert [cycles(row) for row in runs[0]] == [
        pytest.approx(board, rel=0.3) for board in ([1034, 1863], [61958, 66313])
    ]
    text = rvjdk("profile", *CRC32).stdout
    times = [int(number.replace(",", "")) for number in re.findall(r"(?m)^ *[\d.]+% +([\d,]+)  \+0x", text)]
    assert sum(times) == runs[0][1]["in_stub"]


@pytest.mark.slow
def test_counter_mode_keeps_the_aes_unit_of_a_p670_busy():
    stub = ["--qemu", "strict", "--jdk", "patched", "--stub", "counterMode_AESCrypt"]
    text = rvjdk("profile", *stub, "--cpu", "p670", "--core", "p670,x60").stdout
    total = int(re.search(r"On the p670: ([\d,]+) cycles", text)[1].replace(",", ""))
    assert 10 * 1024 <= total < 10.2 * 1024
    assert 95 < sum(map(float, re.findall(r"(?m)^ *([\d.]+)% [ *] *[\d.]+% +[\d,]+  \+0x", text))) < 101
    assert "Its limit is the unit VEXQ0" in text
    assert re.search(r"\+0x\w+ vaesem\.v\w \S+ +stubGenerator_riscv\.cpp:\d+  __ vaesem_v", text)
    assert re.search(r"No cycles: the x60 lacks v\S+ \(Zv", text)


@pytest.mark.slow
def test_two_jdks_are_compared_with_vector_instructions_apart(tmp_path):
    arguments = ["--cpu", "rv64gcv_zbc_zvbc", "--stub", "updateBytesCRC32", "--bytes", 2048, "--against", "patched"]
    rows = counted(tmp_path, *arguments)
    assert [row["jdk"] for row in rows] == ["26", "patched"]
    for parts in (row["on_parts"] for row in rows):
        assert 0 < parts["vsetvli"] < parts["vector"]
    assert rows[0]["in_stub"] != rows[1]["in_stub"]


@pytest.mark.slow
def test_small_chacha20_calls_share_the_cost_of_their_key_stream(tmp_path):
    small, large = counted(tmp_path, "--cpu", "bpi-f3", "--stub", "chacha20Block", "--bytes", 64, "--bytes", 2048)
    assert small["in_stub"] == pytest.approx(large["in_stub"] / 32, abs=1)
    assert (large["cores"][0]["core"], large["cores"][0]["ratio"] > 1) == ("x60", True)
    assert small["on_parts"]["interpreted"] == small["off_parts"]["interpreted"] == 0


@pytest.mark.slow
def test_a_long_call_counts_only_its_own_compiled_code(tmp_path):
    """Other threads would add to the long one, and GCM without its stub runs code from many packages."""
    stub = ["--jdk", "patched", "--cpu", "rv64gcv_zvkned_zvkg", "--stub", "galoisCounterMode_AESCrypt"]
    short, long = counted(tmp_path, *stub, "--bytes", 512, "--bytes", 1 << 20)
    assert long["on"] - long["in_stub"] == pytest.approx(short["on"] - short["in_stub"], abs=100)
    assert short["off_parts"]["interpreted"] == long["off_parts"]["interpreted"] == 0


@pytest.mark.slow
def test_jmh_runs_here_and_exported(tmp_path):
    row = r"updateBytesCRC32, 16,384 bytes.*? +[\d.]+ +± [\d.]+ +[\d.]+ +± [\d.]+  ops/ms +[-+][\d.]+%"
    here = rvjdk("bench", "--jmh", *CRC32, "--out", tmp_path, "--", *QUICK_JMH)
    assert re.search(row, here.stdout), here.stderr
    assert rvjdk("bench", "--export", tmp_path / "a board", *CRC32, "--bytes", 16384).returncode == 0
    # The host's own JDK stands in for a board's.
    environment = {
        **os.environ,
        "JAVA": str(toolchain.host_jdk() / "bin/java"),
        "JAVA_TOOL_OPTIONS": "-Djmh.ignoreLock=true",
    }
    subprocess.run(["sh", tmp_path / "a board/run.sh", *QUICK_JMH], env=environment, check=True, capture_output=True)
    assert re.search(row, rvjdk("bench", "--import", tmp_path / "a board/results").stdout)


@pytest.mark.slow
def test_jmh_reaches_a_stub_whose_caller_runs_once_for_each_large_call(tmp_path):
    stub = ["--jdk", "patched", "--cpu", "vcrypto", "--stub", "cipherBlockChaining_decryptAESCrypt"]
    finished = rvjdk("bench", "--jmh", *stub, "--out", tmp_path, "--", *QUICK_JMH)
    assert finished.returncode == 0, finished.stderr


@pytest.mark.slow
def test_jmh_marks_a_size_at_which_the_stub_is_not_called(tmp_path):
    stub = ["--jdk", "patched", "--cpu", "vcrypto", "--stub", "galoisCounterMode_AESCrypt"]
    finished = rvjdk("bench", "--jmh", *stub, "--bytes", 64, "--bytes", 2048, "--out", tmp_path, "--", *QUICK_JMH)
    assert ", 64 bytes (stub not called) on" in finished.stdout, finished.stderr
    assert ", 2,048 bytes on" in finished.stdout


@pytest.mark.slow
def test_a_stub_that_only_jmhs_set_up_ran_proves_nothing(tmp_path):
    """The property makes the measured iterations stay in the set-up's trace window."""
    planted = ["-jvmArgsAppend", "-Drvjdk.tracedSizes=0"]
    finished = rvjdk("bench", "--jmh", *CRC32, "--out", tmp_path, "--", *QUICK_JMH, *planted)
    assert (finished.returncode, "never ran while JMH measured" in finished.stderr) == (3, True), finished.stderr


@pytest.mark.slow
def test_a_workload_is_compared_with_proof(tmp_path):
    source = ROOT / "examples/MixedAes.java"
    process.check([toolchain.host_jdk() / "bin/javac", "-Xlint:all", "-Werror", "-d", tmp_path, source])
    program = [
        "--score",
        r"Score: (\S+)",
        "--repeat",
        "1",
        "--out",
        tmp_path,
        "--",
        "-Xbatch",
        "-cp",
        tmp_path,
        "MixedAes",
    ]
    finished = subprocess.run([*RVJDK, "bench", "--stub", "core", *program, "1500"], capture_output=True, text=True)
    assert "ran aescrypt_encryptBlock, and none of them when off" in finished.stderr
    assert re.search(r"workload on zvkn +[\d.]+ +\? +[\d.]+ +\?  score +[-+]", finished.stdout)
    assert_refused(rvjdk("bench", "--stub", "core", *program, 1), "never ran")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["bench", "--bytes", "100"], "multiple of 16"),
        (["bench", "--score", "no group", "--", "Main"], "one group"),
        (["bench", "--import", __file__], "is not JSON"),
        (["bench", "--backend", "user"], "system mode only"),
        (["bench", "--jmh", "--stub", "ghash_processBlocks"], "no stub to measure"),
        (["bench", "--core", "p760"], "did you mean p670?"),
        (["bench", "--core", "u74", "--jmh"], "--core does not go with --jmh"),
        (["profile", "--core", "u74"], "needs --stub"),
        (["mutate", "--stub", "ghash_processBlocks"], "no stub to mutate"),
        (["mutate", "--count", "0"], "above 0"),
    ],
)
def test_bad_input(tmp_path, arguments, words):
    assert_refused(rvjdk(*arguments, cwd=tmp_path), words)
