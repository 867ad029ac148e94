"""The output folder: one check at a time, and nothing in it is removed that rvjdk did not write."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from rvjdk.errors import BadInput

_MARK = ".rvjdk"
_OURS = ("report.json", "junit.xml", "logs")


@contextmanager
def claimed(out: Path) -> Iterator[None]:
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
        journal = out / "logs/journal.jsonl"
        if (out / "report.json").exists() or (journal.exists() and b'"verdict"' in journal.read_bytes()):
            shutil.rmtree(out / "previous", ignore_errors=True)
            (out / "previous").mkdir()
            for name in filter(lambda name: (out / name).exists(), _OURS):
                (out / name).rename(out / "previous" / name)
        shutil.rmtree(out / "logs", ignore_errors=True)
        (out / "logs").mkdir()
        yield
    finally:
        lock.release()
