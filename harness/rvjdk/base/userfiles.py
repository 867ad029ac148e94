"""Reading the files that users give: text and TOML that they typed, and JSON that rvjdk or JMH wrote."""

import json
import logging
import os
import re
import select
import stat
import time
import tomllib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

import msgspec

from rvjdk.base import resources
from rvjdk.base.errors import BadInput, unknown

FORMAT = 1
MAX_TYPED_BYTES = 8_000_000
MAX_JSON_BYTES = 2_000_000_000
# A pipe or a device does not tell its size, so it has to be read to be refused.
MAX_STREAM_BYTES = 128_000_000
MAX_PIPE_SECONDS = 10
MAX_NESTING = 64
MAX_DIGITS = 300

T = TypeVar("T")
S = TypeVar("S", bound=msgspec.Struct)
_BUNDLED_FOLDERS = ("qemu", "jtreg-groups")
_TOO_DEEP = f"it is nested more than {MAX_NESTING} levels deep"
_TOO_LONG = f"it has a number of more than {MAX_DIGITS} digits"
# tomllib takes quadratic time over the parts of a dotted key.
_DEEP_KEY = re.compile(
    rf"""(?m)(?:^|[\[{{,])[ \t]*(?:(?:[\w-]+|"(?:[^"\\\n]|\\.)*"|'[^'\n]*')[ \t]*\.[ \t]*){{{MAX_NESTING}}}"""
)

# It warns of replaced characters even in an empty file.
logging.getLogger("bs4.dammit").setLevel(logging.ERROR)


def read_bytes(path: Path, limit: int = MAX_TYPED_BYTES) -> bytes:
    """A file, a pipe or a device that holds at most `limit` bytes."""
    try:
        # Without O_NONBLOCK, opening a pipe that nobody writes to would never return.
        with open(path, "rb", 0, opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK)) as stream:
            status = os.fstat(stream.fileno())
            if status.st_size > limit:
                raise _too_large(path, limit)
            if stat.S_ISREG(status.st_mode) and status.st_size:
                return stream.readall()
            return _read_stream(path, stream.fileno(), min(limit, MAX_STREAM_BYTES))
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}") from error
    except ValueError as error:
        raise BadInput(f"cannot read {str(path)!r}: {error}") from error


def _read_stream(path: Path, descriptor: int, limit: int) -> bytes:
    data, deadline = bytearray(), time.monotonic() + MAX_PIPE_SECONDS
    waiting = select.poll()
    waiting.register(descriptor, select.POLLIN)
    while len(data) <= limit:
        seconds = deadline - time.monotonic()
        # Someone at a terminal may take their time.
        if not os.isatty(descriptor) and seconds <= 0:
            raise BadInput(f"{path} did not end within {MAX_PIPE_SECONDS} seconds: save it to a file first")
        if waiting.poll(200):
            if not (block := os.read(descriptor, 1 << 20)):
                return bytes(data)
            data += block
    raise _too_large(path, limit)


def _too_large(path: Path, limit: int) -> BadInput:
    return BadInput(f"{path} is too large: the limit is {limit // 1_000_000:,} MB")


def read_text(path: Path) -> str:
    """A text file as any common editor saves it."""
    # Imported here because it is slow to load, and some commands read no text.
    from bs4.dammit import UnicodeDammit

    # A byte order mark comes first. Latin-1 takes any bytes, so the library never has to guess.
    text = UnicodeDammit(read_bytes(path), user_encodings=["utf-8", "windows-1252", "latin-1"]).unicode_markup
    return re.sub(r"\r\n?", "\n", text or "")


def read_json(path: Path, kind: type[T], what: str, newest_format: int | None = None) -> T:
    """A JSON file as a `kind`, whose unknown keys are ignored. `what` names such a file: "report"."""
    invalid = f"{path} is not a valid {what}"
    try:
        # Unlike msgspec's parser, this one takes lone surrogates, NaN and the byte order marks that editors add.
        data = json.loads(read_bytes(path, MAX_JSON_BYTES))
    except (json.JSONDecodeError, UnicodeError) as error:
        raise BadInput(f"{invalid}: it is cut short or is not JSON: {error}") from error
    except RecursionError as error:
        raise BadInput(f"{invalid}: {_TOO_DEEP}") from error
    except ValueError as error:
        raise BadInput(f"{invalid}: {_TOO_LONG}") from error
    _require_limits(data, invalid)
    if newest_format is not None and isinstance(data, dict) and "format" in data:
        found = converted(data["format"], int, f"{invalid}: its format")
        if not 1 <= found <= newest_format:
            raise BadInput(f"{path} has format {found}, and this rvjdk reads {what}s of format {newest_format}")
    return converted(data, kind, invalid)


def converted(data: object, kind: type[T], where: str) -> T:
    """Parsed JSON or TOML as a `kind`. The error begins with `where`, and names the place in `data`."""
    try:
        return msgspec.convert(data, kind)
    except (msgspec.ValidationError, UnicodeError) as error:
        cause = str(error).replace(" - at `", " at `").replace("Object missing required field", "it lacks")
        raise BadInput(f"{where}: {cause[:1].lower()}{cause[1:]}") from error


def _require_limits(data: object, where: str) -> None:
    """A parser gives up only at Python's own limits. What is just short of them would overflow later."""
    level: list[Any] = [[data]]
    largest = 10**MAX_DIGITS
    for _ in range(MAX_NESTING + 1):
        deeper: list[Any] = []
        for values in level:
            for value in values:
                kind = type(value)
                if kind is dict:
                    deeper.append(value.values())
                elif kind is list:
                    deeper.append(value)
                elif kind is int and abs(value) >= largest:
                    raise BadInput(f"{where}: {_TOO_LONG}")
        level = deeper
    if level:
        raise BadInput(f"{where}: {_TOO_DEEP}")


@dataclass(frozen=True)
class TomlFile(Generic[T]):
    path: Path
    text: str
    content: T

    @contextmanager
    def blamed(self, *landmarks: str) -> Iterator[None]:
        """Prefix an error with this file and the line reached by finding each landmark in turn."""
        try:
            yield
        except BadInput as error:
            if str(error).startswith(f"{self.path}:"):
                raise
            code = re.sub(r"(?m)^[ \t]*#.*$", "", self.text).lower()
            position = 0
            for landmark in (*landmarks, *re.findall(r"'([^'[]+)[^']*'", str(error))[:1]):
                word = re.escape(landmark.lower()).replace("_", "[_-]")
                pattern = re.compile(rf"(?<![\w-]){word}(?![\w-])")
                found = pattern.search(code, position + 1 if position else 0)
                position = found.end() - 1 if found else position
            raise BadInput(f"{self.path}:{code.count(chr(10), 0, position) + 1}: {error}") from error


def read_toml(path: Path, kind: type[S]) -> TomlFile[S]:
    """A file whose top level is a `kind`, and may hold `format` too."""
    file = read_toml_table(path)
    with file.blamed():
        return TomlFile(path, file.text, table(file.content, kind, besides=["format"]))


def read_toml_table(path: Path) -> TomlFile[dict[str, Any]]:
    """Of the keys, only `format` is looked at."""
    # rvjdk's own files are UTF-8, which spares most commands the loading of the decoder.
    is_bundled = any(path.parent == resources.data_folder(name) for name in _BUNDLED_FOLDERS)
    text = read_bytes(path).decode(errors="replace") if is_bundled else read_text(path)
    if _DEEP_KEY.search(text):
        raise BadInput(f"{path}: {_TOO_DEEP}")
    try:
        content = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise _broken_toml(path, text, error) from error
    except RecursionError as error:
        raise BadInput(f"{path}: {_TOO_DEEP}") from error
    except ValueError as error:
        raise BadInput(f"{path}: {_TOO_LONG}") from error
    _require_limits(content, str(path))
    with TomlFile(path, text, content).blamed():
        found = tidied(content).get("format", FORMAT)
        if type(found) is not int:
            raise BadInput(f"'format' must be a number without quotes, not {found!r}")
        if found != FORMAT:
            raise BadInput(f"'format' is {found!r}, and this rvjdk reads format {FORMAT}")
    return TomlFile(path, text, content)


def _broken_toml(path: Path, text: str, error: tomllib.TOMLDecodeError) -> BadInput:
    """Quotes the line, so that a character which looks like another, such as a no-break space, shows."""
    lines = text.removesuffix("\n").split("\n")
    where = re.search(r"\(at line (\d+)", str(error))
    number = min(int(where[1]), len(lines)) if where else len(lines)
    quoted = f" in {lines[number - 1][:80]!a}" if lines[number - 1].strip() else ""
    return BadInput(f"{path}:{number}: broken TOML: {str(error).partition(' (at ')[0]}{quoted}")


def tidied(entry: object) -> dict[str, Any]:
    """A TOML table in which `Half-VL` has become `half_vl`."""
    if not isinstance(entry, dict):
        raise BadInput(f"expected a table, found {entry!r}")
    result = {}
    for key, value in entry.items():
        name = key.strip().lower().replace("-", "_")
        if name in result:
            raise BadInput(f"{key!r} is given twice")
        result[name] = value
    return result


def table(entry: object, kind: type[S], besides: Collection[str] = ()) -> S:
    """A TOML table as a `kind`. The keys `besides` are left to the caller, and any other is an error."""
    types, values = {field.name: field.type for field in msgspec.structs.fields(kind)}, tidied(entry)
    for key, value in values.items():
        if key not in types and key not in besides:
            raise unknown("key", key, [*types, *besides])
        # One string alone counts as a list, and spaces around each mean nothing.
        if types.get(key) == list[str] and isinstance(value, str | list):
            items = value if isinstance(value, list) else [value]
            values[key] = [item.strip() if isinstance(item, str) else item for item in items]
    try:
        return msgspec.convert(values, kind, dec_hook=_compile_pattern)
    except msgspec.ValidationError as error:
        cause, _, key = str(error).replace("Object missing required field", "it lacks").partition(" - at `$.")
        raise BadInput(f"{key.rstrip('`')!r}: {cause[:1].lower()}{cause[1:]}" if key else cause) from error


def _compile_pattern(kind: type, value: Any) -> re.Pattern[str]:
    """The one type of field that msgspec does not know."""
    try:
        return re.compile(value)
    except (re.error, TypeError, OverflowError) as error:
        raise ValueError(f"{value!r} is not a regular expression: {error}") from error
