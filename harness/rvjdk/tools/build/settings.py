"""How OpenJDK is configured: as cheaply as leaves the compilers and the stubs untouched."""

from pathlib import Path

from rvjdk.tools.build import line_tables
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


def cache_key_parts(debug: bool) -> tuple[object, ...]:
    """The settings that hold for any tree and cache. A JDK built with others is not reused."""
    return (_LEFT_OUT, _OPTIONS, _level(debug), _variables(debug), line_tables.FLAGS, line_tables.LINKING)


def configure_options(tree: Tree, tools: Tools, boot_jdk: Path, debug: bool) -> list[str]:
    # configure refuses a feature that the tree no longer has.
    features = tree.read("make/autoconf/jvm-features.m4").decode(errors="replace")
    headers = tools.libraries / "usr/include"
    return [
        *_OPTIONS,
        *_level(debug),
        "--with-jvm-features=" + ",".join(f"-{name}" for name in _LEFT_OUT if f"desc_{name}," in features),
        f"--with-sysroot={tools.sysroot}",
        f"--with-boot-jdk={boot_jdk}",
        *(f"--with-{library}-include={headers}" for library in ("alsa", "cups", "fontconfig")),
        f"--with-alsa-lib={tools.libraries}/usr/lib/{TARGET}",
    ]


def custom_spec(tree: Tree, tools: Tools, debug: bool) -> str:
    """custom-spec.gmk, which OpenJDK's makefiles read after configure's results."""
    headers, libraries = tools.libraries / "usr/include", tools.libraries / "usr/lib" / TARGET
    # Debian strips these libraries from the source. configure would look for the system's through flags
    # that reach HotSpot too, and then no object could be shared with a tree that has them.
    lines = [] if debug else line_tables.make_variables(tree)
    if "src/java.base/share/native/libzip/zlib/zlib.h" not in tree.hashes:
        lines += ["USE_EXTERNAL_LIBZ := true", "LIBZ_CFLAGS :=", "LIBZ_LIBS := -lz"]
    if "src/java.desktop/share/native/libjavajpeg/jpeglib.h" not in tree.hashes:
        lines += ["USE_EXTERNAL_LIBJPEG := true", "LIBJPEG_LIBS := -ljpeg"]
    lines += [
        f"CFLAGS_JDKLIB += -idirafter {headers} -idirafter {headers / TARGET}",
        f"LDFLAGS_JDKLIB += -L{libraries}",
        f"LDFLAGS_JDKEXE += -Wl,-rpath-link,{libraries}",
    ]
    return _variables(debug) + "".join(f"{line}\n" for line in lines)


def with_pcsc_headers(tree: Tree, tools: Tools) -> Tree:
    """`tree` with the smart card headers, which Debian strips and the makefiles insist on."""
    if f"{_PCSC_HEADERS}/winscard.h" in tree.hashes:
        return tree
    headers = (tools.libraries / "usr/include/PCSC").iterdir()
    return tree.changed({f"{_PCSC_HEADERS}/{header.name}": header.read_bytes() for header in headers})


def _level(debug: bool) -> list[str]:
    level, symbols = ("fastdebug", "internal") if debug else ("release", "none")
    return [f"--with-debug-level={level}", f"--with-native-debug-symbols={symbols}"]


def _variables(debug: bool) -> str:
    return _MAKE_VARIABLES.format(optimization="-O1 -fno-var-tracking-assignments" if debug else "-O2")
