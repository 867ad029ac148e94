"""Real GDB on the real JVM."""

import contextlib
import os
import re
import socket
import subprocess
import sys
from pathlib import Path

import pexpect
import pytest

from checks import RVJDK, assert_refused, processes_naming, rvjdk, wait_until
from paths import ROOT
from rvjdk.base import cache, process
from rvjdk.debug import relay, server, session
from rvjdk.intrinsics import registry
from rvjdk.riscv.profiles import Catalog
from rvjdk.tools import toolchain

CRC32 = "updateBytesCRC32"


def debug(*arguments, commands=(), **options):
    scripted = [word for command in commands for word in ("-ex", command)]
    finished = rvjdk("debug", "--batch", *scripted, *arguments, timeout=600, **options)
    assert "Traceback" not in finished.stderr, finished.stderr
    return finished.returncode, finished.stdout + finished.stderr


def assert_inline_then_stub(stub, *arguments):
    commands = ["continue", "info symbol $pc", "rvjdk finish"]
    status, text = debug("--inline", stub, "--stub", stub, *arguments, commands=commands)
    assert status == 0, text
    announced = re.search(
        rf"intrinsic {stub}\n  for [\w.$]+::\w+, within [\w.$]+::\w+\n  its stub {stub} is at (\w+)", text
    )
    assert announced, text
    assert f"Entered {stub} at {announced[1]}" in text
    assert f"\n{stub} in section .text" in text
    assert f"{stub} returned" in text


@pytest.fixture(scope="module")
def checksum_class(tmp_path_factory):
    folder = tmp_path_factory.mktemp("my clässes, $HOME")
    process.check(
        [toolchain.host_jdk() / "bin/javac", "-Xlint:all", "-Werror", "-d", folder, ROOT / "examples/Checksum.java"]
    )
    return ["-Xbatch", "-cp", str(folder), "Checksum", "123456789"]


@pytest.mark.parametrize("release", [25, 26])
def test_inline_and_then_the_stub(release):
    assert_inline_then_stub(CRC32, "--jdk", release)


@pytest.mark.slow
@pytest.mark.parametrize("stub", registry.select(["core"]))
def test_inline_and_then_the_stub_on_the_patched_jdk(stub):
    assert_inline_then_stub(stub, "--jdk", "patched", "--cpu", "vcrypto")


@pytest.mark.slow
def test_inline_and_then_the_stub_in_system_mode():
    assert_inline_then_stub(CRC32, "--backend", "system")


@pytest.mark.slow
def test_the_tutorial_ends_at_the_guilty_instruction(tmp_path):
    tutorial = (ROOT / "docs/guide.md").read_text().partition("## Run a check")[2].partition("## From your tree")[0]
    commands = re.findall(r"(?m)^\$ (.*)", tutorial)
    assert 1 <= len(commands) <= 3
    environment = {**os.environ, "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    outputs = [
        subprocess.check_output(["sh", "-c", line], cwd=tmp_path, env=environment, text=True) for line in commands
    ]
    guilty = re.search(r"Live values part at \S+ vmv\.s\.x v4,a0 .*\n.* tail .*\n.*tail: ffffffff", "".join(outputs))
    assert guilty, outputs
    assert guilty[0] in tutorial
    assert "vl = 16, vtype = e32, m4" in outputs[-1]


def test_a_condition_the_arguments_and_the_result(checksum_class, tmp_path):
    script = tmp_path / "my commands; 1.gdb"
    script.write_text("rvjdk stubs\ndisassemble aescrypt_encryptBlock\nrvjdk finish\n")
    status, text = debug("--stub", CRC32, "--if", "len == 9 && buf[0] == '1'", "-x", script, "--", *checksum_class)
    assert status == 0, text
    assert "9 bytes\n    0000  31 32 33 34 35 36 37 38 39\n  len = 9" in text
    assert "(0xcbf43926), but a0 = 0x00000000cbf43926 is not sign-extended" in text
    assert re.search(r"bytes  aescrypt_encryptBlock\n.*vaesem\.vv.*vaesef\.vv", text, re.S)
    assert "no debug symbols" in text


def test_the_status_says_what_went_wrong(checksum_class):
    status, text = debug("--stub", CRC32, "--if", "len > 600", "--", *checksum_class[:-1], "")
    assert (status, "never reached" in text) == (1, True)
    status, text = debug("--stub", CRC32, commands=["no-such-command", "echo went on"])
    assert (status, "Undefined command" in text, "went on" in text) == (3, True, False)
    status, text = debug("--stub", CRC32, "--if", "lenght > 600")
    assert (status, "are crc, buf, len" in text) == (3, True)


def test_a_fault_inside_a_stub_stops_and_hotspots_own_do_not():
    """The flag makes SHA-256 use an extension that this CPU lacks. Each run first gets SIGSEGVs of HotSpot's own."""
    forced = ["--cpu", "vcrypto", "--jvm-arg=-XX:+UseZvkn"]
    status, text = debug(*forced, "--stub", "sha256_implCompress", commands=["continue", "x/i $pc"])
    assert status == 0, text
    assert re.search(r"Catchpoint 1 \(signal SIGILL\), \w+ in sha256_implCompress.*\tvsha2", text, re.S)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--stub", "updateBytesCRC23"], "did you mean updateBytesCRC32?"),
        (["--stub", "ghash_processBlocks"], "this JDK has no such stub"),
        (["--inline", CRC32, "--cpu", "rv64gc"], "needs V or Zba"),
        (["--inline", "a; shell id"], "neither a name nor a pattern"),
        (["--stub", CRC32, "-x", "missing.gdb"], "no such file"),
        (["--compare", "zvkn", "--stub", CRC32], "needs --case"),
        ([], "name what to debug"),
    ],
)
def test_refused_at_once(arguments, words):
    assert_refused(rvjdk("debug", "--batch", *arguments), words)


@pytest.fixture
def sleeper(tmp_path):
    (tmp_path / "Wait.java").write_text(
        'class Wait { public static void main(String[] a) throws Exception { System.out.println("asleep"); '
        'new java.io.File(System.getProperty("java.class.path"), "asleep").mkdir(); Thread.sleep(999999); } }'
    )
    process.check([toolchain.host_jdk() / "bin/javac", tmp_path / "Wait.java"])
    return ["-cp", str(tmp_path), "Wait"]


def test_interactive_use_ctrl_c_and_quitting(sleeper, tmp_path):
    # With -Xrs the JVM has no handler for SIGINT, as in the first second of any run.
    arguments = [*RVJDK[1:], "debug", "--", "-Xrs", *sleeper]
    terminal = pexpect.spawn(
        RVJDK[0],
        arguments,
        timeout=90,
        env={**os.environ, "TERM": "dumb", "HOME": str(tmp_path), "RVJDK_CACHE": str(cache.root().parent)},
    )
    for command, answer in (("help rvjdk", "rvjdk break-stub -- Stop at"), ("continue", "asleep")):
        terminal.expect_exact("(gdb) ")
        terminal.sendline(command)
        terminal.expect(answer)
    terminal.sendintr()
    terminal.expect("SIGINT")
    terminal.sendline("quit")
    terminal.expect(pexpect.EOF)
    assert terminal.wait() == 0
    wait_until(lambda: not processes_naming(f"{tmp_path} Wait"))


def test_ctrl_c_while_a_thread_is_stopped_waits_for_the_next_resume(target, sleeper, tmp_path):
    """The test speaks for GDB, which sends such a Ctrl-C only if the key falls into one of its own brief stops."""
    debuggee = server.Debuggee([str(target.jdk.java), "-Xint", *sleeper], tmp_path)
    with process.private_listener() as listener, socket.socket(socket.AF_UNIX) as client:

        def answer():
            text = b""
            while text[-3:-2] != b"#":
                text += client.recv(1) or pytest.fail("the connection ended")
            client.sendall(b"+")
            return text.partition(b"$")[2][:-3]

        def ask(question):
            client.sendall(relay.packet(question))
            return answer()

        libraries = Path(listener.getsockname()).with_name("libraries")
        with server.serving(target.machine, Catalog().cpu("rv64gc"), debuggee, listener, libraries):
            client.connect(listener.getsockname())
            client.settimeout(60)
            client.sendall(relay.packet(b"vCont;c"))
            wait_until((tmp_path / "asleep").exists)
            client.sendall(b"\x03")
            stop, registers = answer(), ask(b"g")
            assert stop.startswith(b"T02thread:")

            client.sendall(b"+\x03")
            ask(b"qfThreadInfo")
            assert ask(b"Hg" + ask(b"qsThreadInfo")[1:]) == b"OK"
            assert ask(b"g") != registers
            assert len({ask(b"qC") for _ in range(500)}) == 1
            assert ask(b"vCont;c") == stop
            assert ask(b"g") == registers
            client.close()


def test_an_ide_connects_on_loopback():
    with subprocess.Popen(
        [*RVJDK, "debug", "--stub", CRC32, "--port", "0"], stdout=subprocess.PIPE, text=True
    ) as waiting:
        source, connect = waiting.stdout.readline().strip(), waiting.stdout.readline().strip()
        assert connect.startswith("target remote 127.0.0.1:")
        gdb, environment = session.gdb_command()
        text = process.check([*gdb, "--batch", "-ex", source, "-ex", connect, "-ex", "continue"], env=environment)
        assert f"Entered {CRC32}" in text
        assert waiting.wait(60) == 0


def test_a_plain_source_works_after_attaching(target, checksum_class, tmp_path):
    """No rvjdk command is involved, and the scripts are loaded when the JVM has its stubs already."""
    profile, home = Catalog().cpu("zba"), target.jdk.home
    with process.private_folder() as private:
        emulator = [*target.machine.prefix(profile), "-g", private / "socket", home / "bin/java", *checksum_class]
        commands = [
            f"set sysroot {target.machine.sysroot}",
            f"set solib-search-path {home}/lib:{home}/lib/server",
            f"target remote {private}/socket",
            "handle SIGSEGV nostop noprint pass",
            "set breakpoint pending on",
            "tbreak JVM_StartThread",
            "continue",
            f"source {ROOT}/gdb-scripts/rvjdk-gdb.py",
            "rvjdk break-stub *crc32 if len == 9",
            "continue",
            f"rvjdk trace {tmp_path}/trace",
        ]
        gdb, environment = session.gdb_command()
        with process.supervised(emulator):
            wait_until((private / "socket").exists)
            text = process.check([*gdb, "--batch", home / "bin/java", *(f"-ex={c}" for c in commands)], env=environment)
    assert "without vector registers" in text
    assert (tmp_path / "trace").read_text().splitlines()[-1] == "end\treturned\tresult=0xcbf43926"


@pytest.mark.slow
def test_a_jtreg_test_is_debugged():
    status, text = debug(
        "--test", "TestAESMain", "--run", 8, "--stub", "aescrypt_decryptBlock", commands=["rvjdk finish"]
    )
    assert status == 0, text
    assert re.search(r"mode=ECB.*Entered aescrypt_decryptBlock.*key = \w+, 176 bytes", text, re.S)


def test_gdb_may_acknowledge_the_last_answer_late(target, tmp_path):
    debuggee = server.Debuggee([str(target.jdk.java), "-version"], tmp_path)
    with process.private_listener() as listener, socket.socket(socket.AF_UNIX) as client:
        libraries = Path(listener.getsockname()).with_name("libraries")
        with server.serving(target.machine, Catalog().cpu("rv64gc"), debuggee, listener, libraries) as thread:
            client.connect(listener.getsockname())
            client.sendall(b"$vKill;1#6e")
            assert client.makefile("rb").read() == b"+$OK#9a"
            client.sendall(b"+")
            client.close()
            thread.join(60)
            assert not thread.is_alive()


def test_gdb_outlives_a_lost_qemu_and_the_next_run_has_only_its_own_stubs(target, checksum_class):
    home = target.jdk.home
    kill = "pid = gdb.selected_inferior().pid; end = os.pidfd_open(pid); os.kill(pid, 9); select.select([end], [], [])"
    lose_qemu = [f"python import os, select; {kill}", "stepi"]
    # With freed memory spoilt, GDB crashes each time that it uses the closed connection.
    spoiling = {"MALLOC_PERTURB_": "165", "GLIBC_TUNABLES": "glibc.malloc.tcache_count=0"}
    commands = [
        f"set sysroot {target.machine.sysroot}",
        f"set solib-search-path {home}/lib:{home}/lib/server",
        f"source {ROOT}/gdb-scripts/rvjdk-gdb.py",
        f"rvjdk break-stub {CRC32}",
    ]
    with process.private_folder() as private, contextlib.ExitStack() as emulators:
        for cpu in ("zvkn", "zba"):
            profile = Catalog().cpu(cpu)
            java = [home / "bin/java", *target.flags(profile), *checksum_class]
            emulators.enter_context(process.supervised([*target.machine.prefix(profile), "-g", private / cpu, *java]))
            wait_until((private / cpu).exists)
            commands += [f"target remote {private / cpu}", "continue", "info address aescrypt_encryptBlock"]
            commands += lose_qemu
        gdb, environment = session.gdb_command()
        gdb += ["--batch", home / "bin/java", *(f"-ex={c}" for c in [*commands, "echo still here"])]
        finished = process.run(gdb, env=environment | spoiling)
    assert finished.status == 0, finished.output
    _, with_aes, without_aes = finished.output.split(f"Entered {CRC32}")
    assert 'Symbol "aescrypt_encryptBlock" is at' in with_aes
    assert 'Symbol "aescrypt_encryptBlock" is at' not in without_aes
    assert "No symbol" in without_aes
