"""How OpenJDK is configured: as cheaply as leaves the compilers and the stubs untouched."""

from collections.abc import Sequence
from pathlib import Path

from rvjdk.tools.build import line_tables
from rvjdk.tools.build.choices import Choices
from rvjdk.tools.build.tools import TARGET, Tools
from rvjdk.tools.build.tree import Tree

_LEFT_OUT = ("dtrace", "epsilongc", "jfr", "jvmci", "parallelgc", "shenandoahgc", "zgc")
_OPTIONS = (
    f"--openjdk-target={TARGET}",
    "--enable-headless-only",
    "--disable-warnings-as-errors",
    # Relative paths and a fixed date let ccache share objects between build folders.
    "--enable-ccache",
    "--disable-absolute-paths-in-output",
    "--with-source-date=version",
    "--with-build-user=rvjdk",
    "--with-version-opt=rvjdk",
    "--with-freetype=bundled",
    "--with-zlib=bundled",
)
_MAKE_VARIABLES = """\
JMOD_COMPRESS := zip-0
HOTSPOT_OPTIMIZATION := {optimization}
# A cross build of a full image first makes a JDK for the host, which only runs jmod and jlink.
ifeq ($(CREATING_BUILDJDK), true)
  HOTSPOT_OPTIMIZATION := -O1
endif
C_O_FLAG_HIGHEST_JVM := $(HOTSPOT_OPTIMIZATION)
CXX_O_FLAG_HIGHEST_JVM := $(HOTSPOT_OPTIMIZATION)
"""
_PCSC_HEADERS = "src/java.smartcardio/unix/native/libj2pcsc/MUSCLE"


def cache_key_parts(chosen: Choices) -> tuple[object, ...]:
    """The settings that hold for any tree and cache. A JDK built with others is not reused."""
    ours = (_LEFT_OUT, _OPTIONS, _level(chosen), _variables(chosen), line_tables.FLAGS, line_tables.LINKING)
    return (*ours, *chosen.options)


def configure_options(tree: Tree, tools: Tools, boot_jdk: Path, chosen: Choices, version: Sequence[str]) -> list[str]:
    """Of two options with one name configure takes the later, so the user's come last."""
    # configure refuses a feature that the tree no longer has.
    known = tree.read("make/autoconf/jvm-features.m4").decode(errors="replace")
    features, *others = chosen.add_features(name for name in _LEFT_OUT if f"desc_{name}," in known)
    return [*_OPTIONS, *_level(chosen), features, *_places(tools, boot_jdk), *version, *others]


def gate_options(tools: Tools, boot_jdk: Path) -> list[str]:
    """Those of upstream's gate. Warnings stay warnings here, so that the base's own can be told from new ones."""
    debug = ["--enable-debug", "--with-native-debug-symbols=none"]
    return [*_OPTIONS, *debug, "--disable-precompiled-headers", *_places(tools, boot_jdk)]


def _places(tools: Tools, boot_jdk: Path) -> list[str]:
    headers = tools.libraries / "usr/include"
    return [
        f"--with-sysroot={tools.sysroot}",
        f"--with-boot-jdk={boot_jdk}",
        *(f"--with-{library}-include={headers}" for library in ("alsa", "cups", "fontconfig")),
        f"--with-alsa-lib={tools.libraries}/usr/lib/{TARGET}",
    ]


def custom_spec(tree: Tree, tools: Tools, chosen: Choices) -> str:
    """custom-spec.gmk, which OpenJDK's makefiles read after configure's results."""
    headers, libraries = tools.libraries / "usr/include", tools.libraries / "usr/lib" / TARGET
    # Debian strips these libraries from the source. configure would look for the system's through flags
    # that reach HotSpot too, and then no object could be shared with a tree that has them.
    lines = _for_line_tables(tree, chosen)
    if "src/java.base/share/native/libzip/zlib/zlib.h" not in tree.hashes:
        lines += ["USE_EXTERNAL_LIBZ := true", "LIBZ_CFLAGS :=", "LIBZ_LIBS := -lz"]
    if "src/java.desktop/share/native/libjavajpeg/jpeglib.h" not in tree.hashes:
        lines += ["USE_EXTERNAL_LIBJPEG := true", "LIBJPEG_LIBS := -ljpeg"]
    lines += [
        f"CFLAGS_JDKLIB += -idirafter {headers} -idirafter {headers / TARGET}",
        f"LDFLAGS_JDKLIB += -L{libraries}",
        f"LDFLAGS_JDKEXE += -Wl,-rpath-link,{libraries}",
    ]
    return _variables(chosen) + "".join(f"{line}\n" for line in lines)


def with_pcsc_headers(tree: Tree, tools: Tools) -> Tree:
    """`tree` with the smart card headers, which Debian strips and the makefiles insist on."""
    if f"{_PCSC_HEADERS}/winscard.h" in tree.hashes:
        return tree
    headers = (tools.libraries / "usr/include/PCSC").iterdir()
    return tree.changed({f"{_PCSC_HEADERS}/{header.name}": header.read_bytes() for header in headers})


def _for_line_tables(tree: Tree, chosen: Choices) -> list[str]:
    if chosen.symbols == "none":
        return line_tables.make_variables(tree)
    # The generators still need less optimisation than a release build has, but must keep their full symbols.
    return [] if chosen.is_debug else [line.replace(" -g1 ", " ") for line in line_tables.make_variables(tree)]


def _level(chosen: Choices) -> list[str]:
    return [f"--with-debug-level={chosen.level}", f"--with-native-debug-symbols={chosen.symbols}"]


def _variables(chosen: Choices) -> str:
    optimizations = {"fastdebug": "-O1 -fno-var-tracking-assignments", "slowdebug": "-O0"}
    return _MAKE_VARIABLES.format(optimization=optimizations.get(chosen.level, "-O2"))
