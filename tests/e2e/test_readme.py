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

SET_UP, OWN_WORK = (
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


def test_the_commands_for_the_readers_own_tree(tmp_path):
    """The guide's test has a real tree. Here defaults stand for it, and the plain check has one CPU for `auto`."""
    (tmp_path / "rvjdk.toml").write_text('jdk = "patched"\n[check]\ncpu = ["max"]\n[review]\nbase-jdk = "patched"\n')
    assert OWN_WORK[0] == "cd ~/jdk"
    plain, debug, upstream, review = OWN_WORK[1:]
    assert "PASSED: 48 stubs tested on 1 profile: 48 right (48 of them proved" in run(plain, tmp_path)
    assert passed_stubs(tmp_path) == {name for name, stub in registry.built_in().items() if not stub.since}
    assert re.search(r"(?s)updateBytesCRC32.*\n  len = \d+", run(debug, tmp_path))
    run(upstream, tmp_path)
    assert "updateBytesCRC32" in passed_stubs(tmp_path)
    assert run("rvjdk report", tmp_path).startswith("### rvjdk: PASSED")
    run(review, tmp_path)
    assert "NO CHANGE" in (tmp_path / "rvjdk-out/review.md").read_text().splitlines()[0]
