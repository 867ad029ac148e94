"""What `rvjdk build-jdk` says about bad input."""

from pathlib import Path

import pytest

from rvjdk import cli
from rvjdk.tools.build import tree


def source_with(root: Path, files: dict[str, str]) -> tree.Tree:
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return tree.scan(root)


def outline(root: Path, release: int = 26, boot: str = "25 26") -> Path:
    """Enough of an OpenJDK tree to get as far as choosing a boot JDK."""
    version = f'DEFAULT_VERSION_FEATURE={release}\nDEFAULT_ACCEPTABLE_BOOT_VERSIONS="{boot}"\n'
    empty = ["configure", "make/autoconf/jvm-features.m4", "src/hotspot/cpu/riscv/riscv.ad"]
    return source_with(root, dict.fromkeys(empty, "") | {tree.VERSION_FILE: version}).root


def refusal(capfd: pytest.CaptureFixture[str], *arguments: str | Path) -> str:
    capfd.readouterr()
    assert cli.main(["build-jdk", *map(str, arguments)]) == 2
    out, err = capfd.readouterr()
    assert out == ""
    assert len(err.splitlines()) == 1
    return err


def test_bad_paths(tmp_path: Path, capfd: pytest.CaptureFixture[str]) -> None:
    assert "No such file" in refusal(capfd, "--patch", tmp_path / "none.patch")
    assert "Is a directory" in refusal(capfd, "--patch", tmp_path)
    assert "the path is empty" in refusal(capfd, "--source", "")
    assert "no such folder" in refusal(capfd, "--source", tmp_path / "none")
    assert "not the top of an OpenJDK tree" in refusal(capfd, "--source", tmp_path)
    assert "has no bin/javac" in refusal(capfd, "--boot-jdk", tmp_path)
    assert "nothing after --" in refusal(capfd, "--", "images")


def test_a_tree_that_is_too_old(tmp_path: Path, capfd: pytest.CaptureFixture[str]) -> None:
    assert "is JDK 17; rvjdk builds 21 and later" in refusal(capfd, "--source", outline(tmp_path, 17))


@pytest.mark.parametrize(("name", "character"), [("my cache", " "), ("caché", "é")])
def test_a_cache_path_that_make_cannot_take(
    tmp_path: Path,
    monkeypatch: pytest.MonkeyPatch,
    capfd: pytest.CaptureFixture[str],
    name: str,
    character: str,
) -> None:
    monkeypatch.setenv("RVJDK_CACHE", str(tmp_path / name))
    said = refusal(capfd, "--source", outline(tmp_path / "tree"))
    assert f"cannot take {character!r} in the cache's path: set RVJDK_CACHE" in said
