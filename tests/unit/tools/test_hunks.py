"""Patches of which `patch` would apply a part, and say nothing."""

import os
from pathlib import Path

import pytest

from paths import ROOT
from rvjdk.base.errors import BadInput
from rvjdk.tools.build import patches

NAMES = "--- a/src/a.cpp\n+++ b/src/a.cpp\n"
FIRST, SECOND = (f"@@ -{line},2 +{line},2 @@\n same\n-old\n+new\n" for line in (1, 9))
CONTEXT = "***************\n*** 1 ****\n! old\n--- 1 ----\n! new\n"
CONTEXT_NAMES = "*** a/src/a.cpp\n--- b/src/a.cpp\n"


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (f"{NAMES}{FIRST}\n{SECOND}", ":7: an empty line stands between two hunks, so the one at line 8 would be"),
        (f"{NAMES}{FIRST}...\n{SECOND}", ":7: '...' stands between two hunks"),
        (f"{NAMES}{FIRST}And further down:\n\n{SECOND}".replace("\n", "\r\n"), ":7: 'And further down:' stands"),
        (f"{NAMES}{FIRST} one more line of context\n{SECOND}", ":7: ' one more line of context' stands"),
        (f"{NAMES}{FIRST} {SECOND}", ":7: "),
        (f"{NAMES}{FIRST}+added by hand\n", ":7: this line lies beyond"),
        (f"{NAMES}{FIRST}...\n same\n-removed by hand\n", ":9: this line lies beyond"),
        (f"{NAMES}{FIRST}@@ ... @@\n-old\n+new\n", ":7: malformed patch: a hunk begins like"),
        (f"{NAMES}{FIRST.replace(',2', ',3')}{SECOND}", ":7: malformed patch: the hunk at line 3 is not over"),
        (f"{FIRST}{NAMES}{SECOND}", ":1: this hunk has no --- and +++ lines"),
        (f"{CONTEXT_NAMES}{CONTEXT}\n{CONTEXT}", ":8: an empty line stands between two hunks"),
    ],
    ids=range(11),
)
def test_what_would_be_lost_is_refused_with_its_line(tmp_path, text, complaint):
    (tmp_path / "my.patch").write_text(text, newline="")
    with pytest.raises(BadInput) as caught:
        patches.load(tmp_path / "my.patch")
    assert f"my.patch{complaint}" in str(caught.value)


@pytest.mark.parametrize(
    "text",
    [
        f"Subject: Mine\n\n- one\n- two\n---\n src/a.cpp | 2 +-\n\n{NAMES}{FIRST}{SECOND}-- \n2.39\n\n" * 2,
        f"{NAMES}{FIRST}\n{NAMES}{SECOND}\n\n",
        f"Why:\n- one\n\n{NAMES}{FIRST}\n" * 2,
        f"{NAMES}{FIRST.replace(' same', '')}{SECOND}\\ No newline at end of file\n",
        f"{NAMES}@@ -1 +1 @@\n--- a comment in SQL\n\\ No newline at end of file\n+++ more\n{SECOND}",
        f"{CONTEXT_NAMES}{CONTEXT}{CONTEXT}",
    ],
    ids=range(6),
)
def test_prose_around_whole_files_is_taken(tmp_path, text):
    (tmp_path / "my.patch").write_text(text)
    assert patches.load(tmp_path / "my.patch").content == text.encode()


def test_the_projects_own_patches_are_taken():
    assert [patches.load(path) for top in ("jdk-patches", "examples", "qemu") for path in (ROOT / top).rglob("*.patch")]


def test_an_endless_patch_meets_the_limit():
    with pytest.raises(BadInput, match="/dev/zero is too large: the limit is 128 MB"):
        patches.load(Path("/dev/zero"))


def test_a_pipe_gives_its_patch_twice():
    reading, writing = os.pipe()
    with os.fdopen(writing, "w") as stream:
        stream.write(NAMES + FIRST)
    with os.fdopen(reading):
        path = Path(f"/dev/fd/{reading}")
        assert patches.load(path) == patches.load(path)
