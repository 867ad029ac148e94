"""`stubs` and `proof` on a real JDK that has a rare fault in each family of stubs, and right rewrites of others.

Usage: .venv/bin/python benchmarks/rare_faults.py [faults] [rewrites]

No fault has a branch, and each is wrong for one value of 32 bits or more. `stubs` must pass it, `proof` must refute
it, and the saved case must fail again by itself. Each rewrite must be proved. The patched JDK has no stub for
Curve25519, which is left to tests/e2e/test_proof_compiled.py.
"""

import json
import re
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from stopwatch import OUT, RVJDK, chosen, cost_of, print_table

PATCH = Path(__file__).parents[1] / "tests/data/faults/rare-faults.patch"
RESULTS = OUT.absolute() / "rare-faults"
# ChaCha20 has only one stub. It is rewritten where the CPU has Zvbb, and faulty elsewhere.
CPU, WITHOUT_ZVBB = "max,vlen=256", "rv64gcv,vlen=256"
NAMED = re.compile(r"parts from the specification at \S+ (\S+)")


class Fault(NamedTuple):
    """`mnemonics` are those of the fault's own instructions that a refutation may name."""

    family: str
    stub: str
    what: str
    mnemonics: tuple[str, ...]
    cpu: str = CPU


_SCALAR, _VECTOR = ("seqz",), ("vminu.vx", "vxor.vi")
FAULTS = (
    Fault("checksums", "updateBytesCRC32C", "32 bits after the whole words", _SCALAR),
    Fault("Poly1305", "poly1305_processBlocks", "64 bits of the reduced product", _SCALAR),
    Fault("GHASH", "ghash_processBlocks", "64 bits of the hash, with no comparison", ("srli",)),
    Fault("AES block", "aescrypt_encryptBlock", "64 bits after round 5, by a masked XOR", ("vmseq.vx",)),
    Fault("AES-ECB", "electronicCodeBook_decryptAESCrypt", "64 bits of plain text", _VECTOR),
    Fault("AES-CBC", "cipherBlockChaining_encryptAESCrypt", "64 bits before the last round", _VECTOR),
    Fault("AES-CTR", "counterMode_AESCrypt", "64 bits of key stream", _VECTOR),
    Fault("AES-GCM", "galoisCounterMode_AESCrypt", "64 bits of key stream", _VECTOR),
    Fault("ChaCha20", "chacha20Block", "a sum of 32 bits saturates after a double round", ("vsaddu.vv",), WITHOUT_ZVBB),
    Fault("digests", "sha1_implCompress", "32 bits in round 50", _SCALAR),
    Fault("Base64", "base64_encodeBlock", "8 letters of the output", _VECTOR),
    Fault("BigInteger", "mulAdd", "one sum of 64 bits loses its carry", ("snez", "sub")),
    Fault("SHA-3", "sha3_implCompress", "64 bits in round 9", _SCALAR),
    Fault("ML-KEM", "kyberNtt", "4 differences of butterflies", _VECTOR),
    Fault("ML-DSA", "dilithiumAlmostInverseNtt", "2 products of butterflies", _VECTOR),
    Fault("P-256", "intpoly_montgomeryMult_P256", "52 bits before the last subtraction", _SCALAR),
)
REWRITES = {
    "md5_implCompress": "sums in place of disjoint ORs",
    "md5_implCompressMB": "sums in place of disjoint ORs",
    "bigIntegerLeftShiftWorker": "a vector sum in place of a disjoint OR",
    "chacha20Block": "Zvbb's rotations, and the quarter rounds in another order",
    "double_keccak": "two rounds in each turn, and the rows of one backwards",
    "kyberInverseNtt": "an unrolled loop",
    "dilithiumAlmostNtt": "an unrolled loop",
}

Result = dict[str, Any]


def build() -> str:
    return subprocess.check_output([*RVJDK, "build-jdk", "--patch", PATCH], text=True).strip()


def check(name: str, *arguments: object) -> dict[str, Result]:
    """For each stub, a result that is no pass, if it has one."""
    out = RESULTS / name
    cost = cost_of([*RVJDK, "check", "--fresh", "--out", out, *arguments], statuses=(0, 1, 3))
    print(f"{name}: {cost}", flush=True)
    results = json.loads((out / "report.json").read_text())["results"]
    return {result["routine"]: result for result in sorted(results, key=lambda result: result["verdict"] != "pass")}


def check_stubs(name: str, home: str, suite: str, cpu: str, stubs: Iterable[str]) -> dict[str, Result]:
    choice = ["--jdk", home, "--cpu", cpu, "--suite", suite, "--stub", ",".join(stubs), "--seed", 1]
    return check(f"{name}-{suite}-{cpu.partition(',')[0]}", *choice)


def verdict_of(result: Result) -> str:
    return " ".join(filter(None, [result["verdict"], result["kind"]]))


def named_mnemonic(result: Result) -> str | None:
    found = NAMED.search(result["detail"])
    return found[1].removeprefix("c.") if found else None


def faults(home: str) -> bool:
    rows, are_right = [], []
    for cpu in (CPU, WITHOUT_ZVBB):
        own = {fault.stub: fault for fault in FAULTS if fault.cpu == cpu}
        tests, proofs = (check_stubs("faults", home, suite, cpu, own) for suite in ("stubs", "proof"))
        for stub, fault in own.items():
            proof, named = proofs[stub], named_mnemonic(proofs[stub])
            again = verdict_of(check(f"case-{stub}", "--case", proof["case"])[stub]) if proof.get("case") else "no case"
            verdicts = [verdict_of(tests[stub]), verdict_of(proof), again]
            is_refuted = verdicts == ["pass", "fail wrong-result", "fail wrong-result"]
            are_right.append(is_refuted and named in (None, *fault.mnemonics))
            rows.append([fault.family, stub, fault.what, *verdicts, named or "none"])
    print_table(["family", "stub", "wrong for one value of", "`stubs`", "`proof`", "`--case`", "instruction"], rows)
    return all(are_right)


def rewrites(home: str) -> bool:
    proofs = check_stubs("rewrites", home, "proof", CPU, REWRITES)
    rows = [[stub, what, proofs[stub]["detail"].partition("\n")[0]] for stub, what in REWRITES.items()]
    print_table(["stub", "rewrite", "`proof`"], rows)
    return all(proofs[stub]["verdict"] == "pass" for stub in REWRITES)


if __name__ == "__main__":
    steps = {step.__name__: step for step in (faults, rewrites)}
    names = chosen(steps)
    built = build()
    if missed := [name for name in names if not steps[name](built)]:
        sys.exit(f"missed the target: {', '.join(missed)}")
