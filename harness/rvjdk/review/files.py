"""A review's files. Each review has a numbered folder, and the last that was finished also lies at the top."""

import contextlib
import itertools
import json
from collections.abc import Iterable, Iterator
from pathlib import Path

from rvjdk.base import cache
from rvjdk.base.log import ignoring, remove_tree
from rvjdk.check import outfolder
from rvjdk.intrinsics import registry
from rvjdk.report.model import results_of
from rvjdk.review import outcome, page, proof_table, stub_table
from rvjdk.review.on_board import OnBoard
from rvjdk.review.pipeline import Review

FORMAT = 1
PAGE = "review.md"
_FILES = (PAGE, "stubs.diff", "review.json")


@contextlib.contextmanager
def folder_in(out: Path) -> Iterator[Path]:
    """A review that does not get to its end leaves nothing behind."""
    with outfolder.own_area(out, "reviews", _FILES) as area:
        first = 1 + max((int(entry.name) for entry in area.iterdir() if entry.name.isdecimal()), default=0)
        for folder in (area / str(number) for number in itertools.count(first)):
            with ignoring(FileExistsError):
                folder.mkdir()
                break
        try:
            yield folder
        except BaseException:
            remove_tree(folder)
            raise


def write(review: Review, folder: Path, out: Path, *, discloses: bool, tree: Path | None) -> None:
    diffs = [
        [f"--- base: {m.stub} on {m.profile}", f"+++ new: {m.stub} on {m.profile}", *m.diff] for m in review.measures
    ]
    contents = (
        page.text(review, discloses=discloses, folders=[out, *filter(None, [tree])]),
        "".join(f"{line}\n" for lines in diffs for line in lines),
        json.dumps(_as_json(review, folder.relative_to(out), discloses), indent=1) + "\n",
    )
    for place in (folder, out):
        for name, content in zip(_FILES, contents, strict=True):
            cache.write_atomically(place / name, content)


def _as_json(review: Review, folder: Path, discloses: bool) -> dict[str, object]:
    """It names stubs, and never a fault's cause, so it may be as public as the page."""
    found = review.diff
    return {
        "format": FORMAT,
        "outcome": outcome.decide(review),
        "headline": page.headline(review),
        "base": review.subject.base_title,
        "head": review.subject.head_title,
        "changed": _reported([*review.places, *review.unknown]),
        "broke": _reported(outcome.stubs_of(found.broke)),
        "fixed": _reported(outcome.stubs_of(found.fixed)),
        "already_broken": _reported(outcome.stubs_of(found.already_broken)),
        "unjudged": _reported([*outcome.stubs_of(found.unjudged), *found.untested, *outcome.unjudged_names(review)]),
        "outside": review.outside,
        "changed_flags": sorted(review.subject.flags),
        "reused": sum(result.reused for result in results_of([*review.heads, *review.bases])),
        "not_compiled": review.subject.not_compiled,
        "gate": review.gate and review.gate.to_json(),
        "debug": review.is_debug,
        "asked_tests": [vars(asked) for asked in review.asked_tests],
        "routines": {stub: _routine(review, stub, discloses) for stub in review.places},
        "stub_buffers": {name: vars(room) for name, room in review.rooms.items()},
        "board": review.board and _board(review.board),
        "folder": str(folder),
    }


def _board(found: OnBoard) -> dict[str, object]:
    used = found.used
    return {
        **({"name": used.name, "kernel": used.kernel, "cpu": used.cpu, "emulator": used.emulator} if used else {}),
        "finished": not found.error,
        "out_of_reach": found.out_of_reach,
        "core": found.core and found.core.name,
        "times": [timing.to_json() for timing in found.timings],
    }


def _routine(review: Review, stub: str, discloses: bool) -> dict[str, object]:
    java = review.beside_java.get(stub)
    return {
        "stub": registry.reported_name(stub),
        "profiles": [profile.spec for profile in review.places[stub]],
        "coverage": [stub_table.covered(reports, stub) for reports in (review.bases, review.heads)],
        "timing": stub_table.timings(review.bases, review.heads, stub, discloses=discloses),
        "proofs": [
            {**proof._asdict(), "profile": proof.profile.spec} for proof in proof_table.list_proofs(review, stub)
        ],
        "counts": [
            {"profile": one.profile, "instructions": one.sizes, "bytes": one.length, "executed": one.executed}
            for one in review.measures
            if one.stub == stub
        ],
        "cpus": review.audiences.get(stub, ""),
        "beside_java": java
        and {"profile": java.profile.name, "bytes": java.length, "instructions": [java.java, java.with_stub]},
        "huge_calls": [
            {"profile": one.profile, "bytes": one.length, "limited_by": one.limit}
            for one in review.huge.made
            if one.stub == stub
        ],
        "cycles": [
            {"core": one.core.name, "bytes": one.length, "cycles": one.figures, "remark": one.remark}
            for one in review.cycles
            if one.stub == stub
        ],
    }


def _reported(routines: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(map(registry.reported_name, routines)))
