"""Joins the shards of one check."""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from rvjdk.base.errors import BadInput
from rvjdk.jvm import buffers
from rvjdk.report.model import Report
from rvjdk.report.reach import pooled


def ordered(shards: Sequence[Report]) -> list[Report]:
    """The shards from first to last, if they are all the shards of one check."""
    first, numbered = shards[0], dict[int, Report]()
    for shard in shards:
        if not shard.run.shard:
            raise BadInput(f"{shard.out} is not a shard: it was run without --shard")
        (number, count), both = shard.run.shard, f"{first.out} and {shard.out}"
        if number > count:
            raise BadInput(f"{shard.out} claims to be shard {number}/{count}")
        jdks = [report.environment.jdk for report in (first, shard)]
        if jdks[0].identity != jdks[1].identity:
            described = " and ".join(f"{jdk.version} ({jdk.identity})" for jdk in jdks)
            raise BadInput(f"{both} are shards of different JDKs: {described}")
        versions = [report.environment.qemu.version for report in (first, shard)]
        if versions[0] != versions[1]:
            raise BadInput(f"{both} ran on different versions of QEMU: {' and '.join(versions)}")
        boards = [report.environment.board for report in (first, shard)]
        if len({board and (board.title, board.cpu) for board in boards}) > 1:
            raise BadInput(f"{both} ran on different boards")
        if _arguments(shard) != _arguments(first):
            raise BadInput(f"{both} are shards of different checks: their arguments differ")
        if numbered.setdefault(number, shard) is not shard:
            raise BadInput(f"{numbered[number].out} and {shard.out} are both shard {number}/{count}")
    if missing := [f"{number}/{count}" for number in range(1, count + 1) if number not in numbered]:
        raise BadInput(f"missing: shard {', '.join(missing[:20])}")
    return [numbered[number] for number in sorted(numbered)]


def _arguments(shard: Report) -> object:
    _, count = shard.run.shard or (1, 1)
    return shard.run.selection, list(shard.run.tests), shard.environment.expected, shard.request.get("pytest"), count


def merged(shards: Sequence[Report], out: Path) -> Report:
    """One report in `out`, which also gets the shards' case files and logs."""
    results = []
    for number, shard in enumerate(shards, 1):
        places = {"cases": out / "cases", "logs": out / "logs" / f"shard-{number}"}
        moved = shard.results
        for name, place in places.items():
            if (source := Path(shard.out, name)).is_dir():
                shutil.copytree(source, place, symlinks=True, dirs_exist_ok=True)
            moved = [result.moved(str(source), str(place)) for result in moved]
        results += moved
    runs = [shard.run for shard in shards]
    tests = {suite: list(dict.fromkeys(t for run in runs for t in run.tests[suite])) for suite in runs[0].tests}
    totals: dict[str, Any] = {
        name: sum(getattr(run, name) for run in runs) for name in ("finished", "planned", "seconds", "left_out")
    }
    # A shard may have a variant without its source.
    variants = sorted((pair for shard in shards for pair in shard.code.items()), key=lambda pair: bool(pair[1].lines))
    return Report(
        str(out),
        shards[0].environment,
        replace(runs[0], shard=None, merged=True, tests=tests, **totals),
        {name: text for shard in shards for name, text in shard.defects.items()},
        {name: cpu for shard in shards for name, cpu in shard.profiles.items()},
        {key: code for shard in shards for key, code in shard.code.items()} | dict(variants),
        pooled(results),
        shards[0].sharing,
        {name: title for shard in shards for name, title in shard.defect_titles.items()},
        shards[0].request | {"shard": None},
        buffers.tightest(shard.stub_buffers for shard in shards),
    )
