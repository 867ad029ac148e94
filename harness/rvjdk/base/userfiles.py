"""Reading the TOML files that users write: profiles, matrices and jtreg groups."""

import codecs
import re
import tomllib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from rvjdk.base.errors import BadInput, unknown

FORMAT = 1
T = TypeVar("T")
_TYPE_NAMES = {str: "text in quotes", bool: "true or false", int: "a number", list: "a list", dict: "a table"}


def read_text(path: Path) -> str:
    """A text file as any common editor saves it."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}") from error
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = data.decode("utf-16" if is_utf16 else "utf-8-sig")
    except UnicodeDecodeError:
        text = data.decode("cp1252", errors="replace")
    return re.sub(r"\r\n?", "\n", text)


@dataclass(frozen=True)
class TomlFile:
    path: Path
    text: str
    content: dict[str, Any]

    @contextmanager
    def blamed(self, *landmarks: str) -> Iterator[None]:
        """Prefix an error with this file and the line reached by finding each landmark in turn."""
        try:
            yield
        except BadInput as error:
            if str(error).startswith(f"{self.path}:"):
                raise
            code = re.sub(r"(?m)^\s*?#.*$", lambda comment: "\n" * comment[0].count("\n"), self.text).lower()
            position = 0
            for landmark in (*landmarks, *re.findall(r"'([^']+)'", str(error))[:1]):
                pattern = re.compile(rf"(?<![\w-]){re.escape(landmark.lower())}(?![\w-])")
                found = pattern.search(code, position + 1 if position else 0)
                position = found.end() - 1 if found else position
            raise BadInput(f"{self.path}:{code.count(chr(10), 0, position) + 1}: {error}") from error


def read_toml(path: Path, keys: Collection[str]) -> TomlFile:
    """Parse a file whose top level may hold `format` and `keys`."""
    text = read_text(path)
    try:
        content = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        where = re.search(r"\(at line (\d+)", str(error))
        line = where[1] if where else len(text.splitlines())
        raise BadInput(f"{path}:{line}: broken TOML: {str(error).partition(' (at ')[0]}") from error
    with TomlFile(path, text, content).blamed():
        content = table(content, ["format", *keys])
        if content.get("format", FORMAT) != FORMAT:
            raise BadInput(f"'format' is {content['format']!r}, and this rvjdk reads format {FORMAT}")
    return TomlFile(path, text, content)


def table(value: object, keys: Collection[str]) -> dict[str, Any]:
    """`value` as a table with lower-case keys, all of them among `keys`."""
    if not isinstance(value, dict):
        raise BadInput(f"expected a table, found {value!r}")
    result = {}
    for key, item in value.items():
        name = key.strip().lower().replace("-", "_")
        if name not in keys:
            raise unknown("key", key, keys)
        if name in result:
            raise BadInput(f"{key!r} is given twice")
        result[name] = item
    return result


def field(entry: dict[str, Any], key: str, default: T) -> T:
    """`entry[key]`, which must have the type of `default`."""
    value = entry.get(key, default)
    if not isinstance(value, type(default)):
        raise BadInput(f"{key!r} must be {_TYPE_NAMES[type(default)]}, not {value!r}")
    return value


def strings(entry: dict[str, Any], key: str) -> list[str]:
    """`entry[key]` as a list of trimmed strings. One string alone counts as a list."""
    value = entry.get(key, [])
    items = value if isinstance(value, list) else [value]
    if not all(isinstance(item, str) for item in items):
        raise BadInput(f"{key!r} must be a list of text in quotes, not {value!r}")
    return [item.strip() for item in items]
