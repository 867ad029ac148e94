"""Reading from a build folder which source files it compiled."""

import pytest

import gittrees
from rvjdk.tools.build import compiled, tree
from rvjdk.tools.build.workspace import Workspace

HOTSPOT = ["a.cpp", "a.hpp", "precompiled.hpp", "copy.S", "riscv.ad"]
LEFT_OUT = ["z.cpp", "z.hpp", "z.ad", "x86.cpp"]
CLASSES = ["src/java.base/share/classes/A.java", "src/java.base/share/classes/module-info.java"]


@pytest.fixture
def workspace(tmp_path):
    names = [f"src/hotspot/{name}" for name in HOTSPOT + LEFT_OUT] + CLASSES + ["src/java.base/windows/classes/A.java"]
    gittrees.write(tmp_path / "source", dict.fromkeys(names, ""))
    workspace = Workspace(tmp_path, tools=None)
    workspace.sources.update(tree.scan(tmp_path / "source"))
    top, hotspot = workspace.sources.folder, workspace.sources.folder / "src/hotspot"
    records = {
        **dict.fromkeys(["hotspot/objs/a.o", "hotspot/objs/copy.o", "hotspot/objs/z.o", "buildjdk/x86.o"], ""),
        "hotspot/objs/_BUILD_LIBJVM_objectfilenames.txt": "hotspot/objs/a.o\nhotspot/objs/copy.o\n",
        "hotspot/objs/a.d": f"a.o: \\\n {hotspot}/a.cpp \\\n {hotspot}/gc/../a.hpp /usr/include/stdio.h\n",
        "hotspot/objs/copy.o.cmdline": "gcc -c -o copy.o src/hotspot/copy.S",
        "hotspot/objs/z.d": f"z.o: {hotspot}/z.cpp {hotspot}/z.hpp\n",
        "hotspot/objs/precompiled/precompiled.hpp.gch.d": f"precompiled.hpp.gch: {hotspot}/precompiled.hpp\n",
        "hotspot/adlc/all-ad-src.ad": f'#line 26 "{hotspot}/riscv.ad"\n',
        "buildjdk/x86.d": f"x86.o: {hotspot}/x86.cpp\n",
        "jdk/modules/java.base/_the.java.base_batch.filelist": (
            f"{top}/{CLASSES[0]}\n{workspace.output}/support/gensrc/java.base/module-info.java\n"
        ),
    }
    gittrees.write(workspace.output, records)
    return workspace


def test_only_what_went_into_the_target_jdk_counts(workspace):
    assert compiled.find_in_hotspot(workspace) == {f"src/hotspot/{name}" for name in HOTSPOT}
    assert compiled.find_in_class_library(workspace) == set(CLASSES)


def test_a_list_that_is_missing_or_damaged_is_no_evidence(tmp_path):
    assert compiled.load(tmp_path) is None
    compiled.save(tmp_path, CLASSES)
    assert compiled.load(tmp_path) == set(CLASSES)
    (tmp_path / "compiled.json").write_text('{"format": 1, "fil')
    assert compiled.load(tmp_path) is None
