"""Pools what the results say of unreached code. One profile may run what another cannot, as with half `vl`."""

from collections.abc import Sequence
from dataclasses import replace

from rvjdk.report import source
from rvjdk.results import Result


def pooled(results: Sequence[Result]) -> list[Result]:
    """An instruction stays unexamined only if no run of the same suite on the same code reached it."""
    never_run: dict[tuple[str, str | None, str], set[int]] = {}
    for result in results:
        if result.reach:
            key, unreached = (result.suite, result.routine, result.reach.code), set(result.reach.unreached)
            never_run[key] = never_run.get(key, unreached) & unreached
    settled = []
    for result in results:
        if result.reach and result.reach.unexamined:
            missed = never_run[result.suite, result.routine, result.reach.code]
            left = tuple(place for place in result.reach.unexamined if place[0] in missed)
            reached = {name for offset, name in result.reach.unexamined if offset not in missed}
            reached -= {blame.instruction for blame in source.blamed_for_fault(result)}
            blamed = tuple(blame for blame in result.blamed if blame.instruction not in reached)
            settled.append(replace(result, blamed=blamed).with_reach(replace(result.reach, unexamined=left)))
        else:
            settled.append(result)
    return settled
