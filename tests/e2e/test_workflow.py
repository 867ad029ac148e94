"""examples/check-jdk-fork.yml, as far as it can be run without GitHub."""

import json
import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import gittrees
from gittrees import GENERATOR, git
from paths import ROOT
from rvjdk.base import cache, inventory
from rvjdk.tools.build import tools

WORKFLOW = (ROOT / "examples/check-jdk-fork.yml").read_text()


def step(name):
    return re.search(rf"(?ms)^      - name: {name}\n(.*?)(?=^      [-#]|\Z)", WORKFLOW)[1]


def test_every_push_of_every_file_starts_it():
    """`review` counts all of src/ and make/, so any filter would leave out a file that can break a stub."""
    events = re.search(r"(?ms)^on:\n(.*?)^\S", WORKFLOW)[1]
    assert '  push:\n    branches: ["**"]\n' in events
    assert "paths" not in events


def test_the_cache_is_saved_after_a_failure_from_folders_that_rvjdk_has():
    restore, save = step("Restore the cache"), step("Save the cache")
    assert "if: always()" in save
    assert WORKFLOW.index(restore) < WORKFLOW.index(step("Review")) < WORKFLOW.index(save)
    assert restore.split("with:")[1].startswith(save.split("with:")[1])
    root = Path(re.search(r"RVJDK_CACHE: (.*)", WORKFLOW)[1], cache.root().name)
    folders = [Path(line).relative_to(root) for line in re.findall(r"(?m)^ +(/\S+)$", save)]
    known = [Path(pattern) for kind in inventory.KINDS if kind.cost for pattern in kind.patterns]
    assert tools.area().relative_to(cache.root()) / "ccache" in folders
    assert all(any(pattern.match(str(folder)) for pattern in known) for folder in folders)


def test_its_steps_review_a_push_against_the_upstream_and_not_against_the_forks_master(tmp_path):
    upstream, fork, workspace = gittrees.create(tmp_path / "upstream"), tmp_path / "fork", tmp_path / "work space"
    git(upstream, "branch", "--move", "--force", "master")
    start = git(upstream, "rev-parse", "HEAD")
    git(tmp_path, "clone", "--quiet", upstream, fork)
    for folder, comment in ((fork, "Mine"), (fork, "More of mine"), (upstream, "Theirs")):
        gittrees.write(folder, {GENERATOR: f"// {comment}\n{gittrees.FILES[GENERATOR]}"})
        git(folder, "commit", "--quiet", "--all", "--message", comment)
        git(folder, "config", "uploadpack.allowFilter", "true")
    # As actions/checkout leaves it.
    git(tmp_path, "clone", "--quiet", "--filter=blob:none", fork.as_uri(), workspace)
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
        "GIT_CONFIG_GLOBAL": str(tmp_path / "gitconfig"),
        "GITHUB_ACTIONS": "true",
        "GITHUB_WORKSPACE": str(workspace),
        "GITHUB_STEP_SUMMARY": str(tmp_path / "summary.md"),
        "UPSTREAM_URL": upstream.as_uri(),
        "UPSTREAM_BRANCH": re.search(r"UPSTREAM_BRANCH: (.*)", WORKFLOW)[1],
    }
    for name in ("Fetch the upstream", "Review", "Summarise"):
        script = textwrap.dedent(step(name).split("run: ")[1].removeprefix("|\n"))
        finished = subprocess.run(["sh", "-ec", script], cwd=workspace, env=environment, capture_output=True, text=True)
        assert finished.returncode == 0, finished.stderr
    found, page = json.loads((workspace / "rvjdk-out/review.json").read_text()), (tmp_path / "summary.md").read_text()
    assert (found["outcome"], found["base"][:10]) == ("no-change", start[:10])
    assert ("`More of mine`" in page, "`upstream/master`" in page, str(tmp_path) in page) == (True, True, False)
