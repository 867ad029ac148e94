"""Which of Debian's mirrors to use, and which keys must have signed it.

A host that is not Debian gets both from its own distribution, which ships them in two small packages.
"""

import datetime
import os
import re
import shutil
from pathlib import Path

from rvjdk.base import cache, process, ui
from rvjdk.base.errors import BadInput, HarnessError
from rvjdk.base.log import remove_tree, swallowed
from rvjdk.tools.debian import apt, hostpackages, hostsources, relocate

_HOST_ROOT = Path("/")
_KEYRING_PACKAGE, _KEYRING = "debian-archive-keyring", "usr/share/keyrings/debian-archive-keyring.gpg"
# Newer versions spell it in lower case.
_TEMPLATE_PACKAGE, _TEMPLATE = "python-apt-common", "usr/share/python-apt/templates/[Dd]ebian.info"
# The releases whose keyring may bring newer keys, newest first. Those of parts.toml are signed like the first two.
_RELEASES = ("forky", "trixie", "bookworm", "bullseye")


def find() -> apt.Archive:
    """It may use the network."""
    url, keyring = _given_mirror(), _given_keyring()
    if url and keyring:
        return apt.Archive(url, keyring)
    # Debian's keys change, so they are checked again on each day with downloads.
    key = cache.key_of(url, keyring, datetime.date.today())
    entry = cache.build_once(cache.root() / "apt" / f"origin-{key}", lambda side: _borrow(url, keyring, side))
    return apt.Archive(url or (entry / "mirror").read_text(), keyring or entry / "debian.gpg")


def describe() -> str:
    """What `find` will take. It uses no network."""
    url, keyring = _given_mirror(), _given_keyring()
    mirror = _without_password(url) if url else f"the one that this system's {_TEMPLATE_PACKAGE} names"
    keys = keyring or f"this system's {_KEYRING_PACKAGE}"
    return f"{mirror}, {apt.host_architecture()}, verified with {keys}"


def _given_mirror() -> str | None:
    """$RVJDK_DEBIAN_MIRROR, or the Debian archive that the host's apt uses."""
    if chosen := os.environ.get("RVJDK_DEBIAN_MIRROR", "").strip():
        if re.search(r"\s", chosen):
            raise BadInput(f"RVJDK_DEBIAN_MIRROR must be one URL, not {chosen!r}")
        return chosen
    apt.require()
    return hostsources.debian_mirror()


def _given_keyring() -> Path | None:
    """$RVJDK_DEBIAN_KEYRING, or that of a Debian host, which Debian keeps up to date."""
    if chosen := os.environ.get("RVJDK_DEBIAN_KEYRING"):
        if not (path := Path(chosen).absolute()).is_file():
            raise BadInput(f"no keyring at {path}, which RVJDK_DEBIAN_KEYRING names")
        return path
    is_current = hostsources.os_release().get("ID") == "debian" and (_HOST_ROOT / _KEYRING).is_file()
    return _HOST_ROOT / _KEYRING if is_current else None


def _borrow(url: str | None, keyring: Path | None, folder: Path) -> None:
    scratch = folder / "scratch"
    if url is None:
        url = _mirror_in(_host_file(_TEMPLATE_PACKAGE, _TEMPLATE, scratch, "RVJDK_DEBIAN_MIRROR"))
        (folder / "mirror").write_text(url)
        ui.notice(f"Debian's mirror is {_without_password(url)}, as this system's {_TEMPLATE_PACKAGE} says.")
    if keyring is None:
        shipped = _host_file(_KEYRING_PACKAGE, _KEYRING, scratch, "RVJDK_DEBIAN_KEYRING")
        ui.notice(f"Debian's keys come from this system's {_KEYRING_PACKAGE}.")
        shutil.copyfile(_renewed(apt.Archive(url, shipped), scratch).keyring, folder / "debian.gpg")
    remove_tree(scratch)


def _host_file(package: str, pattern: str, scratch: Path, setting: str) -> Path:
    for file in _HOST_ROOT.glob(pattern):
        return file
    try:
        return _file_in(hostpackages.unpack(package, scratch), pattern)
    except HarnessError as error:
        raise HarnessError(f"{error}; install {package}, or set {setting}") from error


def _file_in(root: Path, pattern: str) -> Path:
    """In a package that was unpacked at `root`. Newer keyrings are behind a link."""
    relocate.fix_symlinks(root)
    for file in root.glob(pattern):
        return file
    raise HarnessError(f"the package has no /{pattern}")


def _mirror_in(template: Path) -> str:
    """The template also names the archive of security updates."""
    found = re.search(r"(?m)^BaseURI:\s*(\S+/debian/?)\s*$", template.read_text(errors="replace"))
    if not found:
        raise BadInput(f"{template} names no Debian mirror: set RVJDK_DEBIAN_MIRROR to the URL of one")
    return found[1]


def _renewed(archive: apt.Archive, scratch: Path) -> apt.Archive:
    """A long-term release's keys may be too old for Debian's current suites.

    Debian's updates bring each release the keys of the next. So the newest release that the keys at hand vouch for has
    a newer keyring, and apt checks every step, as in an upgrade of Debian.
    """
    candidates = list(_RELEASES)
    while failure := _check(archive, *_RELEASES[:2]):
        release = next((one for one in candidates if not _check(archive, one)), None)
        if release is None:
            # A mirror of stable alone is enough for a JDK of the user's own.
            if _RELEASES[1] not in candidates and not _check(archive, _RELEASES[1]):
                break
            raise HarnessError(f"{failure}; if the keys are too old, set RVJDK_DEBIAN_KEYRING to newer ones")
        archive = apt.Archive(archive.url, _keyring_of(archive, release, scratch / release))
        ui.notice(f"Took newer keys from Debian {release}'s {_KEYRING_PACKAGE}, which the older keys vouch for.")
        candidates = candidates[: candidates.index(release)]
    return archive


def _check(archive: apt.Archive, *suites: str) -> HarnessError | None:
    """Why these suites cannot be trusted, if so."""
    try:
        apt.Index(archive, suites, apt.SIGNATURES).update()
    except HarnessError as error:
        swallowed(error)
        return error
    return None


def _keyring_of(archive: apt.Archive, release: str, folder: Path) -> Path:
    folder.mkdir(parents=True)
    index = apt.Index(archive, [release], apt.host_architecture())
    index.update()
    if not (versions := index.versions(_KEYRING_PACKAGE)):
        raise HarnessError(f"Debian {release} has no {_KEYRING_PACKAGE}")
    index.download([apt.Package(_KEYRING_PACKAGE, versions[0])], folder, f"the keys of Debian {release}")
    process.check(["dpkg-deb", "--extract", next(folder.glob("*.deb")), folder / "root"])
    return _file_in(folder / "root", _KEYRING)


def _without_password(url: str) -> str:
    return url.partition("://")[2].rpartition("@")[2] or url
