"""`git bisect` in rvjdk's own repository."""

import pytest

import gittrees
from gittrees import GENERATOR, git
from rvjdk.base.errors import BadInput
from rvjdk.bisect.marks import Mark
from rvjdk.bisect.repository import Bisection, require_range
from rvjdk.tools.build.history import History


@pytest.fixture
def source(tmp_path):
    """Each commit has a tag, and `aside` leaves the line at `fork`."""
    folder = gittrees.create(tmp_path / "jdk")
    for name in ("fork", "one", "two", "three", "aside"):
        if name == "aside":
            git(folder, "checkout", "--quiet", "--detach", "fork")
        gittrees.commit(folder, f"{name}\n\nThere are only 'skip'ped commits left to test.", {GENERATOR: name})
        git(folder, "tag", name)
    return folder


def bisect(source, good, bad, **marks):
    """The commits that were tried, and the suspects."""
    history, tried = History(source), []
    ends = history.commit(good, "--good"), history.commit(bad, "--bad")
    require_range(history, *ends)
    bisection = Bisection(history, source.with_name("own"), *ends)
    while bisection.next:
        tried.append(history.title(bisection.next).split()[1])
        bisection.mark(Mark(marks[tried[-1]]))
    return tried, [history.title(commit).split()[1] for commit in bisection.suspects]


@pytest.mark.parametrize(
    ("fork", "one", "suspects"),
    [("good", "good", ["two"]), ("good", "bad", ["one"]), ("skip", "good", ["two"]), ("skip", "bad", ["one", "fork"])],
)
def test_with_good_on_another_branch_the_merge_base_is_tried_first(source, fork, one, suspects):
    tried, found = bisect(source, "aside", "three", fork=fork, one=one, two="bad")
    assert (tried[0], found) == ("fork", suspects)


def test_a_bad_merge_base_ends_the_search(source):
    with pytest.raises(BadInput, match=r"the merge base .* has the fault too \(\w+ fork\), so it was fixed"):
        bisect(source, "aside", "three", fork="bad")


@pytest.mark.parametrize("bad", ["one", "three"])
def test_bad_must_not_come_before_good(source, bad):
    with pytest.raises(BadInput, match="are they swapped"):
        bisect(source, "three", bad)


@pytest.mark.parametrize("kind", ["blob:none", "tree:0"])
def test_a_partial_clone_needs_no_file_to_be_bisected(source, kind):
    git(source, "config", "uploadpack.allowFilter", "true")
    git(source.parent, "clone", "--quiet", f"--filter={kind}", source.as_uri(), "clone")
    clone = source.with_name("clone")
    untouched = gittrees.snapshot(clone)
    assert bisect(clone, "fork", "three", one="good", two="bad")[1] == ["two"]
    assert gittrees.snapshot(clone) == untouched
