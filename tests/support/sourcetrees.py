"""Made-up source trees, and what `rvjdk build-jdk` says when it refuses one."""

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
