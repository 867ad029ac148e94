"""From a request to a JDK's folder: look it up by content, or else build it and keep it."""

import json
import re
import shlex
from collections.abc import Set
from dataclasses import dataclass
from pathlib import Path

from rvjdk.base import cache, pruning, resources, ui
from rvjdk.base.errors import BadInput, RvjdkError
from rvjdk.base.log import ignoring, remove_tree
from rvjdk.tools import jdk, toolchain
from rvjdk.tools.build import (
    boot_jdk,
    compiled,
    diagnosis,
    image,
    line_tables,
    outside_stubs,
    patches,
    settings,
    tools,
    tree,
)
from rvjdk.tools.build.choices import Choices, read_choices
from rvjdk.tools.build.patches import Patch
from rvjdk.tools.build.workspace import ConfigureFailed, StepFailed, Workspace
from rvjdk.tools.debian import parts

# The release that the series is written against.
RELEASE = 26
_WITH_SOURCE_IN_DEBIAN = (RELEASE, 27)
RECORD = "rvjdk-build.json"
_CLASSES = "class_library_source"
_KEPT_JDKS = 10
_KEPT_DEBUG_JDKS = 3
_KEPT_SOURCE_WORKSPACES = 4
_KEPT_OTHER_WORKSPACES = 3


@dataclass(frozen=True)
class Request:
    """Paths are absolute. The series applies to Debian's source only, never to `source`."""

    patches: tuple[Path, ...] = ()
    series: bool = True
    source: Path | None = None
    boot_jdk: Path | None = None
    debug: bool = False
    configure: tuple[str, ...] = ()
    """The user's own options for configure."""

    @property
    def choices(self) -> Choices:
        return read_choices(self.debug, self.configure)

    @property
    def workspace_name(self) -> str:
        """Requests with the same name share a workspace, because their sources differ little."""
        if self.source:
            base = f"source-{cache.key_of(str(self.source))}"
        elif self.series:
            base = f"series-{RELEASE}"
        else:
            base = f"stock-{RELEASE}"
        chosen = self.choices
        # Other options mean another configuration, which would empty the workspace at each change.
        own = f"-with-{cache.key_of(chosen.options)}" if chosen.options else ""
        return f"{base}-{'debug' if chosen.is_debug else 'release'}{own}"

    @property
    def workspace_folder(self) -> Path:
        return tools.area() / "work" / self.workspace_name

    @property
    def jdks_folder(self) -> Path:
        """Where the JDKs that were built in this request's workspace are kept."""
        return tools.area() / "jdks" / self.workspace_name

    def load_patches(self) -> list[Patch]:
        """All that apply, in order."""
        loaded = []
        if self.series and not self.source:
            loaded = patches.series(resources.data_folder("jdk-patches"))
        return loaded + [patches.load(path) for path in self.patches]


@dataclass(frozen=True)
class _Inputs:
    """What a request's files held at one moment. `entry` is named after all of it."""

    patches: list[Patch]
    source: tree.Tree | None
    entry: Path


def build(request: Request, source: tree.Tree | None = None) -> Path:
    """The JDK's home. It never changes, and stays at least until this process ends.

    `source` stands for what the request's folder holds now: one of its commits, say.
    """
    inputs = _read(request, source)
    if not cache.hold(inputs.entry):
        tools.require_plain(tools.area(), "the cache's path", "set RVJDK_CACHE")
        folder = request.workspace_folder
        with cache.locked(folder):
            # The wait may have been long: the files may differ now, or another run may have built them.
            inputs = _read(request, source)
            if not cache.hold(inputs.entry):
                try:
                    _build(request, inputs, folder)
                except RvjdkError:
                    for good in pruning.newest_first(request.jdks_folder.glob("*"))[:1]:
                        ui.notice(f"The last good JDK is still at {good / 'jdk'}")
                    raise
                cache.hold(inputs.entry)
                _clean_up(request)
    return inputs.entry / "jdk"


def compiled_files(request: Request, source: tree.Tree) -> frozenset[str]:
    """The source files that went into the JDK of `build(request, source)`."""
    home = build(request, source)
    if (recorded := compiled.load(home.parent)) is not None:
        return recorded
    # The JDK is from before such lists were kept, and the workspace may have built others since.
    is_full = _CLASSES in json.loads((home / RECORD).read_bytes())
    with cache.locked(request.workspace_folder):
        inputs, boot = _read(request, source), choose_boot_jdk(request.boot_jdk, source)
        workspace = _make(request, inputs, source, boot, request.workspace_folder, is_full=is_full)
        classes = compiled.find_in_class_library(workspace) if is_full else _in_debians_class_library(source)
        names = compiled.find_in_hotspot(workspace) | classes
    compiled.save(home.parent, names)
    return frozenset(names)


def _read(request: Request, given: tree.Tree | None) -> _Inputs:
    chosen, applied = request.choices, request.load_patches()
    boot = request.boot_jdk and (str(request.boot_jdk), boot_jdk.check(request.boot_jdk))
    source = given or (scan(request.source) if request.source else None)
    base = source.hashes if source else parts.fetch("jdk", RELEASE).version
    key = cache.key_of(base, [patch.content for patch in applied], boot, settings.cache_key_parts(chosen))
    return _Inputs(applied, source, request.jdks_folder / key)


def is_built(request: Request) -> bool:
    return cache.is_usable(_read(request, None).entry)


def scan(folder: Path) -> tree.Tree:
    require_tree(folder)
    return tree.scan(folder)


def require_tree(folder: Path) -> None:
    if not folder.is_dir():
        raise BadInput(f"--source {folder}: no such folder")
    if name := missing_part(folder):
        raise BadInput(f"--source {folder} is not the top of an OpenJDK tree for riscv64: it has no {name}")


def missing_part(folder: Path) -> str | None:
    needed = ("configure", tree.VERSION_FILE, "make/autoconf/jvm-features.m4", "src/hotspot/cpu/riscv")
    return next((name for name in needed if not (folder / name).exists()), None)


def _build(request: Request, inputs: _Inputs, folder: Path) -> None:
    sources = patches.apply(inputs.source or stock_source(), inputs.patches)
    release = int(sources.setting("VERSION_FEATURE"))
    if release < jdk.OLDEST_RELEASE:
        raise BadInput(f"{sources.root} is JDK {release}; rvjdk builds {jdk.OLDEST_RELEASE} and later")
    boot = choose_boot_jdk(request.boot_jdk, sources)
    classes = cache.key_of([item for item in sources.hashes.items() if not tree.is_hotspot(item[0])], str(boot))
    classes = cache.key_of(classes, settings.cache_key_parts(request.choices))
    donor = _earlier_image(request, classes)
    debian_jdk = None if donor else _reusable_debian_jdk(sources, release, request.choices)
    if debian_jdk:
        donor = toolchain.java_home_in(debian_jdk.root)
    workspace = _make(request, inputs, sources, boot, folder, is_full=donor is None)

    def assemble(side: Path) -> None:
        home = side / "jdk"
        if donor:
            image.with_new_hotspot(donor, workspace.libjvm, home)
        else:
            image.from_full_image(workspace.image, home)
        if request.choices.symbols == "none":
            line_tables.set_aside(home / "lib/server/libjvm.so", workspace.tools)
        else:
            image.add_symbols(workspace.libjvm, request.choices.symbols, home)
        line_tables.keep_source(sources, _without_users_patches(request, inputs, sources), side)
        record = {
            "format": 1,
            "test_root": request.source and str(request.source),
            "class_library": f"Debian's {debian_jdk.version}" if debian_jdk else "built",
            "patches": [str(patch.path) for patch in inputs.patches],
            "debug": request.choices.is_debug,
            "configure": request.configure,
            "compiled_in": str(workspace.sources.folder),
        }
        if not debian_jdk:
            record[_CLASSES] = classes
        # The donor's record is a hard link here, and must not be written to.
        cache.write_atomically(home / RECORD, json.dumps(record, indent=1) + "\n")
        image.dump_class_archive(home)
        how = str(boot), settings.cache_key_parts(request.choices)
        outside_stubs.save(side, outside_stubs.summarise(sources, how, home / "lib/server/libjvm.so"))
        # Only a review asks for the list, and it reviews trees.
        if request.source:
            if debian_jdk:
                library: Set[str] | None = _in_debians_class_library(sources)
            elif donor:
                library = _in_earlier_class_library(donor)
            else:
                library = compiled.find_in_class_library(workspace)
            if library is not None:
                compiled.save(side, compiled.find_in_hotspot(workspace).union(library))

    # Whatever is hidden here is left from earlier runs, since the caller holds the workspace's lock.
    for leftover in request.jdks_folder.glob(".*"):
        if leftover.is_dir():
            remove_tree(leftover)
        else:
            leftover.unlink(missing_ok=True)
    cache.build_once(inputs.entry, assemble)


def _without_users_patches(request: Request, inputs: _Inputs, sources: tree.Tree) -> tree.Tree:
    if not request.patches:
        return sources
    return patches.apply(inputs.source or stock_source(), inputs.patches[: -len(request.patches)])


def choose_boot_jdk(given: Path | None, sources: tree.Tree) -> Path:
    acceptable = [int(number) for number in sources.setting("ACCEPTABLE_BOOT_VERSIONS").split()]
    return boot_jdk.choose(given, acceptable)


def _in_debians_class_library(sources: tree.Tree) -> set[str]:
    """Debian built these very files. Those that it strips from its source, such as zlib, went into nothing."""
    stock = stock_source(int(sources.setting("VERSION_FEATURE")))
    return {name for name in stock.hashes if compiled.is_source(name) and not tree.is_hotspot(name)}


def _in_earlier_class_library(home: Path) -> set[str] | None:
    recorded = compiled.load(home.parent)
    return None if recorded is None else {name for name in recorded if not tree.is_hotspot(name)}


def _earlier_image(request: Request, classes: str) -> Path | None:
    """A JDK that was built in full from the same source, but for HotSpot."""
    for entry in pruning.newest_first(request.jdks_folder.glob("*")):
        with ignoring(OSError, ValueError):
            is_alike = json.loads((entry / "jdk" / RECORD).read_bytes()).get(_CLASSES) == classes
            if is_alike and cache.is_usable(entry) and cache.hold(entry):
                return entry / "jdk"
    return None


def _make(
    request: Request, inputs: _Inputs, sources: tree.Tree, boot: Path, folder: Path, *, is_full: bool
) -> Workspace:
    programs = tools.fetch()
    version = []
    if not request.source and (number := re.search(r"\+(\d+)", parts.fetch("jdk", RELEASE).version)):
        version = ["--with-version-pre=", f"--with-version-build={number[1]}"]
    options = settings.configure_options(sources, programs, boot, request.choices, version)
    folder.mkdir(exist_ok=True)
    workspace = Workspace(folder, programs)
    try:
        spec = settings.custom_spec(sources, programs, request.choices)
        workspace.prepare(settings.with_pcsc_headers(sources, programs), options, spec)
        workspace.make("hotspot", "Building HotSpot")
        if is_full:
            workspace.make("jdk-image", "Building the class library and the image")
    except StepFailed as failure:
        is_refused = isinstance(failure, ConfigureFailed) and not diagnosis.is_hosts_fault(failure.finished.output)
        if is_refused and request.choices.options:
            raise _refusal(request, failure, workspace) from failure
        raise diagnosis.explain(failure, sources, inputs.patches, workspace.sources.folder) from failure
    return workspace


def _refusal(request: Request, failure: StepFailed, workspace: Workspace) -> BadInput:
    """Of its workspace only the log stays, since each typing error has one of its own."""
    workspace.sources.remove()
    complaint = diagnosis.find_complaint(failure.finished.output)
    return BadInput(f"configure refuses {shlex.join(request.configure)}: {complaint} (log: {failure.log})")


def stock_source(release: int = RELEASE) -> tree.Tree:
    return tree.stock(release, parts.upstream_version(parts.fetch("jdk", release).version))


def _reusable_debian_jdk(sources: tree.Tree, release: int, chosen: Choices) -> parts.Part | None:
    """Debian's JDK, if `sources` differs from its source in HotSpot alone, and no option reaches further."""
    if chosen.beyond_hotspot:
        ui.notice(f"Building a full image: {ui.listed(chosen.beyond_hotspot)} may change more than HotSpot.")
        return None
    if release not in _WITH_SOURCE_IN_DEBIAN:
        ui.notice(f"Building a full image: rvjdk has no class library for JDK {release}.")
        return None
    try:
        others = tree.beyond_hotspot(sources, stock_source(release))
    except parts.NotInDebian as error:
        ui.notice(f"Building a full image: {error}.")
        return None
    if others:
        more = f" and {len(others) - 1} more" if len(others) > 1 else ""
        ui.notice(f"Building a full image: the source differs from Debian's JDK {release} in {others[0]}{more}.")
        return None
    return parts.fetch("jdk", release)


def _clean_up(request: Request) -> None:
    is_large = request.choices.symbols != "none"
    removed = pruning.keep_newest(request.jdks_folder.glob("*"), _KEPT_DEBUG_JDKS if is_large else _KEPT_JDKS)
    work = tools.area() / "work"
    # A build with other settings must not cost a tree its plain workspace.
    plain = set(work.glob("source-*-release"))
    removed += pruning.keep_newest(plain, _KEPT_SOURCE_WORKSPACES)
    others = {*work.glob("source-*"), *work.glob("*-with-*")} - plain
    refused = {folder for folder in others if not (folder / "jdk").exists()}
    removed += pruning.keep_newest(others - refused, _KEPT_OTHER_WORKSPACES)
    pruning.keep_newest(refused, 0)
    for jdks in {*request.jdks_folder.parent.glob("source-*"), *request.jdks_folder.parent.glob("*-with-*")}:
        if not (work / jdks.name).exists():
            removed += pruning.keep_newest(jdks.glob("*"), 0)
    if removed:
        names = [str(folder.relative_to(tools.area())) for folder in removed]
        ui.notice(f"Removed the builds that were used least recently: {ui.listed(names)}.")
