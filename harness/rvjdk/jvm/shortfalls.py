"""The things that a CPU may lack and a stub may need."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Protocol

from rvjdk.riscv.profiles import Profile
from rvjdk.riscv.profiles import extensions as table


class Shortfall(Hashable, Protocol):
    @property
    def name(self) -> str:
        """What is lacking."""

    def is_of(self, cpu: Profile) -> bool: ...

    def given_to(self, cpu: Profile) -> Profile: ...

    def made_good(self, cpu: Profile) -> Profile: ...


def shortfalls_of(profile: Profile, other: Profile) -> tuple[Shortfall, ...]:
    """What `other` has and `profile` lacks."""
    candidates: list[Shortfall] = [*_EXTENSIONS, _ShortVectors(profile.vlen), _SlowScalarAccess(), _SlowVectorAccess()]
    return tuple(lack for lack in candidates if lack.is_of(profile) and not lack.is_of(other))


@dataclass(frozen=True)
class _NoExtension:
    extension: str

    @property
    def name(self) -> str:
        return table.title(self.extension)

    def is_of(self, cpu: Profile) -> bool:
        return self.extension not in cpu.extensions

    def given_to(self, cpu: Profile) -> Profile:
        return replace(cpu, extensions=table.without(cpu.extensions, self.extension))

    def made_good(self, cpu: Profile) -> Profile:
        added = [self.extension, *table.EXTENSIONS[self.extension].requires]
        return replace(cpu, extensions=cpu.extensions | table.with_implied(added))


@dataclass(frozen=True)
class _ShortVectors:
    vlen: int

    @property
    def name(self) -> str:
        return f"VLEN above {self.vlen}"

    def is_of(self, cpu: Profile) -> bool:
        return cpu.vlen <= self.vlen

    def given_to(self, cpu: Profile) -> Profile:
        return replace(cpu, vlen=self.vlen)

    def made_good(self, cpu: Profile) -> Profile:
        return replace(cpu, extensions=cpu.extensions | {"v"}, vlen=2 * self.vlen)


@dataclass(frozen=True)
class _SlowScalarAccess:
    name: str = "fast misaligned access"

    def is_of(self, cpu: Profile) -> bool:
        return cpu.misaligned_scalar != "fast"

    def given_to(self, cpu: Profile) -> Profile:
        return replace(cpu, misaligned_scalar="slow")

    def made_good(self, cpu: Profile) -> Profile:
        return replace(cpu, misaligned_scalar="fast")


@dataclass(frozen=True)
class _SlowVectorAccess:
    name: str = "fast misaligned vector access"

    def is_of(self, cpu: Profile) -> bool:
        return cpu.misaligned_vector != "fast"

    def given_to(self, cpu: Profile) -> Profile:
        return replace(cpu, misaligned_vector="slow")

    def made_good(self, cpu: Profile) -> Profile:
        return replace(cpu, misaligned_vector="fast")


_EXTENSIONS = [_NoExtension(name) for name, extension in table.EXTENSIONS.items() if extension.varied]
