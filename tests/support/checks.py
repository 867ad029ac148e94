"""Running rvjdk as a user does, and reading its report."""

import json
import re
import shlex
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from paths import ROOT
from rvjdk.base import process
from rvjdk.tools import toolchain

RVJDK = [sys.executable, "-m", "rvjdk"]
DEBIANS_QEMU = ["--qemu", "debian"]
"""For a test of `make test` on a CPU that traps, which would otherwise wait for the strict QEMU to be built."""
ONE_LAYOUT = "--jvm-arg=-XX:-UseCompactObjectHeaders"
"""For a test that is not about object headers. A stub that an agent has changed otherwise runs under both kinds."""


def rvjdk(*arguments, reuses=False, **options):
    """A test sees the work done, whatever ran before it, unless it is about reuse.

    pytest fills the cores already, so a check has one worker unless the test gives its own -j.
    """
    if arguments[:1] == ("check",):
        arguments = ("check", "-j1", *([] if reuses else ["--fresh"]), *arguments[1:])
    return subprocess.run([*RVJDK, *map(str, arguments)], capture_output=True, text=True, **options)


@dataclass
class Checked:
    status: int
    text: str
    out: Path

    @property
    def report(self):
        return json.loads((self.out / "report.json").read_text())

    def results(self, routine=None, **fields):
        wanted = {"routine": routine, **fields} if routine else fields
        return [r for r in self.report["results"] if all(r[name] == value for name, value in wanted.items())]

    def all_verdicts(self):
        """What two ways to run one check must agree on."""
        fields = ("profile", "suite", "test", "routine", "verdict", "kind", "defect")
        return sorted(tuple(str(r[name]) for name in fields) for r in self.report["results"])

    def verdicts(self, routine=None, **fields):
        """Such as {"pass"} or {"fail abi", "known abi"}."""
        return {" ".join(filter(None, [r["verdict"], r["kind"]])) for r in self.results(routine, **fields)}


def run_check(out, *arguments, **options):
    finished = rvjdk("check", "--out", out, *arguments, **options)
    assert "Traceback" not in finished.stderr, finished.stderr
    return Checked(finished.returncode, finished.stdout + finished.stderr, out)


def arguments_of(command):
    """The arguments of a `reproduce` command."""
    words = shlex.split(command)
    assert words[:2] == ["rvjdk", "check"]
    return words[2:]


def assert_refused(finished, words):
    assert (finished.returncode, finished.stdout) == (2, "")
    last = finished.stderr.splitlines()[-1]
    assert last.startswith("rvjdk: ")
    assert words in last
    assert "Traceback" not in finished.stderr


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def processes_naming(text):
    """The command lines of the running processes that hold `text`, by process id."""
    found = {}
    for entry in Path("/proc").glob("[0-9]*"):
        try:
            command = (entry / "cmdline").read_bytes().decode(errors="replace").replace("\0", " ")
        except OSError:
            continue
        if text in command:
            found[int(entry.name)] = command
    return found


def compiled_from_the_manual(name, folder):
    page = (ROOT / "docs/patches.md").read_text()
    (source,) = [text for text in re.findall(r"(?s)```java\n(.*?)```", page) if f"class {name} " in text]
    (folder / f"{name}.java").write_text(source)
    process.check([toolchain.host_jdk() / "bin/javac", "-source", "21", "-target", "21", f"{name}.java"], cwd=folder)


def own_suite(folder, body, tags="@run main/othervm Mine"):
    """The arguments for a jtreg suite of one test."""
    folder.mkdir(exist_ok=True)
    (folder / "TEST.ROOT").write_text("")
    main = f"public static void main(String[] a) throws Exception {{ {body} }}"
    (folder / "Mine.java").write_text(f"/* @test\n * {tags}\n */\npublic class Mine {{ {main} }}\n")
    return ["--test-root", folder, "--test", "Mine.java"]


def own_group(folder, *paths):
    """The arguments for tests of an own suite, with a rule that each of their runs checks CRC32."""
    rule = 'run = [{ match = "", stubs = ["updateBytesCRC32"] }]'
    (folder / "group.toml").write_text("format = 1\n" + "".join(f'[[test]]\npath = "{p}"\n{rule}\n' for p in paths))
    return ["--test-root", folder, "--group", folder / "group.toml"]


CRC32_IN_A_CHILD_JVM = """
    String jvm = System.getProperty("test.jdk") + "/bin/java", classes = System.getProperty("test.classes");
    if (a.length > 0) {
        java.util.zip.CRC32 crc = new java.util.zip.CRC32();
        for (int i = 0; i < 1000; i++) crc.update(new byte[9], 0, 9);
    } else if (new ProcessBuilder(jvm, "-Xbatch", "-cp", classes, "Mine", "child").inheritIO().start().waitFor() != 0) {
        throw new Error();
    }"""
