"""The image, built and run on a real engine. Every container runs with no network."""

import os
import re
import shutil
import subprocess
import tempfile
import uuid
from pathlib import Path

import pexpect
import pytest

from checks import Checked, wait_until
from paths import ROOT
from rvjdk.base import process
from rvjdk.suites.jtreg import sources
from rvjdk.tools.build import patched_jdk
from rvjdk.tools.debian import apt, origin

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("docker")]

CALLER = (os.getuid() or 4321, os.getgid() or 4321)


def docker(*arguments, status=0, **options):
    finished = subprocess.run(["docker", *map(str, arguments)], capture_output=True, text=True, **options)
    assert status in (None, finished.returncode), (finished.stdout + finished.stderr)[-6000:]
    return finished


@pytest.fixture(scope="module")
def engine():
    """The host's engine or, where none runs, one of our own that touches no network setting. That needs root."""
    if docker("info", status=None).returncode == 0:
        yield
        return
    with tempfile.TemporaryDirectory(prefix="rvjdk-docker-") as name, pytest.MonkeyPatch.context() as patch:
        patch.setenv("DOCKER_HOST", f"unix://{name}/socket")
        places = [
            f"--data-root={name}/data",
            f"--exec-root={name}/run",
            f"--pidfile={name}/pid",
            f"--host=unix://{name}/socket",
        ]
        offline = ["--iptables=false", "--ip-forward=false", "--ip-masq=false", "--bridge=none"]
        own_mounts = ["unshare", "--mount"]
        log = Path(name, "log")
        with (
            log.open("w") as out,
            process.supervised([*own_mounts, "dockerd", *places, *offline], stdout=out, stderr=out) as daemon,
        ):
            wait_until(lambda: daemon.poll() is not None or docker("info", status=None).returncode == 0)
            assert daemon.poll() is None, log.read_text()
            yield
            daemon.terminate()
            daemon.wait(60)


@pytest.fixture(scope="module")
def base(engine, tmp_path_factory):
    """Debian from the host's mirror, with the host's apt settings and certificates, so that no registry is needed."""
    archive, name = tmp_path_factory.mktemp("base") / "base.tar", f"rvjdk-test-base-{uuid.uuid4().hex}"
    hooks = ['mkdir -p "$1/usr/local/share"', "copy-in /usr/local/share/ca-certificates /usr/local/share"]
    options = ["--variant=apt", "--include=ca-certificates", f"--keyring={origin.find().keyring}"]
    options += [f"--aptopt={setting}" for setting in apt.network_settings()]
    process.check(
        ["mmdebstrap", *options, *(f"--setup-hook={hook}" for hook in hooks), "trixie", archive, origin.find().url]
    )
    docker("import", "--change=ENV PATH=/usr/local/bin:/usr/bin:/usr/sbin", archive, name)
    yield name
    docker("rmi", name, status=None)


def build(source, base, name):
    arguments = ["--build-arg", f"BASE={base}", "--build-arg", "PIP_INDEX_URL", "--network", "host"]
    docker("build", *arguments, "--tag", name, "--file", "docker/Dockerfile", ".", cwd=source)


@pytest.fixture(scope="module")
def image(base):
    build(ROOT, base, name := base.replace("-base", ""))
    yield name
    docker("rmi", name, status=None)


@pytest.fixture
def work(tmp_path):
    os.chown(tmp_path, *CALLER)
    return tmp_path


def run(image, *command, options=(), status=0):
    return docker("run", "--rm", "--network", "none", *options, image, *command, status=status).stdout


def test_the_shell_has_its_tools_and_is_not_root(image):
    shell = pexpect.spawn("docker", ["run", "-it", "--rm", "--network", "none", image], timeout=300)
    for command, answer in {
        "echo user-$(id -u)": "user-1000",
        "jtreg -version": "jtreg 8",
        "gdb --version": "GNU gdb",
        "qemu-system-riscv64 --version": "QEMU emulator",
        "java -version": "OpenJDK 64-Bit Server VM",
        "echo 'int main() { return 42; }' | riscv64-linux-gnu-g++ -xc++ - && qemu-riscv64 a.out; echo got-$?": "got-42",
    }.items():
        shell.sendline(command)
        shell.expect_exact(answer)
    shell.sendline("exit")
    shell.expect(pexpect.EOF)


def test_a_mounted_jdk_passes_a_faulty_one_fails_and_the_files_are_the_callers(image, work, target):
    """The faulty one is Debian's own, with its live defects."""
    faulty = target.jdk.home.parents[3]
    check = ["rvjdk", "check", "--jdk", "/jdk", "--cpu", "v128-ones", "--stub", "updateBytesCRC32", "--strict"]
    check += ["--suite", "stubs,api,proof"]
    for jdk, status, verdicts in ((patched_jdk(), 0, {"pass"}), (faulty, 1, {"fail abi", "fail wrong-result"})):
        run(image, *check, options=["-v", f"{work}:/work", "-v", f"{jdk}:/jdk:ro"], status=status)
        assert Checked(status, "", work / "rvjdk-out").verdicts() == verdicts
    assert {(file.lstat().st_uid, file.lstat().st_gid) for file in work.rglob("*")} == {CALLER}


def test_jtreg_on_a_mounted_tree_with_a_chosen_user_and_output_folder(image, work, target):
    mounts = ["-v", f"{sources.matching_root(target.jdk).parent}:/tree:ro", "-v", f"{work}:/out"]
    check = ["rvjdk", "check", "--cpu", "zba", "--group", "crc32", "--test-root", "/tree", "--out", "/out"]
    run(image, *check, options=[*mounts, "--user", "{}:{}".format(*CALLER)])
    assert Checked(0, "", work).verdicts() == {"pass"}


def test_the_size_in_the_manual_is_right(image):
    stated = re.search(r"Docker image \| ([\d.]+) GB", (ROOT / "docs/figures.md").read_text())
    assert int(docker("inspect", "--format={{.Size}}", image).stdout) / 1e9 == pytest.approx(float(stated[1]), rel=0.25)


def test_a_scripted_gdb_run(image):
    assert "returned" in run(image, "rvjdk", "debug", "--batch", "--stub", "updateBytesCRC32", "-ex", "rvjdk finish")


def test_a_system_mode_boot(image):
    assert "OpenJDK" in run(image, "rvjdk", "java", "--backend", "system", "--", "--version")


def test_docker_stop_ends_a_check_and_keeps_its_report(image, work):
    container = docker("run", "-d", "--network", "none", "-v", f"{work}:/work", image, "rvjdk", "check", "--cpu=zvkn")
    name = container.stdout.strip()
    wait_until(lambda: list(work.glob("rvjdk-out/logs/api-*")))
    docker("stop", "-t", 60, name)
    assert (docker("wait", name).stdout, Checked(0, "", work / "rvjdk-out").report["complete"]) == ("130\n", False)
    docker("rm", name)


def test_a_source_change_keeps_the_layers_with_the_tools(image, base, tmp_path):
    shutil.copytree(ROOT, tmp_path / "source", ignore=shutil.ignore_patterns(".venv", ".git", "rvjdk-out"))
    with (tmp_path / "source/harness/rvjdk/cli.py").open("a") as file:
        file.write("# changed\n")
    build(tmp_path / "source", base, changed := f"{image}-changed")
    histories = [
        docker("history", "--no-trunc", "--format={{.CreatedAt}} {{.CreatedBy}}", name).stdout
        for name in (image, changed)
    ]
    docker("rmi", changed)
    fetches = [
        [line for line in history.splitlines() if "python -m rvjdk.tools.debian" in line] for history in histories
    ]
    assert histories[0] != histories[1]
    assert fetches[0] == fetches[1] != []
