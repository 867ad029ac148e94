"""Whether Debian's QEMU and the strict one give the same verdicts, on the profiles of `quick` that trap nothing.

Usage: .venv/bin/python benchmarks/both_qemus.py
"""

import sys

from stopwatch import OUT, RVJDK, cost_of

from rvjdk.report import model
from rvjdk.riscv.profiles import Catalog


def verdicts(qemu: str, cpus: list[str]) -> set[tuple[str, ...]]:
    print(f"{qemu}: {cost_of([*RVJDK, 'check', '--qemu', qemu, *cpus, '--out', OUT / f'qemu-{qemu}'])}", flush=True)
    return {
        tuple(map(str, (r.profile, r.suite, r.test, r.routine, r.verdict, r.kind, r.defect)))
        for r in model.load(OUT / f"qemu-{qemu}").results
    }


if __name__ == "__main__":
    quick = Catalog().select([], ["quick"])
    chosen = [f"--cpu={p.name}" for p in quick if "trap" not in (p.misaligned_scalar, p.misaligned_vector)]
    debian, strict = verdicts("debian", chosen), verdicts("strict", chosen)
    print(f"{len(debian & strict)} verdicts on {len(chosen)} profiles are the same")
    odd = [f"only {'debian' if one in debian else 'strict'}: {' '.join(one)}" for one in sorted(debian ^ strict)]
    sys.exit("\n".join(odd) or 0)
