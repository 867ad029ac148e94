"""Says what some of a report's profiles have in common."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple

from rvjdk.base.ui import listed
from rvjdk.riscv.profiles import Profile, extensions


class _Condition(NamedTuple):
    trait: str
    is_present: bool
    meeting: int
    """The set of profiles that meet it."""


class TraitIndex:
    """A set of profiles is an int with one bit for each, so that no question takes a pass over a large matrix."""

    def __init__(self, profiles: Sequence[Profile]) -> None:
        self._places = {profile.name: place for place, profile in enumerate(profiles)}
        self._traits = {profile.name: profile.traits for profile in profiles}
        owners: dict[str, list[str]] = {}
        for name, traits in self._traits.items():
            for trait in traits:
                owners.setdefault(trait, []).append(name)
        # Where all vectors are equally long, their length says no more than V does.
        if len({profile.vlen for profile in profiles if profile.has_vector}) == 1:
            owners = {trait: names for trait, names in owners.items() if not trait.startswith("VLEN")}
        self._owners = {trait: self.set_of(names) for trait, names in owners.items()}
        self.everyone = (1 << len(profiles)) - 1

    def set_of(self, names: Iterable[str]) -> int:
        bits = bytearray(len(self._places) // 8 + 1)
        for name in names:
            byte, bit = divmod(self._places[name], 8)
            bits[byte] |= 1 << bit
        return int.from_bytes(bits, "little")

    def shared_by(self, names: Collection[str]) -> str:
        """A few traits that set the named profiles apart from the others, such as "all with V and without Zvbc"."""
        return self._describe(names, self.everyone, lambda equals: equals[0])

    def name_cause(self, names: Collection[str], among: int | None = None, suspects: Collection[str] = ()) -> str:
        """Like `shared_by`, for the profiles on which a fault shows. `suspects` are traits that it is known to need.

        In a small matrix many traits go together by chance. Where several fit equally well, it lists the profiles.
        """

        def sure_choice(equals: Sequence[_Condition]) -> _Condition | None:
            suspected = [condition for condition in equals if condition.trait in suspects and condition.is_present]
            if suspected:
                return suspected[0]
            # `fill=ones` sets both, so few matrices tell them apart.
            if [condition.trait for condition in equals] == ["tail fill", "mask fill"]:
                return equals[0]._replace(trait="tail or mask fill")
            implied = _implied_by(equals[0].trait) if equals[0].is_present else set()
            return equals[0] if all(other.trait in implied for other in equals[1:]) else None

        return self._describe(names, among or self.everyone, sure_choice)

    def _describe(
        self, names: Collection[str], among: int, choose: Callable[[Sequence[_Condition]], _Condition | None]
    ) -> str:
        """`choose` gets conditions that all rule out the same other profiles, and as many as can be."""
        ordered = sorted(names, key=self._places.__getitem__)
        if len(ordered) == 1:
            return ordered[0]
        inside = self.set_of(ordered)
        others = among & ~inside
        if not others:
            return "all"
        first = [trait for trait in self._traits[ordered[0]] if trait in self._owners]
        conditions = [_Condition(trait, True, self._owners[trait]) for trait in first]
        conditions += [_Condition(trait, False, self.everyone ^ owners) for trait, owners in self._owners.items()]
        conditions = [condition for condition in conditions if condition.meeting & inside == inside]
        chosen: list[_Condition] = []
        while others:
            left = min((condition.meeting & others for condition in conditions), key=int.bit_count, default=others)
            equals = [condition for condition in conditions if condition.meeting & others == left]
            if left == others or (best := choose(equals)) is None:
                return listed(ordered)
            chosen.append(best)
            others &= best.meeting
        phrases = [
            ("with", " and ".join(condition.trait for condition in chosen if condition.is_present)),
            ("without", " or ".join(condition.trait for condition in chosen if not condition.is_present)),
        ]
        return "all " + " and ".join(f"{word} {traits}" for word, traits in phrases if traits)


def _implied_by(trait: str) -> set[str]:
    """Traits that every CPU with this one has."""
    name = trait.lower()
    return set(map(extensions.title, extensions.with_implied([name]))) if name in extensions.EXTENSIONS else set()
