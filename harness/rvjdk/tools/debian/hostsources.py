"""Finding Debian's archive among the host's apt sources. Vendors publish under Debian's suite names too."""

import functools
import os
import platform
import re
import threading

from rvjdk.base import process
from rvjdk.base.log import swallowed

_DEBIAN_SUITES = re.compile(r"bullseye|bookworm|trixie|forky|duke|sid|(old)*stable|testing|unstable")
_USUAL_PLACE = re.compile(r"^\w+://[^/]+/debian/?$|^mirror\+")
_asking = threading.Lock()


def debian_mirror() -> str | None:
    """apt takes half a second to say, so downloads that begin together ask it once."""
    with _asking:
        return _find(os.environ.get("APT_CONFIG"))


@functools.cache
def _find(configuration: str | None) -> str | None:
    """The best evidence first: the archive's own layout, then its Release file, then the kind of host."""
    sources = _listed("$(RELEASE)", "--no-release-info")
    candidates = [(uri, suite) for uri, suite in sources if _DEBIAN_SUITES.fullmatch(suite) and "cdrom:" not in uri]
    candidates.sort(key=lambda source: not _USUAL_PLACE.search(source[0]))
    for uri, suite in candidates:
        if (uri, f"{suite}-updates") in sources:
            return uri
    # apt knows an origin only after `apt-get update`.
    origins = dict(_listed("$(ORIGIN)"))
    for uri, _ in candidates:
        if origins.get(uri) == "Debian":
            return uri
    host = os_release()
    if host.get("ID") != "debian":
        return None
    # Vendors like the name `stable`, since they build once for every release.
    candidates.sort(key=lambda source: (source[0] in origins, source[1] == "stable"))
    has_ubuntu = any("ubuntu" in uri for uri, _ in sources)
    for uri, suite in candidates:
        if suite == host.get("VERSION_CODENAME") or not (has_ubuntu or uri in origins):
            return uri
    return None


def _listed(field: str, *options: str) -> list[tuple[str, str]]:
    """Each source's URL with one more field, where apt has a value for it."""
    listing = process.check(["apt-get", "indextargets", *options, "--format", f"$(REPO_URI) {field}"])
    rows = [line.partition(" ") for line in listing.splitlines()]
    return [(uri, value) for uri, _, value in rows if value not in ("", field)]


def os_release() -> dict[str, str]:
    try:
        return platform.freedesktop_os_release()
    except OSError as error:
        swallowed(error)
        return {}
