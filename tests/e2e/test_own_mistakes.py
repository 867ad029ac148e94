"""A mistake in a file of --intrinsics gets its line, before any JDK can be blamed."""

import pytest

from paths import DATA, ROOT
from rvjdk.intrinsics import registry, starter
from rvjdk.intrinsics.kit import watchdog
from rvjdk.intrinsics.kit.mistakes import Mistake
from rvjdk.intrinsics.userfile import UserFile
from rvjdk.suites import userstubs

EXAMPLE = (ROOT / "examples/own_intrinsic.py").read_text()
MONTGOMERY = (DATA / "programs/montgomery.py").read_text()
CONTENT = "make.content(make.length >> scale << scale)"
RESULT = "return first if first < length else ~0"


@pytest.fixture(autouse=True)
def forget_the_files():
    yield
    registry.use([])


def assert_blamed(folder, text, line, words):
    file = folder / "mine.py"
    file.write_text(text)
    with pytest.raises(Mistake) as caught:
        registry.use([UserFile.read(file)])
        userstubs.vet(registry.stubs())
    number = next(n for n, own in enumerate(text.split("\n"), 1) if line in own)
    assert str(caught.value).startswith(f"{file}:{number}: ")
    assert words in str(caught.value)
    assert "\n" not in str(caught.value)


def edited(text, *changes):
    for old, new in zip(changes[::2], changes[1::2], strict=True):
        assert text.count(old) == 1
        text = text.replace(old, new)
    return text


@pytest.mark.parametrize(
    ("changes", "line", "words"),
    [
        (("(Stub):", "(Stub)"), "class ", "expected ':'"),
        (("Proof, Signature", "Proof, Signatur"), "from rvjdk", "cannot import name 'Signatur'"),
        (("ELEMENTS = ", "import my_helpers\nELEMENTS = "), "my_helpers", "put its folder on PYTHONPATH"),
        (("ELEMENTS = ", "raise SystemExit\nELEMENTS = "), "raise", "SystemExit"),
        (("[VectorizedMismatch()]", "[VectorizedMismatch]"), "INTRINSICS", "as in [MyStub()]"),
        (("    lengths =", "    lenghts ="), "lenghts", "did you mean lengths?"),
        (("def model", "def modle"), "modle", "did you mean model?"),
        (('name = "vec', 'name = "_vec'), "name =", "without the underscore"),
        (('"UseVec', '"-XX:-UseVec'), "switch", "a JVM flag's name"),
        (("range(8, 70_000)", "[8, 16]"), "lengths", "a rising range"),
        (("range(8, 70_000)", 'range(8, 99); host_release = "26"'), "class ", "host_release must be a number"),
        (("axes = (ELEMENTS, (", "axes = (*ELEMENTS, ("), "axes", "list of lists"),
        (('"a", "byte"', '"a", "jbyte"'), "jbyte", "one of byte, short"),
        (('Int("length")', 'Int("len")'), "signature", "a refers to length"),
        (('Int("length")', "int"), "signature", "an Int, a Long or an Array"),
        (("returns=Int,", ""), "signature", "nothing to check"),
        (("length: int, scale: int,", "length: int,"), "def model", "model must take self, a, b, length, scale"),
        (("length: int, scale: int,", "scale: int, length: int,"), "def model", "the signature's order"),
        (("inputs(self, make", "inputs(make"), "def inputs", "positional argument"),
        (("len(a) >> scale, scale", "len(a) >> scale"), "def inputs", "a tuple of 4 arguments"),
        (("len(a) >> scale, scale", "len(a) / (1 << scale), scale"), "def inputs", "length must be a Java int"),
        (("len(a) >> scale, scale", "len(a) + 1, scale"), "def inputs", "a needs"),
        (("return a, b,", "return a + b, b,"), "def inputs", "its size in the signature comes to"),
        (('has("last byte differs")', 'has("last bytes differ")'), "bytes differ", "did you mean last byte differs?"),
        ((CONTENT, "bytearray(__import__('os').urandom(make.length >> scale << scale))"), "def inputs", "randomness"),
        (
            ("ELEMENTS = ", "import os\nK = os.urandom(8)\nELEMENTS = ", "b = a.", "a[:8] = K; b = a."),
            "def in",
            "random",
        ),
        ((RESULT, "pass"), "def model", "the model returns None"),
        ((RESULT, "a[0] = 0"), "a[0] = 0", "read-only"),
        (("at >> scale for", "at for"), "def model", "rejects what `java` gives on the host"),
        ((" and length - first <= ~claimed < 8 >> scale", ""), "def model", "accepts every outcome"),
        (("b = a.copy()", "b = a.copy(); assert len(a) < 60_000, 'too\\nlong'"), "assert len", "too long"),
        (("long start = ", "long start "), "long start", "javac: ';' expected"),
        (("util.ArraysSupport;", "util.ArraySupport;"), "ArraySupport;", "javac: cannot find symbol"),
        (("int length, int scale) {", "long length) { int scale = 0;"), "ArraysSupport.vec", "javac: incompatible"),
        (("int call(", "int run("), "java =", "`static int call(byte[] a, byte[] b, int length, int scale)`"),
        (("BASE_OFFSET;", "BASE_OFFSET + a[length << scale];"), "long start", "ArrayIndexOutOfBoundsException"),
        (("BASE_OFFSET;", "BASE_OFFSET; System.exit(0);"), "java =", "the host's JVM ended"),
    ],
)
def test_a_mistake_in_the_example_gets_its_line(tmp_path, changes, line, words):
    assert_blamed(tmp_path, edited(EXAMPLE, *changes), line, words)


@pytest.mark.parametrize(
    ("changes", "line", "words"),
    [
        (('if difference % number_in(expected.memory["n"]) == 0', "if True"), "def allow", "accepts every outcome"),
        (('expected.memory["product"] = got.memory["product"]', "return True"), "def allow", "returns nothing"),
        (('memory["n"]', 'memory["modulus"]'), "modulus", "KeyError"),
        (
            (
                '"a", "int", "len"',
                '"a", "int", "len", output=True',
                ", output=True),\n    )",
                "),\n    )",
                ", None",
                ", [0] * count",
            ),
            "signature",
            "writes to product",
        ),
    ],
)
def test_a_mistake_without_a_model_gets_its_line(tmp_path, changes, line, words):
    assert_blamed(tmp_path, edited(MONTGOMERY, *changes), line, words)


def test_java_that_never_ends_gets_its_line(tmp_path, monkeypatch):
    monkeypatch.setattr(watchdog, "BASE_SECONDS", 3)
    text = edited(EXAMPLE, "BASE_OFFSET;", "BASE_OFFSET; while (start > 0) {}")
    assert_blamed(tmp_path, text, "java =", "still running after 3 seconds")


def test_a_method_that_only_the_users_jdk_has_is_not_looked_up_on_the_host(tmp_path):
    lookup = 'static final MethodHandle NEW = method("java.util.Arrays", "brandNew");\n        static int call'
    text = edited(EXAMPLE, "static int call", lookup, "70_000", "40")
    assert_blamed(tmp_path, text, "brandNew", "NoSuchMethodException")
    registry.use([UserFile("mine.py", edited(text, "    lengths =", "    runs_on_host = False\n    lengths ="))])
    userstubs.vet(["vectorizedMismatch"])


def test_the_starting_file_says_what_to_fill_in(tmp_path):
    assert_blamed(
        tmp_path, starter.text("_sm4_encryptBlock"), "TheClass", "ClassNotFoundException: the.package.TheClass"
    )
