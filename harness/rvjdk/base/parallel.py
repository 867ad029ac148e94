"""Running a few long tasks at once, such as downloads."""

import queue
import threading
from collections.abc import Callable, Sequence

from rvjdk.base import ui


def run_all(title: str, tasks: Sequence[Callable[[], object]]) -> None:
    """Raises the first error, once all have ended. Ctrl-C does not wait for them: their children end with rvjdk."""
    ended: queue.SimpleQueue[Exception | None] = queue.SimpleQueue()

    def run(task: Callable[[], object]) -> None:
        try:
            task()
        except Exception as error:
            ended.put(error)
        else:
            ended.put(None)

    errors = []
    with ui.progress(title, len(tasks)) as update:
        for task in tasks:
            threading.Thread(target=run, args=(task,), daemon=True).start()
        for done in range(1, len(tasks) + 1):
            if error := ended.get():
                errors.append(error)
            update(done)
    if errors:
        raise errors[0]
