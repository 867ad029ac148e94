"""The fixtures for a user's own tests, and the package as it is installed elsewhere."""

import functools
import importlib.metadata
import os
import re
import shutil
import subprocess
import sys

import pytest

from paths import ROOT
from rvjdk import cli

# The tests of one group run in one process, and so share the installed wheel too.
BUILDS = pytest.mark.xdist_group("one-build-folder")


def run(*command, cwd, status=0):
    finished = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert finished.returncode == status, finished.stdout + finished.stderr
    return finished.stdout + finished.stderr


@pytest.mark.slow
def test_the_example_passes_skips_and_fails_as_it_should(tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path, dirs_exist_ok=True)
    example = (tmp_path / "test_checksum.py").read_text()
    (tmp_path / "test_interpreted.py").write_text(example.replace("-Xbatch", "-Xint"))
    text = run(sys.executable, "-m", "pytest", "-rA", "--rvjdk-cpu=zba", "--rvjdk-cpu=rv64gc", cwd=tmp_path, status=1)
    assert "PASSED test_checksum.py::test_crc32_is_right_and_comes_from_the_stub[zba]" in text
    assert "updateBytesCRC32 never ran" in text
    assert "it needs V or Zba" in text
    assert "1 failed, 1 passed, 2 skipped" in text


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """Gives the Python of a new environment that has the package from a wheel or from git."""
    return functools.cache(lambda origin: install(origin, tmp_path_factory.mktemp(origin)))


def install(origin, tmp_path):
    source, pip = tmp_path / "source", [sys.executable, "-m", "pip"]
    shutil.copytree(
        ROOT, source, ignore=shutil.ignore_patterns(".venv", ".git", "rvjdk-out", ".*_cache", "__pycache__")
    )
    if origin == "wheel":
        run(*pip, "wheel", "--no-deps", "--no-build-isolation", source, cwd=tmp_path)
        package = next(tmp_path.glob("*.whl"))
    else:
        author = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
        for arguments in (["init"], ["add", "."], [*author, "commit", "--message=test"]):
            run("git", *arguments, cwd=source)
        package = f"git+{source.as_uri()}"
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv", cwd=tmp_path)
    python = tmp_path / "venv/bin/python"
    run(*pip, "--python", python, "install", "--constraint", ROOT / "requirements.lock", package, cwd=tmp_path)
    shutil.rmtree(source)
    assert list(tmp_path.glob("venv/lib/*/site-packages/rvjdk/py.typed"))
    return python


@pytest.mark.slow
@pytest.mark.parametrize("origin", [pytest.param("wheel", marks=BUILDS), "git"])
def test_every_command_works_when_installed_elsewhere(installed, tmp_path, origin):
    python, work = installed(origin), shutil.copytree(ROOT / "examples", tmp_path / "unrelated")
    uses = {
        "check": (
            ["--cpu=zba", "--suite=stubs,api,jtreg", "--group=crc32", "--stub=updateBytesCRC32"],
            "NO NEW FAULT: ",
        ),
        "report": ([], "### rvjdk: NO NEW FAULT"),
        "review": (["--base-jdk=26", "--jdk=26"], "NO CHANGE"),
        "bisect": (["--help"], "--good"),
        "reproduce": (["--help"], "--case"),
        "java": (["--", "-version"], "OpenJDK"),
        "shell": (["--", "uname", "-m"], "riscv64"),
        "debug": (["--batch", "--stub=updateBytesCRC32"], "Entered updateBytesCRC32"),
        "bench": (["--cpu=zba", "--stub=updateBytesCRC32", "--bytes=64"], "not cycles"),
        "profile": (["--cpu=zba", "--stub=updateBytesCRC32", "--bytes=64", "--core=u74"], "On the u74"),
        "mutate": (["--cpu=zba", "--stub=updateBytesCRC32", "--count=2"], "of those not equivalent"),
        "intrinsics": (["--intrinsics=own_intrinsic.py"], "vectorizedMismatch"),
        "profiles": ([], "1,032"),
        "doctor": ([], "it starts"),
        "cache": ([], "downloads"),
        "build-jdk": ([], "/jdk\n"),
        "source": (["--help"], "git add -N"),
        "completion": (["zsh"], "compdef"),
    }
    assert uses.keys() == cli.COMMANDS.keys()
    assert run(python.with_name("rvjdk"), "--version", cwd=work) == f"rvjdk {importlib.metadata.version('rvjdk')}\n"
    for command, (arguments, words) in uses.items():
        assert words in run(python.with_name("rvjdk"), command, *arguments, cwd=work)
    assert "1 passed" in run(python, "-m", "pytest", "--rvjdk-cpu=zba", cwd=work)


def steps_of(page):
    """Each command of the page's console blocks, with the lines that it is shown to print."""
    for block in re.findall(r"(?s)```console\n(.*?)```", page.read_text()):
        for step in re.split(r"(?m)^\$ ", block.replace("\\\n", ""))[1:]:
            command, *shown = step.splitlines()
            yield command, shown


@pytest.mark.slow
@BUILDS
def test_the_walk_with_an_own_intrinsic_goes_as_its_page_shows(installed, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(installed("wheel").parent), prepend=os.pathsep)
    for file in ROOT.glob("examples/own_intrinsic.*"):
        shutil.copy(file, tmp_path)
    assert len((tmp_path / "own_intrinsic.py").read_text().splitlines()) <= 60
    steps = list(steps_of(ROOT / "docs/own-intrinsic.md"))
    assert [command.split()[1] for command, _ in steps[-3:]] == ["check", "debug", "debug"]
    try:
        for command, shown in steps:
            status = int(any(line.startswith("FAILED") for line in shown))
            printed = run("bash", "-c", command, cwd=tmp_path, status=status)
            lines = [" ".join(line.split()) for line in printed.splitlines()]
            for line in shown:
                pattern = ".*".join(map(re.escape, " ".join(line.split()).split("...")))
                assert any(re.fullmatch(pattern, other) for other in lines), f"{line}\nis not in\n{printed}"
    finally:
        # pytest would keep a gigabyte for each of its last three runs.
        shutil.rmtree(tmp_path / "jdk", ignore_errors=True)
