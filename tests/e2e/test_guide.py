"""The guide's walk from a first try to its review, run from the guide's own text, with its rvjdk.toml."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import seriestree
from gittrees import GENERATOR
from paths import ROOT

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("one-build-folder")]

WALK = (ROOT / "docs/guide.md").read_text().partition("## From your tree")[2].partition("\n## ")[0]
SET_UP, CHECK, DEBUG, REVIEW = re.findall(r"(?s)```console\n(.*?)```", WALK)
(DEFAULTS,) = re.findall(r"(?s)```toml\n(.*?)```", WALK)
MISTAKES = r"__ (vle32_v\(vdata, in|vse32_v\(vdata, out|[ls]d\(ctr_(hi|lo), Address\(counter)\b"


def commands_of(block):
    return re.findall(r"(?m)^\$ (.*)", block)


def run(block, tree, status):
    """Its output, which must have the lines that the guide shows, in their order."""
    script = "\n".join([commands_of(SET_UP)[0], 'cd "$tree"', *commands_of(block)])
    environment = {**os.environ, "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}", "tree": str(tree)}
    finished = subprocess.run(
        ["bash", "-ec", script], cwd=ROOT, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    assert finished.returncode == status, finished.stdout
    printed = iter(finished.stdout.replace(str(tree), "~/jdk").splitlines())
    for shown in (line for line in block.splitlines() if not line.startswith("$ ")):
        pattern = ".*".join(re.escape(part) for part in shown.split("..."))
        assert any(re.fullmatch(pattern, line) for line in printed), f"no `{shown}` in\n{finished.stdout}"
    return finished.stdout


@pytest.fixture
def tree():
    yield seriestree.fresh_tree()
    seriestree.fresh_tree()


def test_the_walk_names_the_faulty_lines_stops_at_one_and_ends_in_a_clean_review(tree):
    _, *creation, edit = commands_of(SET_UP)
    assert creation == ["rvjdk source ~/jdk", "cd ~/jdk"]
    run(f"$ {edit}", tree, 0)
    (tree / "rvjdk.toml").write_text(DEFAULTS)
    source = (tree / GENERATOR).read_text().splitlines()
    faulty = {number: text.strip() for number, text in enumerate(source, 1) if re.search(MISTAKES, text)}
    assert len(faulty) == 6

    assert commands_of(CHECK) == ["rvjdk check"]
    text = run(CHECK, tree, 1)
    assert {int(number): line for number, line in re.findall(rf"{GENERATOR}:(\d+): (.*?;)", text)} == faulty
    results = json.loads((tree / "rvjdk-out/report.json").read_text())["results"]
    named = {line for result in results if result["verdict"] == "fail" for line in result["lines"]}
    callers = [number for number, line in enumerate(source, 1) if re.match(r" +ctr_crypt\(1", line)]
    assert named - {f"{tree / GENERATOR}:{n}" for n in callers} == {f"{tree / GENERATOR}:{n}" for n in faulty}

    stop = re.search(r"hit Breakpoint .*:(\d+)\n.*\nAt counterMode_AESCrypt\+\w+ vle32\.v", run(DEBUG, tree, 0))
    assert faulty[int(stop[1])] == "__ vle32_v(vdata, in);"

    assert commands_of(REVIEW)[-1] == "rvjdk review"
    run(REVIEW, tree, 0)
    review = json.loads((tree / "rvjdk-out/review.json").read_text())
    assert (review["changed"], review["broke"]) == (["counterMode_AESCrypt"], [])
