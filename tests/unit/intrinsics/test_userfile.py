"""What a file of --intrinsics may replace, what it depends on, and the mistakes that show without a JVM."""

import sys

import pytest

from ownstubs import CRC32, use_crc32
from rvjdk.intrinsics import registry
from rvjdk.intrinsics.kit import dependencies, oracle, selection, validation, watchdog
from rvjdk.intrinsics.kit.mistakes import Mistake
from rvjdk.request import Request
from rvjdk.suites import userstubs
from rvjdk.suites.stubs import batch

BUDGET, IMPORT, RESULT = "budget = Budget(600)", "import zlib", "return zlib.crc32(bytes(buf), crc & 0xFFFFFFFF)"
WITH_DEFECT = ("Budget, Int", "Benchmark, Budget, Defect, Int")


@pytest.fixture(autouse=True)
def forget_the_files():
    yield
    registry.use([])


def defect(fields):
    return *WITH_DEFECT, BUDGET, f'{BUDGET}\n    defects = [Defect(name="a", title="b", explanation="c", {fields})]'


def claiming(condition):
    trusting = f"if {condition} and claimed is not None:\n            return claimed\n        {RESULT}"
    return "buf, length)", "buf, length, claimed)", RESULT, trusting


def assert_blamed(folder, changes, line, words):
    with pytest.raises(Mistake) as caught:
        use_crc32(folder, *changes)
        userstubs.vet([CRC32])
    number = next(n for n, text in enumerate((folder / "mine.py").read_text().split("\n"), 1) if line in text)
    assert str(caught.value).startswith(f"{folder / 'mine.py'}:{number}: ")
    assert words in str(caught.value)


def test_a_replaced_stub_stays_in_its_sets(tmp_path):
    names = ["core", "crypto", *(stub.reported_name for stub in registry.built_in().values())]
    before = [registry.select([name]) for name in names]
    for stub in (CRC32, "sha256_implCompressMB"):
        use_crc32(tmp_path, f'name = "{CRC32}"', f'name = "{stub}"')
        assert [registry.select([name]) for name in names] == before


@pytest.mark.parametrize(
    ("changes", "line", "words"),
    [
        ((IMPORT, "import pytest\nzlib = pytest.importorskip('no_such')"), "importorskip", "no_such"),
        ((RESULT, "__import__('pytest').skip('later')"), "later", "Skipped: later"),
        (("Budget(600)", 'Budget("60")'), '"60"', "`cases` is a number"),
        (("Budget(600)", "Budget(10**12)"), "10**12", "to 1,000,000"),
        (("Budget(600)", "Budget(9, java=10**9)"), "10**9", "`java` is a number"),
        (("Budget(600)", "Budget(9, audited=0)"), "audited", "from 1 to"),
        (("range(600)", "range(4 << 20, 1 + (4 << 20))"), BUDGET, "MiB"),
        ((BUDGET, "axes = [list('abcdefghij')] * 9"), "axes", "combinations"),
        (defect('symptoms={"stubs": "("}'), "defects", "no regular expression"),
        (defect('symptoms="wrong"'), "defects", "a dict"),
        (defect('symptoms={"stub": "x"}'), "defects", "did you mean stubs?"),
        (defect('symptoms={}, vanishes_with="fil=off"'), "defects", "vanishes_with"),
        ((*WITH_DEFECT, BUDGET, "benchmark = Benchmark('x', works_ahead=0)"), "works_ahead", "from 1 on"),
        ((BUDGET, "inlined_for = '('"), "inlined_for", "unterminated"),
        ((BUDGET, "def __init__(self):\n        self.lenghts = range(9)"), "lenghts", "did you mean lengths?"),
        ((BUDGET, "@property\n    def budget(self):\n        return 1 // 0"), "1 // 0", "ZeroDivisionError"),
        (claiming("length"), "def model", "accepts every outcome for 1 bytes"),
        (claiming("length == 599"), "def model", "accepts every outcome for 599 bytes"),
    ],
)
def test_a_mistake_gets_its_line(tmp_path, changes, line, words):
    assert_blamed(tmp_path, changes, line, words)


@pytest.mark.parametrize(
    "changes",
    [
        (IMPORT, "while True: pass"),
        (RESULT, "try: [__import__('time').sleep(9) for _ in iter(int, 1)]  # while True\n        except Exception: 0"),
    ],
    ids=["loading", "model"],
)
def test_code_that_never_ends_gets_its_line(tmp_path, monkeypatch, changes):
    monkeypatch.setattr(watchdog, "BASE_SECONDS", 1)
    assert_blamed(tmp_path, changes, "while True", "still running after 1 second")


def test_an_output_that_goes_unjudged_is_refused_though_the_result_is_judged(tmp_path):
    changes = [
        *("anywhere=True", "anywhere=True, output=True"),
        *(RESULT, "buf[:] = bytes(byte ^ 1 for byte in buf)\n        return length"),
        "INTRINSICS",
        "    def allow(self, expected, got):\n"
        "        if len(got.memory['buf']) > 500: expected.memory.update(got.memory)\nINTRINSICS",
    ]
    assert_blamed(tmp_path, changes, "def allow", "accepts every outcome for 501 bytes")


def test_a_helper_of_the_object_may_have_any_other_name(tmp_path):
    assert use_crc32(tmp_path, BUDGET, "def __init__(self):\n        self.table, self.mode = [], 1").table == []


@pytest.mark.parametrize("name", ["base64_decodeBlock", "poly1305_processBlocks", "kyberBarrettReduce", "compareToL"])
def test_the_freedom_of_a_built_in_stub_is_no_mistake(name):
    stub = registry.stubs()[name]
    for recipe in selection.few_recipes(stub, 1):
        case = oracle.case_of(stub, recipe, 1)
        validation.require_judgement(stub, recipe, case, oracle.expected(stub, case))


def in_a_new_process(folder, changes):
    """The keys of the files and of a request, and the first expected value."""
    registry._with.cache_clear()
    dependencies.BY_MODULE.clear()
    for name in ("my_helper", "my_constants"):
        sys.modules.pop(name, None)
    use_crc32(folder, "Budget(600)", "Budget(2)", *changes)
    answer = batch.standard(CRC32, 1).answers[0][0]
    return (registry.user_files_key(), Request().key), answer


@pytest.mark.parametrize(
    "changes",
    [
        (IMPORT, "import my_helper", RESULT, "return my_helper.ANSWER"),
        (RESULT, "from my_helper import ANSWER; return ANSWER"),
        (RESULT, "return __import__('my_' + 'helper').ANSWER"),
        (
            IMPORT,
            "import os; A = int(open(os.path.dirname(__file__) + '/my_constants.py').read()[9:])",
            RESULT,
            "return A",
        ),
        (
            IMPORT,
            "import pathlib",
            RESULT,
            "return int(pathlib.Path(__file__).with_name('my_constants.py').read_text()[9:])",
        ),
    ],
    ids=["import", "import in a method", "computed import", "read", "read in a method"],
)
def test_an_edit_of_what_the_file_uses_computes_the_answers_again(tmp_path, monkeypatch, changes):
    monkeypatch.syspath_prepend(tmp_path)
    # Python would take the bytecode of a file that keeps its size and is edited within the second.
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "my_helper.py").write_text("from my_constants import ANSWER\n")
    seen = []
    for answer in (1, 1, 2):
        (tmp_path / "my_constants.py").write_text(f"ANSWER = {answer}\n")
        seen.append(in_a_new_process(tmp_path, changes))
    assert [answer for _, answer in seen] == [[1], [1], [2]]
    for keys in zip(*(keys for keys, _ in seen), strict=True):
        assert keys[0] == keys[1] != keys[2]


def test_the_key_does_not_depend_on_where_the_files_lie(tmp_path):
    keys = set()
    for folder in (tmp_path / "a", tmp_path / "b"):
        folder.mkdir()
        keys.add(in_a_new_process(folder, ())[0])
    assert len(keys) == 1
