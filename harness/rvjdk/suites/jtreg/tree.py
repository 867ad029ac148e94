"""A tree of jtreg tests: its suites, its test files, and the descriptions in them."""

import functools
import os
import re
from pathlib import Path

SUFFIXES = (".java", ".sh")
# Literals and line comments are matched too, so that a /* inside one opens no comment.
_JAVA_TOKEN = re.compile(r'''/\*.*?\*/|//[^\n]*|""".*?"""|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*\'''', re.S)
_SHELL_COMMENT = re.compile(r"(?m)(?:^[ \t]*#.*\n?)+")
_TAG = re.compile(r"(?<![^\s*#])@([^\s*]+)")


def suite_root(file: Path) -> Path | None:
    return next((folder for folder in file.parents if (folder / "TEST.ROOT").is_file()), None)


def suites(root: Path) -> list[Path]:
    """`root` is a JDK's `test` folder, or one suite."""
    if (root / "TEST.ROOT").is_file():
        return [root]
    return [
        file.parent for pattern in ("hotspot/jtreg/TEST.ROOT", "*/TEST.ROOT") for file in sorted(root.glob(pattern))
    ]


def sources_in(path: Path) -> list[Path]:
    """The files that could be tests, at or below `path`."""
    if not path.is_dir():
        return [path] if path.suffix in SUFFIXES and path.is_file() else []
    return sorted(Path(folder, name) for folder, _, names in os.walk(path) for name in names if name.endswith(SUFFIXES))


def read(file: Path) -> str:
    return file.read_text(errors="surrogateescape")


def is_test(file: Path) -> bool:
    return file.is_file() and "@test" in (source := read(file)) and bool(descriptions(source, file.suffix))


@functools.lru_cache(maxsize=8)
def descriptions(source: str, suffix: str) -> list[re.Match[str]]:
    """The comments whose first tag is `@test`."""
    found = []
    last = source.rfind("@test")
    for comment in (_SHELL_COMMENT if suffix == ".sh" else _JAVA_TOKEN).finditer(source):
        if comment.start() > last:
            break
        is_comment = suffix == ".sh" or comment[0].startswith("/*")
        if is_comment and (tag := _TAG.search(comment[0])) and tag[1] == "test":
            found.append(comment)
    return found


def ids(source: str, suffix: str) -> list[str]:
    """Each description's id. jtreg uses them only in a file that has several."""
    own = [re.search(r"@test\s+id=([\w-]+)", comment[0]) for comment in descriptions(source, suffix)]
    return [found[1] if found else f"id{index}" for index, found in enumerate(own)]
