"""A package of the host's own distribution, fetched without root. The host's apt checks it with the host's keys."""

from pathlib import Path

from rvjdk.base import process, ui
from rvjdk.base.errors import HarnessError


def unpack(name: str, folder: Path) -> Path:
    """Gives the root of its files. `folder` is for scratch, and serves several calls."""
    downloads, root, lists = folder / name, folder / f"{name}-root", folder / "lists"
    downloads.mkdir(parents=True)
    settings = f'Dir::Cache "{folder}"; APT::Sandbox::User "root"; Debug::NoLocking "true";\n'
    own_lists = f'Dir::State::lists "{lists}";\n#clear APT::Update;\n#clear Acquire::Languages;\n'

    def run(*words: str) -> process.Finished:
        (folder / "apt.conf").write_text(settings + (own_lists if lists.exists() else ""), errors="surrogateescape")
        return process.run(["apt-get", "--config-file", folder / "apt.conf", *words], cwd=downloads)

    finished = run("download", name)
    if finished.status != 0 and not lists.exists():
        # The host's lists are stale or, in a container, absent. One source that fails need not matter.
        (lists / "partial").mkdir(parents=True)
        with ui.progress("Reading this system's package index"):
            run("update", "--option", "Acquire::Languages=none")
        finished = run("download", name)
    if finished.status != 0:
        raise HarnessError(f"cannot get this system's package {name}: {finished.last_lines(1)}")
    process.check(["dpkg-deb", "--extract", next(downloads.glob("*.deb")), root])
    return root
