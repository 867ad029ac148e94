"""The output folder: one check at a time, and nothing in it is removed that rvjdk did not write."""

import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from rvjdk.base.errors import BadInput, unwritable
from rvjdk.base.log import remove_tree
from rvjdk.report.paths import REPORT_FILES, REPORT_JSON
from rvjdk.tools.build.tree import USUAL_OUTPUT

DEFAULT = Path(USUAL_OUTPUT)
_MARK = ".rvjdk"
_OURS = (*REPORT_FILES, "logs")
_SET_ASIDE = ".last-logs"
JOURNAL = "journal.jsonl"


@contextmanager
def claimed(out: Path, *, resume: bool = False) -> Iterator[Callable[[], None]]:
    """Lock `out`, and yield a function to call when the tests start. It moves the last check's files to `previous`.

    If it is never called, the folder ends as it was. Case files always stay, so their commands keep working.
    """
    lock = _locked(out)
    try:
        # What a killed check left.
        _settle(out)
        if not (resume and (out / "logs" / JOURNAL).exists()):
            (out / "logs").mkdir(exist_ok=True)
            (out / "logs").rename(out / _SET_ASIDE)
            (out / "logs").mkdir()
        yield lambda: _rotate(out)
    finally:
        try:
            _settle(out)
        finally:
            lock.release()


@contextmanager
def own_area(out: Path, name: str, beside: Iterable[str] = ()) -> Iterator[Path]:
    """A folder in `out` for a command other than `check`, which may also write the files `beside` it.

    A new `out` hides from git, since it may lie in the user's tree. It goes again if the area ends empty.
    """
    _require_no_colon(out)
    area, is_new = out / name, not out.exists()
    if not (area / _MARK).exists() and (foreign := [n for n in (name, *beside) if (out / n).exists()]):
        raise BadInput(f"--out {out} already has a {foreign[0]} that rvjdk did not write")
    try:
        area.mkdir(parents=True, exist_ok=True)
        (area / _MARK).touch()
        if is_new:
            (out / ".gitignore").write_text("*\n")
    except OSError as error:
        raise unwritable(f"--out {out}", error) from error
    try:
        yield area
    finally:
        if [*area.iterdir()] == [area / _MARK] and not any((out / n).exists() for n in beside):
            shutil.rmtree(out if is_new and len([*out.iterdir()]) == 2 else area)


def _require_no_colon(out: Path) -> None:
    if ":" in str(out):
        raise BadInput(f"--out {out}: Java cannot work in a folder whose path holds a colon")


def _locked(out: Path) -> FileLock:
    _require_no_colon(out)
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
        raise unwritable(f"--out {out}", error) from error
    return lock


def _has_verdicts(logs: Path) -> bool:
    return (logs / JOURNAL).exists() and b'"verdict"' in (logs / JOURNAL).read_bytes()


def _settle(out: Path) -> None:
    if not (out / _SET_ASIDE).exists():
        return
    if _has_verdicts(out / "logs"):
        _rotate(out)
    else:
        remove_tree(out / "logs")
        (out / _SET_ASIDE).rename(out / "logs")


def _rotate(out: Path) -> None:
    last, has_report = out / _SET_ASIDE, (out / REPORT_JSON).exists()
    if not last.exists():
        return
    if has_report or _has_verdicts(last):
        # A check that died before its report, as on a full disk, must not push out the last whole one.
        older = out / ("previous" if has_report else "previous/unfinished")
        remove_tree(older)
        older.mkdir(parents=True)
        last.rename(older / "logs")
        for name in filter(lambda name: (out / name).exists(), REPORT_FILES):
            (out / name).rename(older / name)
    remove_tree(last)
