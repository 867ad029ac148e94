"""What `rvjdk build-jdk` says about bad input."""

from pathlib import Path

import pytest

from sourcetrees import outline, refusal


def test_bad_paths(tmp_path: Path, capfd: pytest.CaptureFixture[str]) -> None:
    assert "No such file" in refusal(capfd, "--patch", tmp_path / "none.patch")
    assert "Is a directory" in refusal(capfd, "--patch", tmp_path)
    assert "the path is empty" in refusal(capfd, "--source", "")
    assert "no such folder" in refusal(capfd, "--source", tmp_path / "none")
    assert "not the top of an OpenJDK tree" in refusal(capfd, "--source", tmp_path)
    assert "has no bin/javac" in refusal(capfd, "--boot-jdk", tmp_path)
    assert "VARIABLE=VALUE, not 'images'" in refusal(capfd, "--", "images")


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
