"""A job's stubs are dealt to a JVM on each idle core."""

from types import SimpleNamespace

import pytest

from rvjdk.suites.stubs import execution


@pytest.mark.parametrize(("idle_cores", "batches", "jvms"), [(0, 20, 1), (1, 7, 1), (1, 8, 2), (2, 17, 3), (7, 13, 3)])
def test_each_batch_runs_once_and_keeps_its_place(monkeypatch, tmp_path, idle_cores, batches, jvms):
    ran, folders = [], set()

    def execute(context, profile, work, folder):
        ran.extend(batch.name for batch in work)
        folders.add(folder)
        return {batch.name: batch for batch in work}

    monkeypatch.setattr(execution, "execute", execute)
    work = [SimpleNamespace(name=number) for number in range(batches)]
    assert execution.execute_on_idle_cores(SimpleNamespace(idle_cores=idle_cores), None, work, tmp_path) == work
    assert (sorted(ran), len(folders)) == (list(range(batches)), jvms)
    assert not any(folder in other.parents for folder in folders for other in folders)
