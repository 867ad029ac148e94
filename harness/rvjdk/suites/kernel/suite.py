"""The kernel suite's tests, by name."""

import time
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

from rvjdk.intrinsics import registry
from rvjdk.jvm import guestcode
from rvjdk.results import Result
from rvjdk.suites.context import Context
from rvjdk.suites.kernel import detection, interruption
from rvjdk.suites.protocol import Run, Sharing, SuiteTest, Trait

_TESTS = {"detection": detection.perform, "interruption": interruption.perform}


class KernelSuite:
    name: ClassVar[str] = "kernel"
    sharing: ClassVar[Sharing] = Sharing.NOTHING
    traits: ClassVar[Trait] = Trait.JUDGES_RESULTS | Trait.NEEDS_KERNEL
    cost: ClassVar[int] = 5

    def tests(self, context: Context, stubs: tuple[str, ...]) -> list[SuiteTest]:
        guestcode.classes()
        stubs = tuple(stub for stub in stubs if not registry.is_library(stub))
        return [SuiteTest("detection", "detection", stubs, ()), SuiteTest("interruption", "interruption", stubs, stubs)]

    def run(self, context: Context, run: Run, folder: Path) -> list[Result]:
        started = time.monotonic()
        results = _TESTS[run.test](context, run.profile, context.present(run.profile, run.stubs), folder)
        return [replace(result, seconds=(time.monotonic() - started) / len(results)) for result in results]
