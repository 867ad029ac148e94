"""Finds the mistakes in a user's stubs before a suite runs, so that none becomes a verdict on the JDK."""

from collections.abc import Iterable
from pathlib import Path

from rvjdk.base import ui
from rvjdk.base.errors import BadInput, unknown
from rvjdk.intrinsics import Stub, registry, userfile
from rvjdk.intrinsics.kit import mistakes, validation
from rvjdk.jvm.target import Target, known_flags
from rvjdk.riscv.profiles import Catalog
from rvjdk.suites import seedcache
from rvjdk.suites.api import cases
from rvjdk.suites.registry import SUITES
from rvjdk.suites.stubs import batch


def vet(stubs: Iterable[str], seed: int = 1) -> None:
    for stub in _own(stubs):
        _require_sound_defects(stub)

        def try_on_the_host(folder: Path, stub: Stub = stub) -> None:
            with ui.progress(f"Computing the expected values of {stub.name}"):
                validation.vet(stub, seed, twin=userfile.load_all(registry.user_files()).get(stub.name))
                batch.standard(stub.name, seed)
                cases.standard_file(stub.name, seed)
            (folder / "vetted").touch()

        seedcache.of_stub(seed, "vetted", stub.name, try_on_the_host)


def _require_sound_defects(stub: Stub) -> None:
    """One that names no real suite or setting would never match."""
    for defect in stub.defects:
        for suite in defect.symptoms:
            if suite not in SUITES:
                raise mistakes.in_member(stub, "defects", str(unknown("suite", str(suite), SUITES)), quoted=str(suite))
        try:
            defect.control(Catalog.built_in().cpu("max"))
        except BadInput as error:
            raise mistakes.in_member(stub, "defects", f"vanishes_with: {error}", quoted="vanishes_with") from error


def require_switches(target: Target, generated: Iterable[str]) -> None:
    for stub in _own(generated):
        if stub.switch and stub.switch not in known_flags(target):
            near = [flag for flag in sorted(known_flags(target)) if flag.startswith("Use")]
            problem = str(unknown("JVM flag", stub.switch, near)).partition(": choose from")[0]
            raise mistakes.in_member(stub, "switch", problem)


def _own(names: Iterable[str]) -> list[Stub]:
    return [stub for stub in map(registry.stubs().__getitem__, names) if mistakes.is_users(stub)]
