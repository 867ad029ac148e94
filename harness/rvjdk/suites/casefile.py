"""Case files: one failing case with all its bytes, which replays without the rest of its suite."""

import json
from dataclasses import dataclass
from pathlib import Path

from rvjdk.base import cache, userfiles
from rvjdk.base.errors import BadInput
from rvjdk.check.plan import Plan
from rvjdk.intrinsics.registry import INTRINSICS
from rvjdk.riscv.profiles import Profile
from rvjdk.suites.api.case import ApiCase
from rvjdk.suites.stubs import casejson
from rvjdk.suites.stubs.case import Case
from rvjdk.suites.stubs.contracts import contract_of

FORMAT = 1


@dataclass(frozen=True)
class SavedCase:
    suite: str
    stub: str
    jdk: str
    cpu: str
    jvm_args: list[str]
    seed: int
    case: Case | ApiCase
    backend: str
    image: Path | None


def save(plan: Plan, profile: Profile, stub: str, case: Case | ApiCase, failure: str) -> Path:
    content = {
        "format": FORMAT,
        "suite": "stubs" if isinstance(case, Case) else "api",
        "stub": stub,
        "jdk": plan.target.jdk.argument,
        "cpu": plan.cpu_arguments.get(profile.name, profile.spec),
        "jvm_args": plan.target.jvm_args,
        "backend": plan.spec.backend,
        "image": plan.spec.image and str(plan.spec.image),
        "seed": plan.options.seed,
        "failure": failure,
        **(casejson.to_json(case) if isinstance(case, Case) else case.to_json()),
    }
    text = json.dumps(content, indent=1)
    file = plan.options.out / "cases" / f"{stub}-{case.length}-{cache.key_of(text)[:8]}.json"
    file.parent.mkdir(exist_ok=True)
    cache.write_atomically(file, text + "\n")
    return file


def load(file: Path) -> SavedCase:
    text = userfiles.read_text(file)
    try:
        data = json.loads(text)
        if data["format"] != FORMAT:
            raise BadInput(f"{file} has format {data['format']}, and this rvjdk reads case files of format {FORMAT}")
        if data["stub"] not in INTRINSICS or data["suite"] not in ("stubs", "api"):
            raise ValueError(f"the {data['suite']} suite has no stub {data['stub']}")
        case = casejson.from_json(data) if data["suite"] == "stubs" else ApiCase.from_json(data)
        if isinstance(case, Case):
            contract_of(data["stub"]).expected(case)
        where = str(data["jdk"]), str(data["cpu"]), list(map(str, data["jvm_args"]))
        machine = "system" if data["backend"] == "system" else "user", data["image"] and Path(data["image"])
        return SavedCase(data["suite"], data["stub"], *where, int(data["seed"]), case, *machine)
    except KeyError as error:
        raise BadInput(f"{file} is not a case file: it lacks {error}") from error
    except (ValueError, TypeError, IndexError, AttributeError, OverflowError) as error:
        raise BadInput(f"{file} is not a valid case file: {error}") from error
