"""Proves each stub on one profile against its specification."""

import time
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

from rvjdk.intrinsics import registry
from rvjdk.results import Result
from rvjdk.suites.context import Context
from rvjdk.suites.protocol import Run, Sharing, SuiteTest, Trait


class ProofSuite:
    name: ClassVar[str] = "proof"
    sharing: ClassVar[Sharing] = Sharing.EACH_STUB
    traits: ClassVar[Trait] = Trait.DEFAULT | Trait.PROVES | Trait.NEEDS_ONLY_CLOSURES
    cost: ClassVar[int] = 5

    def tests(self, context: Context, stubs: tuple[str, ...]) -> list[SuiteTest]:
        own = tuple(stub for stub in stubs if not registry.is_library(stub))
        return [SuiteTest("", "specification", own, own)] if own and context.replay is None else []

    def run(self, context: Context, run: Run, folder: Path) -> list[Result]:
        # The prover and z3 are slow to load, and every command loads this module.
        from rvjdk.suites.proof import verdicts

        results = []
        for name in context.present(run.profile, run.stubs):
            started = time.monotonic()
            own = verdicts.results_for(
                context, run.profile, registry.stubs()[name], folder if context.is_isolated else folder / name
            )
            results += [replace(result, seconds=(time.monotonic() - started) / len(own)) for result in own]
        return results
