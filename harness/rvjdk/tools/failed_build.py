"""Why `build-jdk` has just failed. In `--jdk "$(rvjdk build-jdk)"` the shell drops its status, and passes on ''."""

import json
import os
import time
from pathlib import Path

from rvjdk.base import cache
from rvjdk.base.errors import BadInput, HarnessError, RvjdkError
from rvjdk.base.log import ignoring

_FORMAT = 1
# After that, an empty --jdk more likely has another cause.
_FRESH_SECONDS = 60


def _note() -> Path:
    """The two commands share their shell's session, and other terminals have their own."""
    return cache.root() / "failed-builds" / f"{os.getsid(0)}.json"


def remember(error: RvjdkError) -> None:
    with ignoring(OSError, BadInput):
        _note().parent.mkdir(parents=True, exist_ok=True)
        record = {"format": _FORMAT, "is_bad_input": isinstance(error, BadInput), "message": str(error)}
        cache.write_atomically(_note(), json.dumps(record))


def forget() -> None:
    with ignoring(OSError, BadInput):
        _note().unlink(missing_ok=True)


def error_for_empty_jdk() -> RvjdkError:
    """The build's own error, with its exit status, if there is one."""
    with ignoring(OSError, ValueError, KeyError, TypeError):
        record = json.loads(_note().read_bytes())
        if record["format"] == _FORMAT and time.time() - _note().stat().st_mtime < _FRESH_SECONDS:
            kind = BadInput if record["is_bad_input"] else HarnessError
            return kind(f"--jdk is empty, because build-jdk failed: {record['message']}")
    return BadInput("--jdk is empty: give a folder, a tarball, a release number or `patched`")
