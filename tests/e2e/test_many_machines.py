"""Shards, remote workers and --resume each give the verdicts of one plain run."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from checks import RVJDK, Checked, assert_refused, processes_naming, run_check, rvjdk, wait_until
from rvjdk.base import cache

pytestmark = pytest.mark.xdist_group("many-machines")

CPUS = ["--cpu=rv64gcv", "--cpu=v128-ones"]
MORE_CPUS = ["--cpu=rv64gcv_zbs", "--cpu=rv64gcv,vlen=256"]


@pytest.fixture(scope="module")
def arguments(plant):
    return ["--suite", "stubs", *CPUS, "--jvm-arg=-XX:-UseCompactObjectHeaders", *plant(md5_implCompress="tail")]


@pytest.fixture(scope="module")
def plain(check, arguments):
    checked = check(*arguments)
    assert [r["verdict"] for r in checked.results()] == ["pass", "fail"]
    return checked


@pytest.fixture(scope="module")
def shards(check, arguments):
    return [check(*arguments, "--shard", f"{number}/2").out for number in (1, 2)]


def assert_files_are_home(checked):
    (failure,) = checked.results(verdict="fail")
    assert json.loads(Path(failure["case"]).read_text())["stub"] == "md5_implCompress"
    assert Path(failure["logs"], "executed.log").is_file()
    assert all(Path(failure[name]).is_relative_to(checked.out) for name in ("case", "logs"))


def test_merged_shards(plain, shards, tmp_path):
    copies = [shutil.copytree(shard, tmp_path / f"downloaded {n}") for n, shard in enumerate(shards)]
    merged = Checked(
        rvjdk("report", "--merge", *copies[::-1], "--out", tmp_path / "all").returncode, "", tmp_path / "all"
    )
    assert (merged.status, merged.all_verdicts(), merged.report["complete"]) == (1, plain.all_verdicts(), True)
    assert_files_are_home(merged)


@pytest.mark.slow
def test_a_merge_refuses_what_is_not_one_whole_check(check, arguments, plain, shards, tmp_path):
    def merge(*folders):
        return rvjdk("report", "--merge", *folders, "--out", tmp_path / "all")

    assert_refused(merge(shards[0]), "missing: shard 2/2")
    assert_refused(merge(*shards, shards[0]), "are both shard 1/2")
    assert_refused(merge(shards[0], plain.out), "not a shard")
    assert_refused(merge(shards[0], check(*arguments, "--shard=2/2", "--seed=2").out), "different checks")
    other = check("--jdk", 25, "--suite", "stubs", "--cpu", "rv64gc", "--stub", "md5_implCompress", "--shard", "2/2")
    assert_refused(merge(shards[0], other.out), "different JDKs")
    assert_refused(rvjdk("report", "--merge", *shards, "--out", shards[0]), "in the way")


def test_an_interrupted_run_is_resumed(arguments, plain, tmp_path):
    command = [*RVJDK, "check", "--fresh", *arguments, "-j", "1", "--out", tmp_path]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as child:
        assert any(line.startswith("[1/2]") for line in child.stderr)
        child.kill()
    wait_until(lambda: not processes_naming(str(tmp_path)))
    with (tmp_path / "logs/journal.jsonl").open("a") as journal:
        journal.write('{"job": "half a li')
    assert_refused(rvjdk("check", *arguments, "--seed", 2, "--resume", "--out", tmp_path), "other arguments")
    resumed = run_check(tmp_path, *arguments, "--resume")
    assert (resumed.status, resumed.all_verdicts()) == (1, plain.all_verdicts())
    assert "Resuming: " in resumed.text
    assert "[1/2]" not in resumed.text


def worker(folder):
    """A host of its own as far as rvjdk can tell. Its cache starts with copies of the downloads that can move."""
    for part in cache.root().glob("parts/*"):
        if part.name.rpartition("-")[0] in ("qemu", "jdk26", "sysroot"):
            shutil.copytree(part, folder / "cache/v1/parts" / part.name, symlinks=True)
    (folder / "tmp").mkdir()
    python = folder / "python"
    python.write_text(f'#!/bin/sh\nexport RVJDK_CACHE={folder}/cache TMPDIR={folder}/tmp\nexec {sys.executable} "$@"\n')
    python.chmod(0o755)
    return f"--worker=popen//python={python}//chdir={folder}"


@pytest.mark.slow
def test_two_workers_share_nothing_and_a_lost_one_costs_only_its_own_tests(check, arguments, tmp_path):
    arguments = [*arguments, *MORE_CPUS]
    plain = check(*arguments)
    assert [r["verdict"] for r in plain.results()] == ["pass", "fail", "pass", "pass"]
    hosts = [tmp_path / "one", tmp_path / "two"]
    workers = [worker(host) for host in hosts]
    checked = run_check(tmp_path / "out", *arguments, *workers)
    assert checked.all_verdicts() == plain.all_verdicts(), checked.text
    assert_files_are_home(checked)
    assert all(list(host.glob("cache/v1/guest/agent-*")) for host in hosts)

    command = [*RVJDK, "check", "--fresh", *arguments, *workers, "--out", tmp_path / "lost"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as child:
        wait_until(lambda: list(hosts[1].glob("tmp/rvjdk-worker-*/logs/stubs-*")))
        (hosts[1] / "python").unlink()
        for pid in processes_naming(sys.executable):
            if Path(f"/proc/{pid}/cwd").resolve() == hosts[1]:
                os.kill(pid, signal.SIGKILL)
    lost = Checked(child.returncode, "", tmp_path / "lost")
    assert (lost.status in (1, 3), {"a worker was lost" in r["detail"] for r in lost.results(verdict="error")}) == (
        True,
        {True},
    )
    assert len(set(lost.all_verdicts()) & set(plain.all_verdicts())) >= 2
    assert run_check(lost.out, *arguments, "--resume").all_verdicts() == plain.all_verdicts()
