"""A profile: one emulated CPU, and how to describe it to QEMU, to the JVM and to a person."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace

from rvjdk.riscv.profiles import extensions as table
from rvjdk.tools.qemu import STRICT_PROPERTY

VLENS = (128, 256, 512, 1024)
USUAL_BLOCK_SIZE = 64
"""The bytes in a cache block, as Zic64b and so the RVA profiles have it."""
_PROPERTIES_OF_QEMU_11_1 = ("rvv_ta_all_1s", "rvv_ma_all_1s", "rvv_vl_half_avl", "rvv_vsetvl_x0_vill")
UNLOCK_FLAGS = ["-XX:+UnlockDiagnosticVMOptions", "-XX:+UnlockExperimentalVMOptions"]


@dataclass(frozen=True)
class Profile:
    """Two profiles are equal when they are the same CPU, whatever their names.

    `half_vl` is what was asked for, and `halves_vl` what the CPU does. `input_notes` say what was left out of,
    or assumed about, the text that the profile was made from.
    """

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
    cboz_blocksize: int = USUAL_BLOCK_SIZE
    input_notes: tuple[str, ...] = field(default=(), compare=False)

    @property
    def has_vector(self) -> bool:
        return "v" in self.extensions

    @property
    def halves_vl(self) -> bool:
        """With element groups, a vl below VLMAX must be a whole number of groups. QEMU's half vl need not be."""
        return self.half_vl and not any(table.EXTENSIONS[name].grouped for name in self.extensions)

    @property
    def traps_all_misaligned(self) -> bool:
        return self.misaligned_scalar == "trap" and (self.misaligned_vector == "trap" or not self.has_vector)

    @property
    def behaviour(self) -> "Profile":
        """Equal for CPUs on which the same code does the same, if they have its instructions."""
        return replace(self, extensions=self.extensions & {"v"}, half_vl=self.halves_vl)

    @property
    def strict_behaviour(self) -> "Profile":
        """Likewise on the strict QEMU, whose half vl depends on the element groups."""
        grouped = {name for name in self.extensions if self.half_vl and table.EXTENSIONS[name].grouped}
        return replace(self, extensions=self.extensions & {"v", *grouped})

    @property
    def filled(self) -> "Profile":
        """The same CPU, if it filled agnostic elements with ones. Where that is another CPU, it has another name."""
        other = replace(self, tail_ones=True, mask_ones=True).normalised()
        return self if other == self else replace(other, name=other.spec, description="")

    def normalised(self) -> "Profile":
        """With implied extensions added, and settings dropped where their extension is lacking."""
        profile = replace(self, extensions=table.with_implied(self.extensions))
        if "zicboz" not in profile.extensions:
            profile = replace(profile, cboz_blocksize=USUAL_BLOCK_SIZE)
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
            f"cboz_blocksize={self.cboz_blocksize}": self.cboz_blocksize != USUAL_BLOCK_SIZE,
        }
        return ",".join([self.isa, *(text for text, applies in settings.items() if applies)])

    @property
    def qemu_cpu(self) -> str:
        """The `-cpu` for QEMU 11.1. A machine's `cpu` gives the one for the QEMU that it really has."""
        return self.qemu_cpu_with(_PROPERTIES_OF_QEMU_11_1)

    def qemu_cpu_with(self, offered: Collection[str], *, can_trap: bool = True) -> str:
        """The `-cpu` for a QEMU that has, of the properties that not every QEMU has, those `offered`."""
        # Debian's loader uses compressed instructions, so C is on in every profile.
        names = [*table.BASE[1:], *table.essential(self.extensions | {"c"})]
        options = [f"{name}=true" for name in names]
        if self.cboz_blocksize != USUAL_BLOCK_SIZE:
            # The JVM learns it from hwprobe, as on a board. A flag would hide a JDK that does not ask.
            options.append(f"cboz_blocksize={self.cboz_blocksize}")
        if self.has_vector:
            options += [f"vlen={self.vlen}", "elen=64", "vext_spec=v1.0"]
            policies = {
                "rvv_ta_all_1s": self.tail_ones,
                "rvv_ma_all_1s": self.mask_ones,
                "rvv_vl_half_avl": self.half_vl if STRICT_PROPERTY in offered else self.halves_vl,
                "rvv_vsetvl_x0_vill": True,
            }
            options += [f"{name}=true" for name, is_on in policies.items() if is_on and name in offered]
        if STRICT_PROPERTY in offered:
            options += [f"x-misaligned-{unit}-{speed}=true" for unit, speed in self._access.items() if speed != "fast"]
        if "zicclsm" in offered:
            # Without Zicclsm both units trap, which would fail right code on a CPU where only one of them does.
            options.append("zicclsm=false" if can_trap and self.traps_all_misaligned else "zicclsm=true")
        # The bare model rv64i has nothing on; plain rv64 would add Zba, Zbb, Zbc and more.
        return ",".join(["rv64i", *options])

    @property
    def _access(self) -> dict[str, str]:
        return {"scalar": self.misaligned_scalar} | ({"vector": self.misaligned_vector} if self.has_vector else {})

    def jvm_flags(self, known: Collection[str], *, is_strict: bool = False, surplus: Collection[str] = ()) -> list[str]:
        """The flags that make a JDK use this CPU, out of the flags that it is `known` to have.

        `surplus` has the extensions and shorthands that the real CPU has besides.
        """
        settings = []
        if not self.detect:
            whole = [name for name, members in table.GROUPS.items() if self.extensions.issuperset(members)]
            settings += [f"+{table.jvm_flag(name)}" for name in whole]
            settings += [f"-{table.jvm_flag(name)}" for name in surplus if name != "c"]
        if "c" not in self.extensions:
            settings.append(f"-{table.jvm_flag('c')}")
        for unit, speed in self._access.items():
            # Only a board's hwprobe and the strict QEMU's tell of anything but fast access.
            if not (self.detect and (is_strict or speed == "fast")):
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
            "half vl": self.halves_vl,
            "fast misaligned access": self.misaligned_scalar == "fast",
            "trapping scalar access": self.misaligned_scalar == "trap",
            "trapping vector access": self.misaligned_vector == "trap",
            "detection": self.detect,
            f"{self.cboz_blocksize}-byte cache blocks": self.cboz_blocksize != USUAL_BLOCK_SIZE,
        }
        names = dict.fromkeys([*table.essential(self.extensions), *sorted(self.extensions)])
        return [*map(table.title, names), *(trait for trait, holds in settings.items() if holds)]

    @property
    def strict_notes(self) -> list[str]:
        """Where the strict QEMU differs from what the profile says."""
        notes = list(self.input_notes)
        if "c" not in self.extensions:
            notes.append("C stays on in QEMU, because the C library needs it; the JVM gets -XX:-UseRVC")
        return notes

    @property
    def notes(self) -> list[str]:
        """Where any other QEMU does."""
        notes = self.strict_notes
        if self.half_vl and not self.halves_vl:
            notes.append(
                "vl is not halved: QEMU's half vl can split an element group, which no CPU with Zvkned, Zvkg, "
                "Zvknh* or Zvks* may do; `--qemu strict` halves it legally"
            )
        if "trap" in (self.misaligned_scalar, self.misaligned_vector):
            notes.append(
                "only the stubs suite's audit is sure to see a misaligned access; `--qemu strict` traps them all"
            )
        return notes
