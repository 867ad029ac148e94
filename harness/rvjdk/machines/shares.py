"""Which of the host's files a guest command gets, each at the path that it has on the host."""

import itertools
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

_KERNELS_OWN = ("/dev", "/proc", "/sys")
_IMAGES_OWN = ("/usr/bin", "/usr/sbin", "/usr/lib", "/usr/local/bin", "/bin", "/sbin", "/lib", "/lib64", "/etc")
_WRITABLE = "/.writable"
_FALLBACK = Path("/mnt")
_LONGEST_PATH_IN_PIECES = 8


def place_of(folder: Path) -> Path:
    """Where the writable folder is in the guest."""
    return folder if fits(folder) else _FALLBACK


def binds(writable: Path, read_only: Iterable[Path], named: Iterable[Path]) -> list[tuple[str, str]]:
    """Pairs of a source in the guest's two exports and its place, outer ones first.

    What is `read_only` stays so inside the writable folder. What is merely `named` there can be written.
    """
    protected = _existing(read_only)
    places = {place_of(writable): _WRITABLE}
    for path in sorted(filter(fits, protected | _existing(named))):
        real, around = (
            path.resolve(),
            next((places[folder] for folder in (path, *path.parents) if folder in places), ""),
        )
        if path not in places and (not around or (around == _WRITABLE and path in protected)):
            # Through the read-only export, the guest would keep old copies of what is still being written.
            is_written = path not in protected and real.is_relative_to(writable)
            places[path] = f"{_WRITABLE}/{real.relative_to(writable)}" if is_written else f"/.host{real}"
    return [(places[place], str(place)) for place in sorted(places)]


def _existing(paths: Iterable[Path]) -> set[Path]:
    """Each as it was written, and with its links resolved."""
    found = {Path(os.path.normpath(path)) for path in paths if os.path.exists(path)}  # noqa: PTH110 (never raises)
    return found | {path.resolve() for path in found}


def named_in(arguments: Sequence[str], folder: Path) -> set[Path]:
    """The host's files that arguments such as `-cp a:b` or `-agentpath:FILE=x` may name."""
    return {
        folder / text
        for text in pieces_of(arguments)
        if text.startswith(("/", "..")) and os.path.exists(folder / text)  # noqa: PTH110
    }


def pieces_of(arguments: Sequence[str]) -> Iterator[str]:
    """Each part of them that could be a path."""
    for argument in arguments:
        cuts = [-1, *(mark.start() for mark in re.finditer("[=:,@]", argument)), len(argument)]
        for (number, start), count in itertools.product(enumerate(cuts), range(1, _LONGEST_PATH_IN_PIECES)):
            yield argument[start + 1 : cuts[min(number + count, len(cuts) - 1)]].removesuffix("*")


def with_link_targets(folder: Path) -> list[Path]:
    """A folder, and whatever its symbolic links lead to outside it."""
    links = [Path(top, name) for top, *names in os.walk(folder) for name in itertools.chain(*names)]
    targets = [link.parent / link.readlink() for link in links if link.is_symlink()]
    return [folder, *(target for target in targets if not target.resolve().is_relative_to(folder))]


def fits(path: Path) -> bool:
    """False for a path that would hide the guest's own system."""
    hides_image = any(Path(own).is_relative_to(path) for own in _IMAGES_OWN) or str(path.parent) in _IMAGES_OWN[:2]
    return not hides_image and not any(map(path.is_relative_to, (*_KERNELS_OWN, "/bin")))
