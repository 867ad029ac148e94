"""Picks few profiles that put every variant of a survey through all that it must face."""

import itertools
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

from rvjdk.check.auto.answers import Answer, Variant
from rvjdk.check.auto.space import SETTINGS
from rvjdk.check.auto.survey import Survey
from rvjdk.riscv.profiles import Profile

LEAST_CPU = "least CPU"
_TRAPS = _SCALAR_TRAPS, _VECTOR_TRAPS = "trapping scalar access", "trapping vector access"
_Item = TypeVar("_Item", bound=Hashable)


class Need(NamedTuple):
    """`trial` is LEAST_CPU, with that CPU's extensions, or a setting. `code` is a variant's key or its vector part."""

    stub: str
    code: str
    trial: str
    extensions: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Pick:
    point: int
    needs: frozenset[Need]


def pick_profiles(
    survey: Survey, stubs: Collection[str], *, is_strict: bool, given: Mapping[Profile, Answer] | None = None
) -> dict[Profile, Pick]:
    """Each pick has been probed, and has the variants that it was picked for. Those `given` are tested anyway."""
    met = {need for profile, answer in (given or {}).items() for need in _met_by(profile, answer, is_strict)}
    while True:
        own = [stub for stub in survey.regions if stub in stubs]
        candidates = {cpu: Pick(p.point, p.needs - met) for cpu, p in _candidates(survey, own, is_strict).items()}
        picks = {profile: candidates[profile] for profile in _chosen(candidates)}
        expected = {(stub, pick.point): survey.variant(stub, pick.point) for pick in picks.values() for stub in own}
        survey.learn(pick.point for pick in picks.values())
        if all(stub in survey.regions and survey.variant(stub, at) == seen for (stub, at), seen in expected.items()):
            return picks


def fewest(offers: Mapping[_Item, frozenset[Need]], first: Iterable[_Item] = ()) -> list[_Item]:
    """Greedily, starting from `first`. What later choices make needless is dropped again."""
    chosen = list(first)
    left = frozenset[Need]().union(*offers.values()).difference(*(offers[item] for item in chosen))
    while left:
        chosen.append(max(offers, key=lambda item: len(offers[item] & left)))
        left -= offers[chosen[-1]]
    for item in sorted(chosen, key=lambda item: len(offers[item])):
        if not offers[item].difference(*(offers[other] for other in chosen if other != item)):
            chosen.remove(item)
    return chosen


def _chosen(candidates: Mapping[Profile, Pick]) -> list[Profile]:
    """Each least CPU must come anyway, so it first gets the settings that meet the most other needs."""
    offers = {profile: pick.needs for profile, pick in candidates.items()}
    least = {need.extensions for needs in offers.values() for need in needs if need.trial == LEAST_CPU}
    first: list[Profile] = []
    met: set[Need] = set()
    for extensions in sorted(least, key=lambda names: (-len(names), sorted(names))):
        best = max((p for p in offers if p.extensions == extensions), key=lambda p: len(offers[p] - met))
        first.append(best)
        met |= offers[best]
    return sorted(fewest(offers, first), key=lambda profile: (len(profile.extensions), profile.isa, profile.vlen))


def _candidates(survey: Survey, stubs: Sequence[str], is_strict: bool) -> dict[Profile, Pick]:
    """The poorest CPU of each region, with every combination of settings."""
    corners = sorted({region.on & ~SETTINGS for stub in stubs for region in survey.regions[stub]})
    points = {survey.space.profile(p): p for c in corners[::-1] for p in range(c, c + SETTINGS + 1)}
    # Among equals the first is chosen, so a CPU that has been probed comes before one that has not.
    points = dict(sorted(points.items(), key=lambda item: item[0] not in survey.answers))
    found = {
        plain: {stub: variant for stub in stubs if (variant := survey.variant(stub, point))}
        for plain, point in points.items()
    }
    hosts: dict[tuple[str, Variant], set[frozenset[str]]] = {}
    for plain, variants in found.items():
        for pair in variants.items():
            hosts.setdefault(pair, set()).add(plain.extensions)
    least = {pair: {own for own in sets if not any(other < own for other in sets)} for pair, sets in hosts.items()}
    candidates = {}
    for (plain, point), half_vl in itertools.product(points.items(), (False, True)):
        profile = replace(plain, tail_ones=True, mask_ones=True, half_vl=half_vl).normalised()
        if profile.half_vl and not (is_strict or profile.halves_vl):
            continue
        needs: set[Need] = set()
        for stub, variant in found[plain].items():
            needs.update(Need(stub, code, trial) for code, trial in _trials(profile, variant))
            if plain.extensions in least[stub, variant]:
                needs.add(Need(stub, variant.key, LEAST_CPU, plain.extensions))
        candidates[profile] = Pick(point, frozenset(needs))
    return candidates


def _met_by(profile: Profile, answer: Answer, is_strict: bool) -> Iterator[Need]:
    has_ones = not profile.has_vector or (profile.tail_ones and profile.mask_ones)
    really = profile if is_strict else replace(profile, half_vl=profile.halves_vl)
    for stub, variant in answer.items():
        trials = _trials(really, variant)
        yield from (Need(stub, code, trial) for code, trial in trials if has_ones or trial in _TRAPS)
        if has_ones:
            yield Need(stub, variant.key, LEAST_CPU, profile.extensions)


def _trials(profile: Profile, variant: Variant) -> Iterator[tuple[str, str]]:
    """Every candidate with V fills tails and masked elements with ones."""
    if profile.misaligned_scalar == "trap":
        yield variant.key, _SCALAR_TRAPS
    if not variant.vector_part:
        return
    if profile.misaligned_vector == "trap":
        yield variant.key, _VECTOR_TRAPS
    # A setting that is not hostile is tried once for all variants with the same vector instructions.
    yield (variant.key, "half vl") if profile.half_vl else (variant.vector_part, "full vl")
    yield variant.vector_part, f"VLEN {profile.vlen}"
