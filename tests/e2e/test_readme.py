"""The README's commands, run as written. The patched JDK stands for the reader's own."""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from paths import ROOT
from rvjdk.intrinsics import registry

pytestmark = pytest.mark.slow

OWN_TREE = "--source ~/jdk --base master"
SET_UP, OWN_WORK, GATE = (
    block.splitlines() for block in re.findall(r"(?s)```sh\n(.*?)```", (ROOT / "README.md").read_text())
)


def run(line, folder, **variables):
    """Its standard output. The line must succeed, and a GDB that it starts is told to quit."""
    environment = {**os.environ, "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}", **variables}
    finished = subprocess.run(
        ["bash", "-ec", line], cwd=folder, env=environment, input="quit\n", capture_output=True, text=True
    )
    assert finished.returncode == 0, f"{line}\n{finished.stdout}{finished.stderr}"
    return finished.stdout


def passed_stubs(folder):
    report = json.loads((folder / "rvjdk-out/report.json").read_text())
    assert report["outcome"] == "passed"
    assert report["complete"]
    return {result["routine"] for result in report["results"] if result["verdict"] == "pass"}


def test_the_set_up_lines_name_real_targets_and_a_valid_check(tmp_path):
    """These targets take too long to repeat here."""
    *targets, activation = (shlex.split(line, comments=True) for line in SET_UP)
    assert activation == [".", ".venv/bin/activate"]
    recipes = "".join(run(shlex.join([*words, "--dry-run"]), ROOT) for words in targets)
    stock, patched = re.findall(r"(?m)^\.venv/bin/(rvjdk check .*)", recipes.replace("\\\n", " "))
    assert "TestAESMain" in run(f"{stock} -- --collect-only", tmp_path)
    listing = run(f"{patched} -- --collect-only", tmp_path)
    assert [listing.count(test) for test in ("TestAESMain", "TestGHASH", "TestCRC32C")] == [36] * 3


def test_the_commands_for_the_readers_own_jdk(tmp_path):
    build, *lines = OWN_WORK
    jdk = run(build.replace("--source ~/jdk", "") + '\nprintf %s "$jdk"', tmp_path)
    assert Path(jdk, "bin/java").is_file()
    outputs = {}
    for line in lines:
        command = line.split()[1]
        # `auto` would survey this JDK for minutes. test_auto.py tests that.
        line = line.replace("--stub updateBytesAdler32", "--stub updateBytesAdler32 --cpu rva23")
        outputs[command] = run(line.replace(OWN_TREE, '--base-jdk patched --jdk "$jdk"'), tmp_path, jdk=jdk)
        if command == "check":
            assert ("updateBytesAdler32" if "Adler32" in line else "updateBytesCRC32") in passed_stubs(tmp_path), line
    assert (tmp_path / "rvjdk-out/review.md").read_text().startswith("### rvjdk: NO CHANGE")
    assert outputs["report"].startswith("### rvjdk: PASSED")
    assert re.search(r"(?s)updateBytesCRC32.*\n  len = \d+", outputs["debug"]), outputs["debug"]


def test_the_gate_passes(tmp_path):
    """On one CPU, where the README has `auto`."""
    (line,) = GATE
    assert "PASSED: 48 stubs tested on 1 profile: 48 right." in run(f"{line} --cpu max", tmp_path, jdk="patched")
    assert passed_stubs(tmp_path) == {name for name, stub in registry.built_in().items() if not stub.since}
