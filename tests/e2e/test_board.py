"""`--board`, through the real ssh, on the guest of `rvjdk shell --ssh`. benchmarks/board.py compares whole checks."""

import contextlib
import json
import os
import subprocess
import sys
from multiprocessing.pool import ThreadPool
from pathlib import Path

import pytest
from stand_in import HOST, Cable, StandIn

from checks import (
    CRC32_IN_A_CHILD_JVM,
    ONE_LAYOUT,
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
from paths import ROOT
from rvjdk.base import process
from rvjdk.machines.board import connection, session, store
from rvjdk.machines.channel import Message, packed
from rvjdk.tools import toolchain

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("board")]
CPU, BOARD = "rv64gcv_zba_zbb,vlen=256,tail_fill=ones", ["--board", HOST]
FOLDER = "/home/board/.cache/rvjdk/board-v1"
MD5, SHA1 = "md5_implCompress", "sha1_implCompress"


@pytest.fixture(scope="module")
def guest(tmp_path_factory):
    with contextlib.closing(StandIn(tmp_path_factory.mktemp("guest") / "100% a folder", CPU)) as booted:
        yield booted
    assert not booted.config.exists()


@pytest.fixture(scope="module")
def on_board(guest, tmp_path_factory):
    def check(*arguments, **variables):
        out = tmp_path_factory.mktemp("out") / "it's 100% é"
        return run_check(out, *BOARD, *arguments, env=guest.environment(**variables))

    return check


def java(guest, *arguments, ssh=(), cwd=None, stdin="", **variables):
    return rvjdk("java", *BOARD, "--", *arguments, env=guest.environment(*ssh, **variables), cwd=cwd, input=stdin)


def test_the_guest_has_no_folder_of_the_host_and_no_way_out(guest):
    assert "9p" not in guest.as_root("cat /proc/filesystems /proc/mounts")
    assert "default" not in guest.as_root("ip route")
    listening = [line.split()[1] for line in Path("/proc/net/tcp").read_text().splitlines() if line.split()[3] == "0A"]
    assert [place for place in listening if place.endswith(f":{guest.port:04X}")] == [f"0100007F:{guest.port:04X}"]
    assert_refused(rvjdk("shell", "--ssh", guest.config.parent), "is using")


def test_the_board_is_the_profile_and_its_traps_see_what_qemu_logs(guest, on_board, check):
    stubs = "base64_encodeBlock,bigIntegerLeftShiftWorker,montgomerySquare,multiplyToLen"
    arguments = ["--suite", "stubs,timing", "--stub", stubs]
    checked = on_board(*arguments, "-j2")
    board, profiles = checked.report["environment"]["board"], checked.report["profiles"]
    assert (checked.status, board["emulator"], "This ran on an emulated board" in checked.text) == (0, "QEMU", True)
    # Under an emulator, the speed that Linux measures for a misaligned access may come out either way.
    assert board["cpu"].partition(",misaligned")[0] == CPU
    assert ("mask fill" in board["cannot_show"], "tail fill" in board["cannot_show"]) == (True, False)
    (scalar,) = (cpu for name, cpu in profiles.items() if "no-v" in name)
    assert "-XX:-UseRVV" in scalar["jvm_flags"]
    assert scalar["code"]["base64_encodeBlock"] != profiles["board"]["code"]["base64_encodeBlock"]

    def seen(results):
        return {
            (r["suite"], r["routine"], r["verdict"], *r.get("reach", {}).get("unreached", ()))
            for r in results
            if r["verdict"] != "absent"
        }

    emulated = check(*arguments, "--cpu", board["cpu"], "--qemu", "debian")
    assert seen(checked.results(profile="board")) == seen(emulated.results())
    assert any(len(one) > 3 for one in seen(emulated.results()))
    assert guest.leftovers(5) == []
    assert (
        guest.as_root(f"find /tmp /home -user board -type f | grep -v '^{FOLDER}/'")
        == "/home/board/.ssh/authorized_keys\n"
    )


def test_planted_faults_are_found_and_a_case_replays_on_either_machine(on_board, check, plant):
    faults = {MD5: "wrong", SHA1: "reads_past", f"{MD5}MB": "secret_branch", f"{SHA1}MB": "wrong_on_board"}
    checked = on_board("--cpu", "rv64gcv,vlen=256", "--suite", "stubs,timing", ONE_LAYOUT, "-j2", *plant(**faults))
    assert checked.verdicts(MD5, suite="stubs") == {"fail wrong-result"}
    assert "fail out-of-bounds" in checked.verdicts(SHA1, suite="stubs")
    assert checked.verdicts(f"{MD5}MB", suite="timing") == {"fail timing-leak"}
    assert {r["routine"] for r in checked.results() if "disagreement" in r} == {f"{SHA1}MB"}
    assert f"The board and QEMU disagree on a case of {SHA1}MB" in checked.report["headline"]
    (failure,) = checked.results(MD5, suite="stubs")
    assert f"{MD5}:" in Path(failure["logs"], "executed.log").read_text()
    emulated = check("--case", failure["case"])
    assert emulated.verdicts() == {"fail wrong-result"}
    assert on_board("--case", emulated.results()[0]["case"]).verdicts() == {"fail wrong-result"}

    only_there = on_board("--case", failure["case"], "--jdk", "26", plant(**{MD5: "wrong_under_qemu"})[0])
    assert (only_there.status, only_there.verdicts()) == (3, {"pass"})
    assert "it passes on the board" in only_there.results()[0]["disagreement"]


def test_a_stub_that_is_not_called_is_no_pass(on_board, plant):
    stubs = [*plant(**{SHA1: "never_called"}), "--stub", MD5]
    checked = on_board(*stubs, "--suite", "api", "--cpu", "rv64gc", "--", "-k", "standard")
    assert (checked.verdicts(SHA1), checked.verdicts(MD5)) == ({"fail not-executed"}, {"pass"})


def test_a_child_jvm_of_an_upstream_test_is_watched_and_the_kernel_suite_runs(on_board, tmp_path):
    own_suite(tmp_path, CRC32_IN_A_CHILD_JVM)
    tests = [*own_group(tmp_path, "Mine.java"), "--stub", "updateBytesCRC32"]
    checked = on_board("--cpu", "rv64gc_zba", "--suite", "jtreg,kernel", "-j2", *tests)
    assert {(r["suite"], r["routine"]) for r in checked.results(verdict="pass")} == {
        ("jtreg", "updateBytesCRC32"),
        ("kernel", "updateBytesCRC32"),
        ("kernel", None),
    }, checked.text


def test_java_gets_its_classes_and_streams_and_leaves_no_process(guest, tmp_path):
    body = """
        new ProcessBuilder("sh", "-c", "setsid sleep 1000 & ls; grep Cpus_allowed_list /proc/self/status")
            .inheritIO().redirectInput(ProcessBuilder.Redirect.PIPE).start().waitFor();
        java.nio.file.Files.write(java.nio.file.Path.of("made.txt"), System.in.readAllBytes());
        System.exit(7);"""
    own_suite(tmp_path, body)
    process.check([toolchain.host_jdk() / "bin/javac", "Mine.java"], cwd=tmp_path)
    finished = java(guest, "Mine", cwd=tmp_path, stdin="typed", RVJDK_BOARD_CORES="1")
    assert (finished.returncode, finished.stdout.split()) == (7, ["Mine.class", "Cpus_allowed_list:", "1"])
    assert ((tmp_path / "made.txt").read_text(), guest.leftovers(5)) == ("typed", [])


def test_the_fixture_proves_on_the_board_that_a_stub_ran(guest):
    command = [sys.executable, "-m", "pytest", "-v", "-p", "no:cacheprovider", ROOT / "examples", "--rvjdk-board", HOST]
    finished = subprocess.run(command, env=guest.environment(), capture_output=True, text=True)
    assert (finished.returncode, "[board] PASSED" in finished.stdout) == (0, True), finished.stdout


def test_a_damaged_file_is_sent_again_and_nothing_else_over_one_connection(guest):
    assert java(guest, "-version").returncode == 0
    guest.as_root(f"cd {FOLDER} && for file in trees/*/lib/libjava.so; do echo >$file; done")
    cable = Cable(guest.port)
    assert java(guest, "-version", ssh=["-p", str(cable.port)]).returncode == 0
    assert (cable.sent < 1 << 20, cable.connections) == (True, 1)
    cable.cut()


def test_a_board_that_lacks_a_library_gets_ours(guest, on_board):
    guest.as_root("mv /usr/lib/libm.so.6 /root")
    try:
        checked = on_board("--cpu", "rv64gc", "--suite", "stubs", "--stub", MD5)
    finally:
        guest.as_root("mv /root/libm.so.6 /usr/lib")
    assert (checked.status, checked.report["environment"]["board"]["has_own_libraries"]) == (0, False)


def test_each_way_to_be_shut_out_is_named(guest, tmp_path):
    def assert_fails(status, words, **options):
        finished = java(guest, "-version", **options)
        assert (finished.returncode, words in finished.stderr.splitlines()[-1]) == (status, True), finished.stderr

    guest.as_root("mkdir /noexec; mount -t tmpfs -o noexec none /noexec")
    assert_fails(2, "it refuses your key", ssh=["-l", "nobody", "-oBatchMode=yes"])
    assert_fails(2, "its host key is not known", ssh=[f"-oUserKnownHostsFile={os.devnull}"])
    assert_fails(2, "mounted noexec", RVJDK_BOARD_DIR="/noexec")
    assert_fails(2, "cannot be made", RVJDK_BOARD_DIR="/etc/rvjdk")
    assert_fails(2, "cannot hold its path", RVJDK_BOARD_DIR="$(touch gotcha)';touch gotcha;'")
    assert guest.as_root("ls /home/board/gotcha", check=False) == ""
    guest.as_root("rm -r /home/board/*gotcha*")
    for size in ("100k", "8m"):
        guest.as_root(f"mkdir /full{size}; mount -t tmpfs -o size={size} none /full{size}")
        assert_fails(3, "is full", RVJDK_BOARD_DIR=f"/full{size}")
    refused = rvjdk("check", *BOARD, "--cpu", "zvkn", "--out", tmp_path, env=guest.environment())
    assert_refused(refused, "it lacks Zvbb, Zvbc, Zvkned, Zvknhb, Zvkt and VLEN 128")


def test_a_dropped_connection_is_an_error_and_the_check_resumes(guest, tmp_path):
    arguments, cable = [*BOARD, "--cpu", "rv64gc", "--suite", "stubs,timing", "--stub", MD5], Cable(guest.port)
    command = [*RVJDK, "check", "--fresh", "-j1", *arguments, "--out", tmp_path]
    with subprocess.Popen(command, env=guest.environment("-p", str(cable.port)), stdout=subprocess.DEVNULL) as child:
        wait_until(lambda: list(tmp_path.glob("logs/timing-*/command.txt")) and "/java" in guest.as_root("ps w"))
        cable.cut()
    lost = Checked(child.returncode, "", tmp_path)
    assert (lost.status, lost.verdicts(suite="stubs"), lost.verdicts(suite="timing")) == (3, {"pass"}, {"error"})
    assert "lost the board" in lost.results(suite="timing")[0]["detail"]
    assert (guest.leftovers(20), processes_naming(f"-p {cable.port}")) == ([], {})
    resumed = run_check(tmp_path, *arguments, "--resume", env=guest.environment())
    assert (resumed.status, "1 of 2 tests are done" in resumed.text) == (0, True)


def test_jmh_runs_there_with_the_stub_proved_on_and_off(guest, tmp_path):
    arguments = ["--stub", MD5, "--bytes", 64, "--repeat", 1, "--out", tmp_path, "--", "-wi", 0, "-i", 3, "-r", "200ms"]
    finished = rvjdk("bench", *BOARD, *arguments, env=guest.environment())
    assert (finished.returncode, "JMH on an emulated board" in finished.stdout) == (0, True), finished.stderr
    (row,) = json.loads((tmp_path / "bench-board.json").read_text())["rows"]
    assert (row["called"], row["off_by"]) == (True, "-XX:DisableIntrinsic=_md5_implCompress")
    for side in row["sides"]:
        (own,) = json.loads(next(tmp_path.glob(f"bench-logs/*/{MD5}-{side['side']}-*/jmh.json")).read_text())
        figures = own["primaryMetric"]["score"], own["primaryMetric"]["scoreError"]
        assert (side["score"], side["error"]) == pytest.approx(figures, rel=1e-3)


def test_users_who_send_the_same_files_at_once_do_not_disturb_each_other(guest, tmp_path, monkeypatch):
    """It comes last, since its connection stays open."""
    monkeypatch.setenv("RVJDK_SSH", guest.environment()["RVJDK_SSH"])
    link, _ = connection.connect(HOST)
    (tmp_path / "file").write_bytes(b"")
    same = store.object_of(tmp_path / "file")

    def send(user):
        with session.opened(link) as own:
            for number in range(1000):
                side = f"{own.folder}/{number}"
                store.write(own, side, b"")
                own.send(Message.MOVE, packed([side, same.place]))
                own.send(Message.LINK, packed([same.place, f"{side}-linked"]))
            store.provide(own, [store.Tree({str(user): same})], {})
            own.send(Message.SURVEY, packed([store.Tree({str(user): same}).place, 1, 0]))
            return own.receive()[1]

    with ThreadPool(3) as pool:
        assert pool.map(send, range(3)) == [b"\1"] * 3
