"""A profile: one emulated CPU, and how to describe it to QEMU, to the JVM and to a person."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace

from rvjdk.riscv.profiles import extensions as table

VLENS = (128, 256, 512, 1024)
UNLOCK_FLAGS = ["-XX:+UnlockDiagnosticVMOptions", "-XX:+UnlockExperimentalVMOptions"]


@dataclass(frozen=True)
class Profile:
    """Two profiles are equal when they are the same CPU, whatever their names."""

    name: str = field(default="", compare=False)
    description: str = field(default="", compare=False)
    extensions: frozenset[str] = frozenset({"c"})
    vlen: int = VLENS[0]
    tail_ones: bool = False
    mask_ones: bool = False
    half_vl: bool = False
    misaligned_scalar: str = "fast"
    misaligned_vector: str = "fast"
    detect: bool = False

    @property
    def has_vector(self) -> bool:
        return "v" in self.extensions

    def normalised(self) -> "Profile":
        """With implied extensions added, and vector settings dropped where there is no V."""
        profile = replace(self, extensions=table.with_implied(self.extensions))
        if profile.has_vector:
            return profile
        return replace(
            profile, vlen=VLENS[0], tail_ones=False, mask_ones=False, half_vl=False, misaligned_vector="fast"
        )

    @property
    def isa(self) -> str:
        return "rv64g" + "".join(n if len(n) == 1 else f"_{n}" for n in table.essential(self.extensions))

    @property
    def spec(self) -> str:
        """The text that gives this CPU as `--cpu`, without any profile file."""
        both_fills = self.tail_ones and self.mask_ones
        settings = {
            f"vlen={self.vlen}": self.vlen != VLENS[0],
            "fill=ones": both_fills,
            "tail_fill=ones": self.tail_ones and not both_fills,
            "mask_fill=ones": self.mask_ones and not both_fills,
            "half_vl=on": self.half_vl,
            f"misaligned_scalar={self.misaligned_scalar}": self.misaligned_scalar != "fast",
            f"misaligned_vector={self.misaligned_vector}": self.misaligned_vector != "fast",
            "detect=on": self.detect,
        }
        return ",".join([self.isa, *(text for text, applies in settings.items() if applies)])

    @property
    def qemu_cpu(self) -> str:
        """QEMU's `-cpu`. The bare model rv64i has nothing on; plain rv64 would add Zba, Zbb, Zbc and more."""
        # Debian's loader uses compressed instructions, so C is on in every profile.
        names = [*table.BASE[1:], *table.essential(self.extensions | {"c"})]
        options = [f"{name}=true" for name in names]
        if self.has_vector:
            options += [f"vlen={self.vlen}", "elen=64", "vext_spec=v1.0"]
            policies = {
                "rvv_ta_all_1s": self.tail_ones,
                "rvv_ma_all_1s": self.mask_ones,
                "rvv_vl_half_avl": self.half_vl,
            }
            options += [f"{name}=true" for name, is_on in policies.items() if is_on]
        return ",".join(["rv64i", *options])

    def jvm_flags(self, known: Collection[str]) -> list[str]:
        """The flags that make a JDK use this CPU, out of the flags that it is `known` to have."""
        settings = []
        if not self.detect:
            whole = [name for name, members in table.GROUPS.items() if self.extensions.issuperset(members)]
            settings += [f"+{table.jvm_flag(name)}" for name in whole]
        if "c" not in self.extensions:
            settings.append(f"-{table.jvm_flag('c')}")
        access = {"scalar": self.misaligned_scalar} | ({"vector": self.misaligned_vector} if self.has_vector else {})
        for unit, speed in access.items():
            if not (self.detect and speed == "fast"):
                settings += table.MISALIGNED_FLAGS[unit][speed]
        flags = [f"-XX:{setting}" for setting in settings if setting[1:] in known]
        return [*UNLOCK_FLAGS, *flags] if flags else []

    @property
    def traits(self) -> list[str]:
        """What there is to say about this CPU, the most telling first, in words that fit after "with"."""
        settings = {
            f"VLEN {self.vlen}": self.has_vector,
            "tail fill": self.tail_ones,
            "mask fill": self.mask_ones,
            "half vl": self.half_vl,
            "fast misaligned access": self.misaligned_scalar == "fast",
            "trapping scalar access": self.misaligned_scalar == "trap",
            "trapping vector access": self.misaligned_vector == "trap",
            "detection": self.detect,
        }
        names = dict.fromkeys([*table.essential(self.extensions), *sorted(self.extensions)])
        return [*map(table.title, names), *(trait for trait, holds in settings.items() if holds)]

    @property
    def notes(self) -> list[str]:
        """Where the emulation differs from what the profile says."""
        notes = {
            "C stays on in QEMU, because the C library needs it; the JVM gets -XX:-UseRVC": "c" not in self.extensions,
            "QEMU never traps a misaligned access; only the stubs suite's audit sees one": "trap"
            in (self.misaligned_scalar, self.misaligned_vector),
        }
        return [note for note, applies in notes.items() if applies]
