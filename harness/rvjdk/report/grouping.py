"""Gathers one defect's results into one finding, and says what its profiles share."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from rvjdk.check.plan import SUITES
from rvjdk.results import Kind, Result, Verdict
from rvjdk.riscv.profiles import Profile


@dataclass(frozen=True)
class Finding:
    results: list[Result]

    @property
    def example(self) -> Result:
        """The result that shows the fault best: from a direct call, on the profile that really ran it."""
        return min(self.results, key=lambda r: (r.suite != SUITES[0], r.shared_with is not None))

    @property
    def routines(self) -> list[str]:
        return sorted({result.routine for result in self.results if result.routine})

    @property
    def profiles(self) -> set[str]:
        return {result.profile for result in self.results}

    @property
    def suspects(self) -> tuple[str, ...]:
        """The traits that this kind of fault needs in order to show."""
        return ("trapping vector access", "trapping scalar access") if self.example.kind == Kind.MISALIGNED else ()


def findings(results: Sequence[Result]) -> list[Finding]:
    """The gravest first."""
    groups: dict[tuple[object, ...], list[Result]] = {}
    for result in results:
        if result.verdict == Verdict.ERROR:
            groups.setdefault((result.verdict, result.detail), []).append(result)
        elif result.verdict in (Verdict.FAIL, Verdict.KNOWN):
            groups.setdefault((result.verdict, result.defect or (result.routine, result.kind)), []).append(result)
    return sorted(map(Finding, groups.values()), key=lambda finding: list(Verdict).index(finding.example.verdict))


def what_they_share(names: Collection[str], profiles: Sequence[Profile], suspects: Collection[str] = ()) -> str:
    """A few traits that set the named profiles apart from the others, such as "all with V and without Zvbc".

    Of traits that do so equally well, one of `suspects` is named: in a small matrix, many go together by chance.
    """
    inside = [profile for profile in profiles if profile.name in names]
    others = [profile.traits for profile in profiles if profile.name not in names]
    if not others:
        return "all"
    own = [profile.traits for profile in inside]
    conditions = [(trait, True) for trait in own[0] if all(trait in traits for traits in own)]
    elsewhere = dict.fromkeys(trait for traits in others for trait in traits)
    conditions += [(trait, False) for trait in elsewhere if not any(trait in traits for traits in own)]
    conditions.sort(key=lambda condition: condition[0] not in suspects)
    chosen: list[tuple[str, bool]] = []
    while others and conditions:
        trait, wanted = min(conditions, key=lambda c: sum((c[0] in traits) == c[1] for traits in others))
        remaining = [traits for traits in others if (trait in traits) == wanted]
        if len(remaining) == len(others):
            break
        chosen.append((trait, wanted))
        others = remaining
    if others or len(inside) == 1:
        listed = [profile.name for profile in inside]
        return " ".join(listed[:6]) + (f" and {len(listed) - 6} more" if listed[6:] else "")
    phrases = [
        f"{word} {joiner.join(traits)}"
        for word, joiner, wanted in (("with", " and ", True), ("without", " or ", False))
        if (traits := [trait for trait, value in chosen if value == wanted])
    ]
    return f"all {' and '.join(phrases)}"
