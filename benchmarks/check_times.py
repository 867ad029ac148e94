"""The cost and the verdicts of the checks that docs/figures.md quotes. Their reports stay in rvjdk-out/benchmarks.

Usage: [IMAGE=BUILDROOT IMAGE] .venv/bin/python benchmarks/check_times.py [NAME...]
"""

import os
import subprocess

from stopwatch import OUT, RVJDK, chosen, cost_of

from rvjdk.report import headline, model, remarks

PATCHED = "--jdk patched --strict"
CHECKS = {
    **{f"plain-{jdk}": f"--jdk {jdk}" for jdk in ("21", "25", "26", "27", "28", "patched")},
    "one-profile": "--cpu zvkn --suite stubs",
    "timing": f"{PATCHED} --cpu max,vlen=256 --suite timing",
    "timing-stubs": f"{PATCHED} --cpu max,vlen=256 --suite stubs",
    "library": "--cpu rva23 --stub library",
    "flags": "--cpu zvkn --suite flags",
    "quick": "--matrix quick --qemu debian --suite stubs,api",
    "quick-system": "--matrix quick --suite stubs,api --backend system",
    "jtreg": "--cpu zvkn --suite jtreg",
    "core-jtreg": "--matrix core --suite jtreg",
    "full-stubs": "--matrix full --suite stubs",
    "patched": f"{PATCHED} --cpu vcrypto --require core --suite stubs,api,jtreg",
    "patched-crypto": f"{PATCHED} --cpu max,vlen=256 --require crypto --suite stubs,api",
    "patched-groups": f"{PATCHED} --cpu max,vlen=256 --suite jtreg --group biginteger,sha3,mlkem,mldsa,p256",
    "patched-quick": f"{PATCHED} --matrix quick --suite stubs",
    "patched-all": f"{PATCHED} --matrix quick --stub all --suite stubs,api,timing,flags",
    "patched-full": f"{PATCHED} --matrix full --suite stubs",
    "patched-core": f"{PATCHED} --matrix core --suite api,jtreg",
    "patched-upstream": f"{PATCHED} --cpu max,vlen=256 --suite jtreg --group all --upstream",
    "fastdebug": "--strict --matrix quick --suite stubs,api",
}
ON_THE_IMAGE = {
    "image-stubs": f"{PATCHED} --matrix core --suite stubs",
    "image-api": f"{PATCHED} --matrix quick --suite api",
    "image-jtreg": f"{PATCHED} --cpu vcrypto --suite jtreg",
}


def measure(name: str, arguments: list[str]) -> str:
    if name == "fastdebug":
        arguments += ["--jdk", subprocess.check_output([*RVJDK, "build-jdk", "--debug"], text=True).strip()]
    cost = cost_of([*RVJDK, "check", "--fresh", *arguments, "--out", OUT / name])
    report = model.load(OUT / name)
    size = f"report.html has {(OUT / name / 'report.html').stat().st_size / 1e6:.1f} MB"
    return "; ".join([f"{name}: {cost}", headline.compose(report), *remarks.coverage(report), size])


if __name__ == "__main__":
    checks = {name: text.split() for name, text in CHECKS.items()}
    if image := os.environ.get("IMAGE"):
        checks |= {name: [*text.split(), "--image", image] for name, text in ON_THE_IMAGE.items()}
    for name in chosen(checks):
        print(measure(name, checks[name]), flush=True)
