"""Keeps unit tests, and the processes that they start, from the real cache and from the mirrors.

The emulator, the JDKs and the cross tools all come through the cache, so a test that needs one fails here.
"""

import shutil

import pytest

from rvjdk.base import cache

DOWNLOADS = ("apt", "maven", "parts")


@pytest.fixture(scope="module", autouse=True)
def private_cache(tmp_path_factory):
    """For a module, so that it holds for the module's fixtures and ends before any test of tests/e2e."""
    folder = tmp_path_factory.mktemp("unit")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RVJDK_CACHE", str(folder / "cache"))
        for name in ("RVJDK_DEBIAN_MIRROR", "RVJDK_MAVEN_MIRROR"):
            patch.setenv(name, (folder / "no-mirror-for-unit-tests").as_uri())
        yield cache.root()


@pytest.fixture(autouse=True)
def no_download(private_cache):
    """A fetch that failed leaves its lock, so this also catches a test that took the failure for its expected one."""
    yield
    tried = [private_cache / name for name in DOWNLOADS if (private_cache / name).exists()]
    for folder in tried:
        shutil.rmtree(folder)
    if tried:
        pytest.fail("this test tried to download something: move it to tests/e2e", pytrace=False)
