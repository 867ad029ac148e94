"""Small files in the cache that show their own damage, and the contents that many of them share.

A check makes hundreds of probes, which have mostly the same stubs. So each is one such file, and not a cache entry.
"""

import functools
import hashlib
import zlib
from pathlib import Path

from rvjdk.base import cache
from rvjdk.base.contents import Damaged
from rvjdk.base.log import swallowed

_SHARED = "shared"


def write(file: Path, content: bytes) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    cache.write_atomically(file, zlib.compress(content, 1))


def read(file: Path) -> bytes | None:
    """None if there is no such file. Raises `Damaged`."""
    try:
        return zlib.decompress(file.read_bytes())
    except FileNotFoundError as error:
        swallowed(error)
        return None
    except (OSError, zlib.error) as error:
        raise Damaged("it is unreadable") from error


def share(folder: Path, content: bytes) -> bytes:
    """Gives the name by which `find_shared` finds it again."""
    name = _name(content)
    try:
        find_shared(folder, name)
    except Damaged as error:
        swallowed(error)
        write(folder / _SHARED / name.hex(), content)
    return name


@functools.lru_cache(maxsize=1 << 14)
def find_shared(folder: Path, name: bytes) -> bytes:
    """Raises `Damaged`."""
    try:
        content = zlib.decompress((folder / _SHARED / name.hex()).read_bytes())
    except (OSError, zlib.error) as error:
        raise Damaged("its code is missing") from error
    if _name(content) != name:
        raise Damaged("its code has changed")
    return content


def _name(content: bytes) -> bytes:
    return hashlib.sha256(content).digest()[:12]
