"""A fault of the host gives `error`, never a verdict on the JDK, and --resume then finishes the check."""

import dataclasses
import functools
import itertools
import os
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from subprocess import PIPE
from types import SimpleNamespace

import pytest
from injection import disks, trials
from injection.attempts import Ending, Verdict
from injection.sites import Site

from checks import own_suite, run_check
from paths import ROOT
from rvjdk.base import process
from rvjdk.base.errors import HarnessError
from rvjdk.jvm import launcher
from rvjdk.jvm.probe import Probe
from rvjdk.jvm.watched import Watched
from rvjdk.results import Result
from rvjdk.riscv.profiles import Profile
from rvjdk.suites.api import execution as api
from rvjdk.suites.context import Context

pytestmark = pytest.mark.xdist_group("host-faults")


@pytest.fixture(scope="module")
def prepared(tmp_path_factory, target):
    """A right JDK, and a QEMU that first runs the shell code in the file `hook`."""
    site = Site(tmp_path_factory.mktemp("site"), is_right=True)
    site.prepare()
    qemu = site.folder / "qemu"
    qemu.write_text(f'#!/bin/sh\n. {site.folder}/hook\nexec {target.machine.emulator.path} "$@"\n')
    qemu.chmod(0o755)
    return site


@pytest.fixture
def site(prepared, monkeypatch):
    monkeypatch.setenv("RVJDK_CACHE", str(prepared.cache))
    shutil.rmtree(prepared.out, ignore_errors=True)
    return prepared


def checked(site, *arguments, hook="", check="stubs"):
    (site.folder / "hook").write_text(hook)
    return run_check(site.out, *site.arguments(check), "--qemu", site.folder / "qemu", *arguments)


def assert_error(ended, words):
    assert (ended.status, ended.verdicts()) == (3, {"error"}), ended.text
    assert all(words in result["detail"] for result in ended.results())


def test_a_pass_belongs_to_the_jdk_that_earned_it(site, tmp_path):
    libjvm = site.jdk / "lib/server/libjvm.so"
    right = shutil.copy(libjvm, tmp_path)
    assert checked(site).status == 0
    site.swap_libjvm()
    try:
        refused = checked(site, "--resume")
        assert (refused.status, "another JDK" in refused.text) == (2, True)
        (site.out / "logs/journal.jsonl").unlink()
        # The flag table is cut off unnoticed, as when the disk has 16 KB free.
        cut_off = checked(site, "--resume", hook="trap '' XFSZ; ulimit -f 32")
        assert (cut_off.status, "does not start" in cut_off.text) == (3, True), cut_off.text
        again = checked(site, "--resume")
        assert (again.status, again.verdicts()) == (1, {"fail wrong-result"})
        swapped = checked(site, hook=f"[ ! -e batches.txt ] || cp {right} {libjvm}")
        assert_error(swapped, "was changed while rvjdk used it")
    finally:
        shutil.copy(right, libjvm)


def test_a_cache_that_is_damaged_under_a_jvm_gives_error_and_heals(site):
    zero_the_pool = (
        '[ ! -e batches.txt ] || dd if=/dev/zero of="$(head -1 batches.txt)" bs=1M count=4 conv=notrunc status=none'
    )
    assert_error(checked(site, hook=zero_the_pool), "pool was damaged")
    for probe in site.cache.glob("v*/probes/*/*.probe"):
        probe.write_text("")
    for names in site.cache.glob("v*/probes/*/flag-names"):
        shutil.rmtree(names)
    healed = checked(site, "--resume")
    assert (healed.status, healed.verdicts()) == (0, {"pass"}), healed.text
    # Earlier checks decide how many probes there are. None is found damaged twice.
    damaged = re.findall(r"(\S+) is damaged \((\w+)", healed.text)
    assert ({kind for _, kind in damaged}, len(damaged)) == ({"probe", "pool"}, len(set(damaged)))


def test_a_trace_that_meets_a_full_disk_is_no_stub_that_never_ran(site):
    hook = 'case "$*" in *ApiCheck*) ln -s /dev/full trace.log;; esac'
    assert_error(checked(site, "--", "-k", "standard", hook=hook, check="api"), "No space left")


def test_a_crash_of_qemu_itself_costs_no_verdict_unless_it_comes_again(site, tmp_path):
    crash = "echo 'qemu-riscv64: QEMU internal SIGSEGV {code=MAPERR, addr=0x20}' >&2; kill -SEGV $$"
    once = f'case "$*" in *ApiCheck*) if mkdir {tmp_path}/crashed; then {crash}; fi;; esac'
    assert checked(site, "--", "-k", "standard", hook=once, check="api").verdicts() == {"pass"}
    assert (tmp_path / "crashed").exists()
    always = f'case "$*" in *ApiCheck*) {crash};; esac'
    assert_error(checked(site, "--", "-k", "standard", hook=always, check="api"), "QEMU internal SIGSEGV")


def test_a_hole_in_what_the_api_guest_wrote_passes_nothing(target, tmp_path, monkeypatch):
    (tmp_path / "api.txt").write_text("begin 1\nend 5 5\n")
    death = Result(None, "error", detail="java.io.IOException: cannot write api.txt")
    ended = Watched(process.Finished(1, death.detail, 0), death, object())
    monkeypatch.setattr(api.watched, "run", lambda *arguments: ended)
    monkeypatch.setattr(api, "java_arguments", lambda *arguments: [])
    context = Context(None, target, tmp_path, probes={Profile(): Probe()})
    with pytest.raises(HarnessError, match="cannot write"):
        api.execute(context, Profile(), ["md5_implCompress"], [], tmp_path)


def test_sigterm_to_the_qemu_of_an_upstream_test(check, tmp_path):
    body = """Runtime.getRuntime().exec(new String[] {"/bin/sh", "-c", "kill -TERM $PPID"}); Thread.sleep(600_000);"""
    assert_error(check("--cpu", "rv64gc", *own_suite(tmp_path, body)), "ended by signal 15")


def test_jtreg_gets_no_remembered_answer_that_is_cut_off(tmp_path, target, monkeypatch):
    """A script stands in for the emulator, and counts its calls."""
    emulator = ["/bin/sh", "-c", f"echo >>{tmp_path}/calls; echo one; echo two", "sh"]
    monkeypatch.setattr(launcher.watched, "base_flags", lambda target, profile: [])
    monkeypatch.setattr(launcher.guestcode, "agent", lambda: "agent")
    monkeypatch.setenv("RVJDK_CACHE", str(tmp_path / "cache"))
    java = launcher.Launcher(target, Profile(), emulator, tmp_path, [], for_jtreg=True).home / "bin/java"

    def ask():
        return process.check([java, "-version"]), (tmp_path / "calls").stat().st_size

    assert [ask(), ask()] == [("one\ntwo\n", 1)] * 2
    (answer,) = tmp_path.glob("cache/v*/probes/*/jtreg/*")
    os.truncate(answer, answer.stat().st_size - 4)
    assert ask() == ("one\ntwo\n", 2)


def test_only_arguments_that_could_change_an_answer_have_the_jdk_asked_again(tmp_path, target, monkeypatch):
    emulator = ["/bin/sh", "-c", f'echo >>{tmp_path}/calls; shift; echo "$1"', "sh"]
    monkeypatch.setattr(launcher.watched, "base_flags", lambda target, profile: target.jvm_args)
    monkeypatch.setattr(launcher.guestcode, "agent", lambda: "agent")
    monkeypatch.setenv("RVJDK_CACHE", str(tmp_path / "cache"))
    folders = (tmp_path / str(number) for number in range(9))

    def ask(*jvm_args):
        own = replace(target, jvm_args=jvm_args)
        java = launcher.Launcher(own, Profile(), emulator, next(folders), [], for_jtreg=True).home / "bin/java"
        return process.check([java, "-version"]).strip(), (tmp_path / "calls").stat().st_size

    plain, calls = ask("-agentpath:/a.so")
    assert ("agentpath" in plain, calls, ask()) == (False, 1, (plain, 1))
    assert [ask("-Xint"), ask("-Xint")] == [("-Xint", 2)] * 2
    assert [ask("-javaagent:/a.jar")[1], ask("-javaagent:/a.jar")[1]] == [3, 4]


def test_each_run_in_a_shared_jvm_has_the_whole_time_limit(tmp_path, target, monkeypatch):
    monkeypatch.setattr(launcher.watched, "base_flags", lambda target, profile: [])
    monkeypatch.setattr(launcher.guestcode, "agent", lambda: "agent")
    # Each reading of a clock adds a second.
    monkeypatch.setattr(process, "Stopwatch", lambda: SimpleNamespace(read=functools.partial(next, itertools.count(1))))
    jvms = launcher.Launcher(target, Profile(), [], tmp_path, [])
    (jvm := tmp_path / "jvms/1").mkdir()
    with process.supervised(["/bin/sh", "-c", "echo; read -r _", f"={jvm}"], stdin=PIPE, stdout=PIPE) as child:
        child.stdout.readline()
        (jvm / "pid").write_text(str(child.pid))
        for finished in (1, 1, 2, 2):
            (jvm / launcher.TURNS_FILE).write_text("5 Passed.\n" * finished)
            jvms.kill_overdue(2)
        assert not (jvm / "hung").exists()
        jvms.kill_overdue(2)
        assert (child.wait(), (jvm / "hung").exists()) == (-9, True)


def test_a_pause_is_no_hang(monkeypatch):
    stops_itself = "(sleep 2; while kill -CONT $$; do sleep 0.1; done) & kill -STOP $$"
    assert process.run(["/bin/sh", "-c", stops_itself], timeout=1.5).status == 0
    # The whole host sleeps for an hour.
    clock = itertools.chain([0, 0.2], itertools.repeat(3600))
    monkeypatch.setattr(process.time, "monotonic", lambda: next(clock))
    stopwatch = process.Stopwatch()
    assert [stopwatch.read(), stopwatch.read()] == [0.2, 1.2]


PASS = Verdict("zvkn", "direct calls", "sha256_implCompress", "pass", None)
RIGHT = Ending(0, "", frozenset([PASS]), [], 1, {})
WRONG = dataclasses.replace(RIGHT, status=1, verdicts=frozenset([PASS._replace(verdict="fail", kind="wrong-result")]))


@pytest.mark.parametrize(
    ("usual", "changes", "words"),
    [
        (RIGHT, {"status": 3, "verdicts": WRONG.verdicts}, "verdicts that a clean run does not give"),
        (RIGHT, {"status": 1}, "exit status 1"),
        (WRONG, {"status": 0}, "exit status 0"),
        (RIGHT, {"verdicts": frozenset()}, "without all the verdicts"),
        (RIGHT, {"leftovers": ["QEMU"]}, "processes were left"),
    ],
)
def test_the_benchmark_notices_each_broken_promise(usual, changes, words):
    (complaint,) = trials.complaints(dataclasses.replace(usual, **changes), usual)
    assert words in complaint


@pytest.mark.slow
def test_a_few_trials_of_the_benchmark():
    # Some hosts, such as Ubuntu's, allow no private mount namespace. The tests above need none.
    kinds = ["qemu", "rvjdk", "pytest", "damage" if disks.why_unavailable() else "out-briefly"]
    script = ROOT / "benchmarks/host_faults.py"
    command = [
        sys.executable,
        script,
        "--faults=4",
        "--jobs=1",
        "--check=workers",
        *(f"--kind={kind}" for kind in kinds),
    ]
    finished = subprocess.run(command, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr
    assert "| all | 4 |" in finished.stdout
