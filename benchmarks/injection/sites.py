"""A site: a copy of the default JDK, right or wrong, with a cache and an output folder that faults may spoil."""

import os
import shutil
import struct
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from unittest import mock

from rvjdk.base import cache
from rvjdk.jvm import guestcode
from rvjdk.tools import jdk
from rvjdk.tools.debian import parts

STUB = "sha256_implCompress"
_LIBJVM = "lib/server/libjvm.so"
_FIRST_ROUND_CONSTANTS = struct.pack("<2I", 0x428A2F98, 0x71374491)
_TEST = """\
/* @test
 * @run main/othervm -Xcomp -XX:-TieredCompilation
 *      -XX:CompileCommand=compileonly,sun.security.provider.SHA2::implCompress Abc
 */
public class Abc {
    public static void main(String[] arguments) throws Exception {
        var sha = java.security.MessageDigest.getInstance("SHA-256");
        if (!java.util.HexFormat.of().formatHex(sha.digest(new byte[640])).equals("DIGEST")) {
            throw new Error("wrong digest");
        }
    }
}
"""


@dataclass(frozen=True)
class Site:
    folder: Path
    is_right: bool

    @property
    def jdk(self) -> Path:
        return self.folder / "jdk"

    @property
    def cache(self) -> Path:
        return self.folder / "cache"

    @property
    def disk(self) -> Path:
        """It holds the output folder."""
        return self.folder / "disk"

    @property
    def out(self) -> Path:
        return self.disk / "out"

    def prepare(self) -> None:
        self._copy_jdk()
        self._link_downloads()
        for entry in (guestcode.agent().parent, guestcode.isolated_program().parent, guestcode.classes()):
            shutil.copytree(entry, self.cache / entry.relative_to(cache.root().parent))
        (self.folder / "tests").mkdir()
        (self.folder / "tests/TEST.ROOT").touch()
        (self.folder / "tests/Abc.java").write_text(_TEST.replace("DIGEST", sha256(bytes(640)).hexdigest()))

    def arguments(self, check: str) -> list[str]:
        """Of `rvjdk check`."""
        own = {
            "stubs": ["--suite=stubs", "-j1"],
            # The second profile takes its verdict from the first one's run, so a worker may wait for another.
            "workers": ["--suite=stubs", "-j2", "--cpu=rv64gcv_zvbb_zvbc_zvkned_zvknhb_zvkt_zbc"],
            "api": ["--suite=api", "-j1"],
            "jtreg": [f"--test-root={self.folder / 'tests'}", "--test=Abc.java", "-j1"],
        }
        return [f"--jdk={self.jdk}", "--cpu=zvkn", f"--stub={STUB}", f"--out={self.out}", *own[check]]

    def swap_libjvm(self, *, in_place: bool = False) -> None:
        """Turn the right JVM into the wrong one, or back: with a new file as a linker does, or in place."""
        file = self.jdk / _LIBJVM
        changed = file if in_place else Path(shutil.copy(file, file.with_suffix(".new")))
        with changed.open("r+b") as stream:
            content = stream.read()
            place = content.find(_FIRST_ROUND_CONSTANTS[1:]) - 1
            if place < 0:
                raise ValueError(f"{file} has no SHA-256 round constants")
            stream.seek(place)
            stream.write(bytes([content[place] ^ 1]))
        changed.replace(file)

    def _copy_jdk(self) -> None:
        """The JVM finds its home from the two files that are really copied."""
        home = jdk.default().home
        shutil.copytree(home, self.jdk, copy_function=os.symlink, ignore=_dangling)
        for name in ("bin/java", _LIBJVM):
            (self.jdk / name).unlink()
            shutil.copy(home / name, self.jdk / name)
        if not self.is_right:
            self.swap_libjvm(in_place=True)

    def _link_downloads(self) -> None:
        """No fault touches these, since they lie in the user's own cache."""
        for name in ("qemu", "sysroot", "host-jre", "jtreg", "cross-gcc"):
            shared = parts.fetch(name).root.parent
            with mock.patch.dict(os.environ, RVJDK_CACHE=str(self.cache)):
                link = parts.folder_of(name, None, "")
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(shared)


def _dangling(folder: str, names: list[str]) -> list[str]:
    return [name for name in names if not Path(folder, name).exists()]
