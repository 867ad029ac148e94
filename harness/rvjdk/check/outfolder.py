"""The output folder: one check at a time, and nothing in it is removed that rvjdk did not write."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from rvjdk.base.errors import BadInput

DEFAULT = Path("rvjdk-out")
_MARK = ".rvjdk"
REPORT_FILES = ("report.json", "junit.xml", "report.html")
_OURS = (*REPORT_FILES, "logs")


@contextmanager
def claimed(out: Path, *, resume: bool = False) -> Iterator[None]:
    """Lock `out` and move the last check's files to `previous`. Case files stay, so their commands keep working."""
    if ":" in str(out):
        raise BadInput(f"--out {out}: Java cannot work in a folder whose path holds a colon")
    try:
        out.mkdir(parents=True, exist_ok=True)
        if not (out / _MARK).exists() and (foreign := [n for n in (*_OURS, "previous") if (out / n).exists()]):
            raise BadInput(f"--out {out} already has a {foreign[0]} that rvjdk did not write")
        (out / _MARK).touch()
        lock = FileLock(out / ".lock")
        lock.acquire(timeout=0)
    except Timeout as error:
        raise BadInput(f"another check is writing to {out}: give --out") from error
    except OSError as error:
        raise BadInput(f"cannot write to --out {out}: {error.strerror}") from error
    try:
        if not resume:
            _make_room(out)
        (out / "logs").mkdir(exist_ok=True)
        yield
    finally:
        lock.release()


def _make_room(out: Path) -> None:
    journal = out / "logs/journal.jsonl"
    if (out / "report.json").exists() or (journal.exists() and b'"verdict"' in journal.read_bytes()):
        # A check that died before its report, as on a full disk, must not push out the last whole one.
        older = "previous" if (out / "report.json").exists() else "previous/unfinished"
        shutil.rmtree(out / older, ignore_errors=True)
        (out / older).mkdir(parents=True)
        for name in filter(lambda name: (out / name).exists(), _OURS):
            (out / name).rename(out / older / name)
    shutil.rmtree(out / "logs", ignore_errors=True)
