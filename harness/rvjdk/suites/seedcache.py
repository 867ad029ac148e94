"""The cases and expected values of a seed, computed once."""

import functools
import importlib.metadata
import sys
from collections.abc import Callable
from pathlib import Path

from rvjdk.base import cache, resources
from rvjdk.intrinsics import registry

# The modules and packages that make cases. A test checks that they import nothing else that could change one.
MAKERS = (
    "rvjdk.intrinsics",
    "rvjdk.riscv.decoder.registers",
    *(f"rvjdk.suites.{name}" for name in ("casefile", "caseform", "seedcache")),
    *(f"rvjdk.suites.api.{name}" for name in ("casejson", "cases")),
    *(f"rvjdk.suites.stubs.{name}" for name in ("batch", "casejson", "large.casejson", "ranges", "sample", "wire")),
    *(f"rvjdk.suites.timing.{name}" for name in ("casejson", "groups")),
)
LIBRARIES = ("cryptography", "dilithium-py", "google-crc32c", "kyber-py", "msgspec", "pycryptodome")


def entry(seed: int, name: str, build: Callable[[Path], None]) -> Path:
    """What one of `MAKERS` builds lasts until one of those changes. Anything else lasts until any code does."""
    key = makers_key() if is_maker(build.__module__) else cache.key_of(makers_key(), resources.source_key())
    return cache.build_once(cache.root() / "cases" / f"{seed}-{key}" / name, build, quiet=True)


def of_stub(seed: int, name: str, stub: str, build: Callable[[Path], None]) -> Path:
    """An entry that is made again when the stub's description changes."""
    origin = "" if registry.is_shipped(stub) else f"-{registry.user_files_key()}"
    return entry(seed, f"{name}-{stub}{origin}", build)


def is_maker(module: str) -> bool:
    return any(f"{module}.".startswith(f"{maker}.") for maker in MAKERS)


@functools.cache
def makers_key() -> str:
    files = []
    for maker in MAKERS:
        path = resources.PACKAGE.joinpath(*maker.split(".")[1:])
        files += [*path.rglob("*.py"), *path.rglob("*.java")] if path.is_dir() else [path.with_suffix(".py")]
    versions = [importlib.metadata.version(library) for library in LIBRARIES]
    return cache.key_of(cache.key_of_files(files), versions, sys.version_info[:2])
