"""A plan as bytes, for pytest's workers. They may run on another host, with another version of Python."""

import io
import pickle
from pathlib import Path

from rvjdk.check.plan import Plan
from rvjdk.intrinsics import registry

_PROTOCOL = 5


def _path(text: str) -> Path:
    """The module of pathlib's own classes differs between versions."""
    return Path(text)


def dumps(plan: Plan) -> bytes:
    stream = io.BytesIO()
    pickler = pickle.Pickler(stream, _PROTOCOL)
    pickler.dispatch_table = {type(Path()): lambda path: (_path, (str(path),))}
    pickler.dump(plan)
    return stream.getvalue()


def loads(data: bytes) -> Plan:
    """It also loads the user's intrinsics, as they were when the check started."""
    plan: Plan = pickle.loads(data)
    registry.use(plan.user_files)
    return plan
