"""Says what some of a report's profiles have in common."""

from collections.abc import Collection, Iterable, Sequence

from rvjdk.base.ui import listed
from rvjdk.riscv.profiles import Profile


class TraitIndex:
    """A set of profiles is an int with one bit for each, so that no question takes a pass over a large matrix."""

    def __init__(self, profiles: Sequence[Profile]) -> None:
        self._places = {profile.name: place for place, profile in enumerate(profiles)}
        self._traits = {profile.name: profile.traits for profile in profiles}
        owners: dict[str, list[str]] = {}
        for name, traits in self._traits.items():
            for trait in traits:
                owners.setdefault(trait, []).append(name)
        self._owners = {trait: self.set_of(names) for trait, names in owners.items()}
        self.everyone = (1 << len(profiles)) - 1

    def set_of(self, names: Iterable[str]) -> int:
        bits = bytearray(len(self._places) // 8 + 1)
        for name in names:
            byte, bit = divmod(self._places[name], 8)
            bits[byte] |= 1 << bit
        return int.from_bytes(bits, "little")

    def shared_by(self, names: Collection[str], among: int | None = None, suspects: Collection[str] = ()) -> str:
        """A few traits that set the named profiles apart from the others, such as "all with V and without Zvbc".

        Of traits that do so equally well, one of `suspects` is named: in a small matrix, many go together by chance.
        """
        ordered = sorted(names, key=self._places.__getitem__)
        if len(ordered) == 1:
            return ordered[0]
        inside = self.set_of(ordered)
        others = (among or self.everyone) & ~inside
        if not others:
            return "all"
        # Each condition that all the named profiles meet, with the set of all that meet it.
        conditions = [(trait, True, self._owners[trait]) for trait in self._traits[ordered[0]]]
        conditions += [(trait, False, self.everyone ^ owners) for trait, owners in self._owners.items()]
        conditions = [condition for condition in conditions if condition[2] & inside == inside]
        conditions.sort(key=lambda condition: condition[0] not in suspects)
        present: list[str] = []
        lacking: list[str] = []
        while others:
            best = min(conditions, key=lambda condition: (condition[2] & others).bit_count(), default=None)
            if best is None or best[2] & others == others:
                return listed(ordered)
            trait, is_present, meeting = best
            (present if is_present else lacking).append(trait)
            others &= meeting
        phrases = [f"with {' and '.join(present)}"] if present else []
        if lacking:
            phrases.append(f"without {' or '.join(lacking)}")
        return f"all {' and '.join(phrases)}"
