"""OpenSSH's own server, on 127.0.0.1: as a remote worker, and as a board that is none."""

import getpass
import os
import shlex
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from checks import assert_refused, run_check, rvjdk, wait_until
from rvjdk.base import cache, process

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("sshd")]


@pytest.fixture(scope="module")
def ssh_config(tmp_path_factory):
    """The host `here` in it is this machine."""
    folder = tmp_path_factory.mktemp("sshd")
    for name in ("host", "client"):
        process.check(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / name])
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (folder / "known").write_text(f"[127.0.0.1]:{port} {(folder / 'host.pub').read_text()}")
    client = [f"Port {port}", f"IdentityFile {folder}/client", f"UserKnownHostsFile {folder}/known", "BatchMode yes"]
    (folder / "config").write_text("\n".join(["Host here", "HostName 127.0.0.1", "IdentitiesOnly yes", *client, ""]))
    server = [f"ListenAddress=127.0.0.1:{port}", f"AuthorizedKeysFile={folder}/client.pub", f"PidFile={folder}/pid"]
    server += ["StrictModes=no", "AuthenticationMethods=publickey", f"AllowUsers={getpass.getuser()}", "UsePAM=yes"]
    if os.getuid() == 0:
        Path("/run/sshd").mkdir(exist_ok=True)
    sshd = shutil.which("sshd", path=f"{os.environ['PATH']}:/usr/sbin")
    assert sshd, "these tests need OpenSSH's server"
    command = [sshd, "-D", "-f", os.devnull, "-h", folder / "host", *(f"-o{option}" for option in server)]
    with process.supervised(command, stdin=subprocess.DEVNULL):
        wait_until((folder / "pid").exists)
        yield folder / "config"


def test_a_worker_over_ssh_sends_its_verdict_and_its_files_home(ssh_config, plant, tmp_path):
    worker = f"ssh=here//ssh_config={ssh_config}//python={sys.executable}//env:RVJDK_CACHE={cache.root().parent}"
    checked = run_check(
        tmp_path, "--cpu", "rv64gc", "--suite", "stubs", *plant(md5_implCompress="wrong"), "--worker", worker
    )
    (failure,) = checked.results()
    assert (checked.status, failure["kind"]) == (1, "wrong-result"), checked.text
    assert Path(failure["case"]).parent == tmp_path / "cases"
    assert Path(failure["logs"], "executed.log").is_file()


def test_a_host_that_is_no_riscv64_is_refused_before_anything_is_written(ssh_config, tmp_path):
    variables = {"RVJDK_SSH": shlex.join(["ssh", "-F", str(ssh_config)]), "RVJDK_BOARD_DIR": str(tmp_path / "board")}
    assert_refused(
        rvjdk("java", "--board", "here", "--", "-version", env=os.environ | variables), "is no riscv64 board"
    )
    assert not (tmp_path / "board").exists()


def test_an_unknown_host_is_named(tmp_path):
    """A name with an empty label is refused without asking any server."""
    variables = {"RVJDK_SSH": f"ssh -F {os.devnull}"}
    finished = rvjdk("check", "--board", "no..host", "--out", tmp_path, env=os.environ | variables)
    assert_refused(finished, "the host is unknown")
