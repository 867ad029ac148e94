"""Makes each run once, however many jobs and workers ask for it."""

import json
import re
import shutil
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from rvjdk.base import cache
from rvjdk.base.errors import RvjdkError
from rvjdk.check.plan import Plan, Run
from rvjdk.results import Result, Verdict

RESULTS_FILE = "results.json"
Suite = Callable[[Plan, Run, Path], list[Result]]


def once(plan: Plan, run: Run, perform: Suite) -> list[Result]:
    """The results of `run`. Its files stay in a folder of its own under the logs."""
    words = [
        run.suite,
        Path(run.test).stem,
        run.profile.name[:60],
        cache.key_of(run.test, run.profile.spec, run.stubs)[:6],
    ]
    folder = plan.logs / re.sub(r"[^A-Za-z0-9_-]+", "-", "-".join(filter(None, words)))
    file = folder / RESULTS_FILE
    with cache.locked(plan.logs / ".locks" / folder.name, quiet=True):
        if not file.is_file():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            try:
                results = perform(plan, run, folder)
            except (RvjdkError, OSError) as error:
                results = [Result(None, Verdict.ERROR, detail=str(error))]
            located = [replace(result, logs=str(folder)).to_json() for result in results]
            cache.write_atomically(file, json.dumps(located))
    return [Result.from_json(entry) for entry in json.loads(file.read_text())]
