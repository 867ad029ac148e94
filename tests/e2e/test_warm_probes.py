"""Early probes in a zygote: they are those of real starts, or they are not used."""

import os
import signal
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import pytest

from rvjdk.jvm import probe as probes
from rvjdk.jvm import warm, zygote
from rvjdk.jvm.targetspec import TargetSpec
from rvjdk.riscv.profiles import Catalog

POOR, VECTOR = Catalog().cpu("rv64gc"), Catalog().cpu("zvkn,vlen=1024")


class Site:
    """With a flag of the user's, the answers lie in `logs`, and nothing comes from the cache."""

    def __init__(self, logs, release="26", qemu=None):
        self.logs = logs
        self.target = TargetSpec(release, qemu=qemu, jvm_args=("-XX:MaxInlineLevel=15",)).target(logs, logs)
        self.address = zygote.address_for(self.target, logs)

    def expect_many(self):
        warm.expect(self.target, self.logs, [POOR] * warm.WORTH_A_ZYGOTE)
        return self

    def ask(self, cpu, *, is_early=True):
        return probes.probe(self.target, cpu, self.logs, 120, is_early=is_early)

    def start_really(self, cpu):
        return probes._ask(self.target, cpu, self.logs / "real", 120, True)

    @property
    def warm_answers(self):
        return len(list(self.logs.glob("*.warm")))


@pytest.fixture(autouse=True)
def no_zygote_stays():
    yield
    zygote.stop_all()


@pytest.mark.parametrize(
    ("release", "qemu"),
    [("26", None), *(pytest.param(r, "strict", marks=pytest.mark.slow) for r in ("21", "25", "26", "27", "28"))],
)
def test_a_warm_probe_is_a_real_one(tmp_path, release, qemu):
    site = Site(tmp_path, release, qemu).expect_many()
    cpu = Catalog().cpu("max,vlen=1024,detect=on,cboz_blocksize=128,misaligned_scalar=trap")
    # The zygote goes on after a JVM that refuses to start.
    assert site.ask(POOR).stubs
    assert not zygote.run(site.target, POOR, ["-XX:+NoSuchFlag"], tmp_path / "refused", site.address)
    assert site.ask(cpu) == site.start_really(cpu)
    assert site.warm_answers == 2
    if release != "21":
        layout = "-" if site.ask(cpu).flags["UseCompactObjectHeaders"] == "true" else "+"
        site.target = replace(site.target, jvm_args=(*site.target.jvm_args, f"-XX:{layout}UseCompactObjectHeaders"))
        assert site.ask(cpu).flags["UseCompactObjectHeaders"] == ("true" if layout == "+" else "false")
        assert site.warm_answers == 3


def test_a_zygote_that_fails_its_witness_answers_nothing(tmp_path, monkeypatch, capsys):
    run = zygote.run
    monkeypatch.setattr(zygote, "run", lambda t, cpu, options, *rest: run(t, cpu, [*options, "-XX:-UseZvkn"], *rest))
    site = Site(tmp_path).expect_many()
    assert "aescrypt_encryptBlock" in site.ask(VECTOR).stubs
    assert site.warm_answers == 0
    assert "Probes of this JDK will be slower" in capsys.readouterr().err


def test_a_whole_start_that_differs_drops_all_warm_answers(tmp_path, monkeypatch):
    describe, detected = zygote._describe, Catalog().cpu("rv64gcv,vlen=1024,detect=on")
    monkeypatch.setattr(zygote, "_describe", lambda t, cpu, *rest: describe(t, POOR if cpu.detect else cpu, *rest))
    site = Site(tmp_path).expect_many()
    assert "chacha20Block" not in site.ask(detected).stubs
    assert site.ask(POOR).stubs
    with pytest.raises(warm.StaleProbes, match="vlen=1024"):
        site.ask(detected, is_early=False)
    assert "chacha20Block" in site.ask(detected).stubs
    assert site.warm_answers == 0


def test_a_zygote_that_does_not_start_costs_no_answer(tmp_path, monkeypatch):
    start = zygote.start
    monkeypatch.setattr(zygote, "start", lambda target, address, libjvm: start(target, address, 0))
    site = Site(tmp_path).expect_many()
    assert site.ask(Catalog().cpu("max")).stubs
    assert site.warm_answers == 0


def processes_with(text):
    found = []
    for file in Path("/proc").glob("[0-9]*/environ"):
        try:
            found += [file.parent.name] if text.encode() in file.read_bytes() else []
        except OSError:
            continue
    return found


def test_processes_share_a_zygote_that_does_not_outlive_its_owner(tmp_path):
    script = f"""
import sys
sys.path.insert(0, {str(Path(__file__).parent)!r})
from {Path(__file__).stem} import *
Site(Path({str(tmp_path)!r})).expect_many().ask(POOR)
print(flush=True)
input()
"""
    mark, site = f"owner-{os.getpid()}-{tmp_path.name}", Site(tmp_path)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], env={**os.environ, "MARK": mark}, **pipes) as owner:
        owner.stdout.readline()
        # One probe alone would not have started a zygote.
        assert site.ask(VECTOR).stubs
        assert site.warm_answers == 2
        assert len(processes_with(mark)) > 2
        owner.send_signal(signal.SIGKILL)
    deadline = time.monotonic() + 60
    while processes_with(mark) and time.monotonic() < deadline:
        time.sleep(0.02)
    assert processes_with(mark) == []
    assert site.ask(Catalog().cpu("zba")).stubs
    assert (site.warm_answers, zygote.is_running(site.address)) == (2, False)
