"""The key of a JDK's classes."""

import os
import time

import pytest

from rvjdk.base import cache
from rvjdk.tools import class_library


def test_the_classes_are_read_once_and_again_after_any_write(tmp_path, monkeypatch):
    monkeypatch.setenv("RVJDK_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(class_library, "_SETTLED_NS", 0)
    modules = tmp_path / "lib/modules"
    modules.parent.mkdir()
    modules.write_bytes(b"classes")
    key, before = class_library.content_key(tmp_path), modules.stat()
    with monkeypatch.context() as patched:
        patched.setattr(cache, "key_of_files", lambda files: pytest.fail("read again"))
        assert class_library.content_key(tmp_path) == key
    # File times advance in ticks of up to 10 ms.
    time.sleep(0.02)
    modules.write_bytes(b"CLASSES")
    os.utime(modules, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert class_library.content_key(tmp_path) != key
