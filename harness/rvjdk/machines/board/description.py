"""What a board is, as it says itself, and which profiles it can run."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from rvjdk.base import cache, ui
from rvjdk.base.errors import BadInput
from rvjdk.riscv.profiles import Profile, cpuinfo
from rvjdk.riscv.profiles import extensions as table
from rvjdk.riscv.profiles.profile import USUAL_BLOCK_SIZE, VLENS

PROFILE_NAME = "board"
CORES_VARIABLE = "RVJDK_BOARD_CORES"
_HART = re.compile(r"(?ms)^processor\s*:\s*(\d+).*?(?=^$|\Z)")
_TRAPPED, _FAST, _UNKNOWN = -1, 3, 0
_EMULATORS = {"0x5": "Spike", "0x2a": "QEMU"}
"""By marchid."""
_JVM_MEBIBYTES = 1536
# OpenSSH allows ten sessions on a connection.
_MOST_JVMS = 8


@dataclass(frozen=True)
class Board:
    """`profile` is the CPU of `cores`, which are all of one kind. `core_name` is the kernel's for that kind."""

    model: str
    kernel: str
    profile: Profile
    cores: tuple[int, ...]
    all_cores: int
    core_name: str
    emulator: str
    """Empty for silicon."""
    mebibytes: int

    @property
    def key(self) -> str:
        return cache.key_of(self.model, self.kernel, self.profile.spec, self.core_name, self.emulator)

    @property
    def most_jvms(self) -> int:
        return max(min(len(self.cores), self.mebibytes // _JVM_MEBIBYTES, _MOST_JVMS), 1)

    @property
    def pinning(self) -> str:
        """Empty if it uses all cores."""
        if len(self.cores) == self.all_cores:
            return ""
        kind = ", ".join(filter(None, [self.core_name, f"VLEN {self.profile.vlen}" if self.profile.has_vector else ""]))
        numbers = ",".join(map(str, self.cores))
        return f"pinned to {len(self.cores)} of its {self.all_cores} cores ({numbers}{kind and f': {kind}'})"

    @property
    def cannot_show(self) -> list[str]:
        """What QEMU's profiles try, and no flag brings about on this CPU."""
        own = self.profile
        limits = {
            "any vector code": not own.has_vector,
            f"a VLEN other than {own.vlen}": own.has_vector,
            "tail fill": own.has_vector and not own.tail_ones,
            "mask fill": own.has_vector and not own.mask_ones,
            "half vl": own.has_vector and not own.half_vl,
            "misaligned access outside the direct calls of stubs": not own.traps_all_misaligned,
            "code for extensions that it lacks": True,
        }
        return [text for text, applies in limits.items() if applies]

    def surplus(self, profile: Profile) -> list[str]:
        """The extensions and shorthands that a JVM finds here, and that the profile lacks. It may find an unfit V."""
        own, wanted = self.profile.extensions | {"v"}, profile.extensions
        return [name for name, parts in table.GROUPS.items() if own.issuperset(parts) and not wanted.issuperset(parts)]

    def nearest(self, profile: Profile, known_flags: Collection[str]) -> Profile:
        """What flags can make of this CPU. An extension that the JDK has no flag for stays, since it may be used."""
        own = self.profile
        flagged = [parts for name, parts in table.GROUPS.items() if table.jvm_flag(name) in known_flags]
        flagless = own.extensions.difference(*map(table.with_implied, flagged))
        extensions = own.extensions if profile.detect else profile.extensions & own.extensions | flagless
        for name in {"v", "c"} - extensions:
            extensions = table.without(extensions, name)
        # Under `detect` no flag tells the JVM of another speed.
        scalar = own if own.misaligned_scalar == "trap" or profile.detect else profile
        vector = own if own.misaligned_vector == "trap" or profile.detect else profile
        speeds = scalar.misaligned_scalar, vector.misaligned_vector
        other = replace(own, extensions=extensions, detect=profile.detect, name=profile.name, description="")
        return replace(other, misaligned_scalar=speeds[0], misaligned_vector=speeds[1]).normalised()

    def can_run(self, profile: Profile) -> bool:
        return not self.lacks(profile) and not self.ignores(profile)

    def lacks(self, profile: Profile) -> list[str]:
        """What the profile's code needs, and this CPU does not have."""
        own, has_vectors = self.profile, self.profile.has_vector and profile.has_vector
        needs = {
            f"VLEN {profile.vlen}": has_vectors and profile.vlen != own.vlen,
            "misaligned scalar access": own.misaligned_scalar == "trap" != profile.misaligned_scalar,
            "misaligned vector access": has_vectors and own.misaligned_vector == "trap" != profile.misaligned_vector,
        }
        missing = map(table.title, table.essential(profile.extensions - own.extensions))
        return [*missing, *(text for text, is_lacking in needs.items() if is_lacking)]

    def ignores(self, profile: Profile) -> list[str]:
        """The profile's settings that this CPU has otherwise."""
        own, has_vectors = self.profile, self.profile.has_vector and profile.has_vector
        has_blocks = "zicboz" in own.extensions & profile.extensions
        settings = {
            "tail fill": has_vectors and profile.tail_ones != own.tail_ones,
            "mask fill": has_vectors and profile.mask_ones != own.mask_ones,
            "choice of vl": has_vectors and profile.half_vl != own.half_vl,
            "size of a cache block": has_blocks and profile.cboz_blocksize != own.cboz_blocksize,
        }
        return [text for text, differs in settings.items() if differs]


class _Kind(NamedTuple):
    profile: Profile
    name: str
    marchid: str


def parse(facts: Mapping[str, str], wanted_cores: str = "") -> Board:
    """`facts` are the parts of what connection.py asks. Of several kinds of core, the richest is taken."""
    harts = {int(found[1]): found[0] for found in _HART.finditer(facts["cpuinfo"])}
    kinds: dict[_Kind, list[int]] = {}
    for line in facts["cores"].splitlines():
        tried = {name: int(value) for name, value in re.findall(r"(\w+)=(-?\d+)", line)}
        if hart := harts.get(tried.get("core", -1)):
            kind = _Kind(_profile(hart, tried), _field(hart, "uarch"), _field(hart, "marchid"))
            kinds.setdefault(kind, []).append(tried["core"])
    if not kinds:
        raise BadInput("its /proc/cpuinfo describes no RISC-V core that rvjdk may use")
    kind, cores = _choose(kinds, wanted_cores)
    profile, core_name, marchid = kind
    if profile.vlen not in VLENS:
        raise BadInput(f"its VLEN is {profile.vlen}, and rvjdk knows {VLENS[0]} to {VLENS[-1]} only")
    model = ui.printable(facts["model"].replace("\0", " ").strip())
    is_qemu = "qemu" in f"{model} {core_name}".lower()
    memory = re.search(r"MemTotal:\s*(\d+)", facts["memory"])
    return Board(
        model or "a board that does not give its name",
        ui.printable(facts["kernel"].strip()),
        replace(profile, name=PROFILE_NAME, description="the board's own CPU"),
        tuple(cores),
        sum(map(len, kinds.values())),
        ui.printable(core_name),
        _EMULATORS.get(marchid, "QEMU" if is_qemu else ""),
        int(memory[1]) >> 10 if memory else 0,
    )


def _field(hart: str, name: str) -> str:
    found = re.search(rf"(?m)^{name}\s*:[ \t]*(.*)", hart)
    return found[1].strip() if found else ""


def _choose(kinds: Mapping[_Kind, Sequence[int]], wanted: str) -> tuple[_Kind, Sequence[int]]:
    if not wanted.strip():
        best = max(kinds, key=lambda kind: (len(kind.profile.extensions), len(kinds[kind])))
        return best, kinds[best]
    spans = [re.fullmatch(r"\s*([0-9]{1,4})\s*(?:-\s*([0-9]{1,4})\s*)?", part) for part in wanted.split(",")]
    numbers = {n for span in spans if span for n in range(int(span[1]), int(span[2] or span[1]) + 1)}
    for kind, cores in kinds.items():
        if all(spans) and numbers and numbers <= set(cores):
            return kind, sorted(numbers)
    offered = " or ".join(",".join(map(str, cores)) for cores in kinds.values())
    raise BadInput(f"{CORES_VARIABLE}={wanted} does not name cores of one kind: choose among {offered}")


def _profile(hart: str, tried: Mapping[str, int]) -> Profile:
    """Linux lists what all harts have as `isa`, and lets a program use only that."""
    listed = cpuinfo.parse(hart, "the board's /proc/cpuinfo")
    # Every board lists extensions that no profile has.
    extensions, notes = listed.extensions, [note for note in listed.input_notes if "has no V" in note]
    if listed.has_vector and (tried.get("vlenb", 0) <= 0 or tried.get("keeps_vectors") != 1):
        cause = "lets no program use V" if tried.get("vlenb", 0) <= 0 else "loses the vector registers at a signal"
        extensions, notes = table.without(extensions, "v"), [*notes, f"V is left out: the board's kernel {cause}"]
    scalar = _speed(tried["misaligned_scalar"], tried["scalar_speed"])
    # Linux measures the vector unit only from 6.13 on.
    vector_speed = tried["scalar_speed"] if tried["vector_speed"] == _UNKNOWN else tried["vector_speed"]
    return Profile(
        extensions=extensions,
        vlen=8 * tried.get("vlenb", 0),
        tail_ones=tried.get("tail_ones") == 1,
        mask_ones=tried.get("mask_ones") == 1,
        half_vl=tried.get("half_vl") == 1,
        misaligned_scalar=scalar,
        misaligned_vector=_speed(tried.get("misaligned_vector", 1), vector_speed),
        cboz_blocksize=tried["cache_block"] or USUAL_BLOCK_SIZE,
        input_notes=tuple(notes),
    ).normalised()


def _speed(outcome: int, by_kernel: int) -> str:
    if outcome == _TRAPPED:
        return "trap"
    return "fast" if by_kernel == _FAST else "slow"
