"""A plan as bytes, for the workers. They may run on another host, with another version of Python."""

import io
import pickle
from collections.abc import Iterable
from pathlib import Path

from rvjdk.check.plan import Job, Plan
from rvjdk.intrinsics import registry

_PROTOCOL = 5


def _path(text: str) -> Path:
    """The module of pathlib's own classes differs between versions."""
    return Path(text)


def dumps(plan: Plan, pending: Iterable[str] = ()) -> bytes:
    """`pending` has the keys of the jobs to run."""
    stream = io.BytesIO()
    pickler = pickle.Pickler(stream, _PROTOCOL)
    pickler.dispatch_table = {type(Path()): lambda path: (_path, (str(path),))}
    pickler.dump((plan, set(pending)))
    return stream.getvalue()


def loads(data: bytes) -> tuple[Plan, list[Job]]:
    """The plan and the jobs to run. It also loads the user's intrinsics, as they were when the check started."""
    plan, pending = pickle.loads(data)
    registry.use(plan.request.intrinsics)
    return plan, [job for job in plan.jobs if job.key in pending]
