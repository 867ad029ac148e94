"""Sorts the faults of two checks into what broke, what was fixed and what was broken already."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from rvjdk.results import Kind, Result, Verdict

GONE = "the base has this stub here, and the new JDK does not"
_Place = tuple[str, str, str | None]


@dataclass
class Judgement:
    broke: list[Result] = field(default_factory=list)
    already_broken: list[Result] = field(default_factory=list)
    fixed: list[Result] = field(default_factory=list)
    """These are the base's results, and all others the new JDK's."""
    unjudged: list[Result] = field(default_factory=list)
    """Errors on either side, and faults of which an error hides whether they are new."""


def is_fault(result: Result) -> bool:
    return result.verdict in (Verdict.FAIL, Verdict.KNOWN)


def of(base: Sequence[Result], head: Sequence[Result]) -> Judgement:
    """The base was run wherever the new JDK has a fault, and on profiles of the same names."""
    before, after, judgement = _by_place(base), _by_place(head), Judgement()
    judgement.unjudged = [result for result in (*head, *base) if result.verdict == Verdict.ERROR]
    for place, results in after.items():
        old = before.get(place, [])
        for result in filter(is_fault, results):
            if any(_is_same_fault(other, result) for other in old):
                judgement.already_broken.append(result)
            elif _has_error(old) or _has_error(before.get((*place[:2], None), ())):
                judgement.unjudged.append(result)
            else:
                judgement.broke.append(result)
        is_gone = all(result.verdict == Verdict.ABSENT for result in results)
        if place[2] and is_gone and old and all(other.verdict == Verdict.PASS for other in old):
            judgement.broke.append(replace(results[0], verdict=Verdict.FAIL, kind=Kind.MISSING, symptom=GONE))
    # A fault is fixed only if it is gone everywhere, and nothing stands in its place that could hide it.
    doubtful = {_place(result) for result in (*judgement.broke, *judgement.unjudged)}
    faults = list(filter(is_fault, base))
    kept = {_cause(old) for old in faults if _place(old) in doubtful or not _is_gone(old, after)}
    judgement.fixed = [old for old in faults if _cause(old) not in kept]
    return judgement


def explained_by_direct_calls(base: Sequence[Result], head: Sequence[Result]) -> list[Result]:
    """The new JDK's failed upstream tests of stubs that newly fail when they are called directly, on that profile."""
    broke = of(base, [result for result in head if result.suite == "stubs"]).broke
    places = {(result.profile, result.routine) for result in broke if result.routine}
    return [r for r in head if r.suite == "jtreg" and is_fault(r) and (r.profile, r.routine) in places]


def _is_gone(old: Result, after: dict[_Place, list[Result]]) -> bool:
    """A test that blames no stub has no result in that place once it passes."""
    results = after.get(_place(old))
    if results is None:
        return old.routine is None
    return not any(_is_same_fault(old, result) for result in filter(is_fault, results))


def _is_same_fault(old: Result, new: Result) -> bool:
    """A known defect is recognised narrowly, so what looks like one and is not recognised is new."""
    if not is_fault(old) or (old.defect and old.defect != new.defect):
        return False
    return bool(old.defect) or (old.kind, old.symptom) == (new.kind, new.symptom)


def _cause(result: Result) -> object:
    return result.routine, result.defect or result.kind


def _has_error(results: Iterable[Result]) -> bool:
    return any(result.verdict == Verdict.ERROR for result in results)


def _place(result: Result) -> _Place:
    # A fault of one upstream test, or of one kind of start, excuses no other.
    test = result.test.partition("#")[0] if result.suite in ("jtreg", "flags") else ""
    return result.profile, f"{result.suite} {test}", result.routine


def _by_place(results: Iterable[Result]) -> dict[_Place, list[Result]]:
    places: dict[_Place, list[Result]] = {}
    for result in results:
        places.setdefault(_place(result), []).append(result)
    return places
