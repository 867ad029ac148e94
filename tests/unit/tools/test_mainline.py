"""The base that a review takes by itself."""

import pytest

import gittrees
from gittrees import GENERATOR, git
from rvjdk.base.errors import BadInput
from rvjdk.tools.build import mainline
from rvjdk.tools.build.history import History


@pytest.fixture
def tree(tmp_path):
    """Start, Old and New are upstream's commits, and Mine and More the user's. Only `topic` exists."""
    folder = gittrees.create(tmp_path / "jdk")
    git(folder, "branch", "-M", "topic")
    for subject in ("Old", "New", "Mine", "More"):
        gittrees.commit(folder, subject, {})
    return folder


def arrange(folder, refs, branch="topic", urls=()):
    for ref, subject in refs.items():
        git(folder, "update-ref", f"refs/{ref}", git(folder, "rev-parse", f"topic^{{/{subject}}}"))
    remotes = {ref.split("/")[1] for ref in refs if ref.startswith("remotes/") and "/pull/" not in ref}
    for name, url in (dict.fromkeys(remotes, "/nowhere") | dict(urls)).items():
        git(folder, "remote", "add", name, url)
    git(folder, *(["branch", "-M", branch] if branch else ["checkout", "--quiet", "--detach"]))


def base_of(folder):
    history = History(folder)
    base = mainline.find_base(history, history.head())
    return history.revision(base.commit).subject, base.branch


@pytest.mark.parametrize(
    ("refs", "branch", "expected"),
    [
        ({"remotes/origin/master": "Old", "remotes/upstream/master": "New"}, "topic", ("New", "upstream/master")),
        ({"remotes/origin/master": "More", "remotes/upstream/master": "New"}, "master", ("New", "upstream/master")),
        ({"remotes/origin/master": "Mine", "remotes/upstream/master": "New"}, "topic", ("New", "upstream/master")),
        ({"remotes/upstream/master": "Old", "remotes/upstream/jdk26": "New"}, "topic", ("New", "upstream/jdk26")),
        ({"remotes/origin/main": "New", "remotes/origin/topic": "More"}, "topic", ("New", "origin/main")),
        ({"remotes/origin/master": "Old", "heads/master": "New"}, "topic", ("New", "master")),
        ({"remotes/origin/master": "New", "heads/master": "Old"}, "topic", ("New", "origin/master")),
        ({"remotes/origin/master": "New", "heads/master": "More"}, "topic", ("New", "origin/master")),
        ({"remotes/origin/master": "New"}, "master", ("New", "origin/master")),
        ({"remotes/origin/master": "New"}, "", ("New", "origin/master")),
        ({"remotes/upstream/master": "More"}, "master", ("More", "upstream/master")),
        ({"remotes/pull/7/merge": "More"}, "", ("Mine", "")),
        ({"heads/main": "New"}, "topic", ("New", "main")),
        ({"tags/stock": "Old", "tags/series": "New"}, "master", ("New", "")),
        ({"tags/stock": "Old"}, "master", ("Old", "")),
    ],
)
def test_the_base_is_where_the_work_starts(tree, refs, branch, expected):
    arrange(tree, refs, branch)
    assert base_of(tree) == expected


def test_openjdks_own_repository_is_the_upstream_under_any_name(tree):
    refs = {"remotes/origin/master": "Mine", "remotes/theirs/master": "New"}
    arrange(tree, refs, urls={"theirs": "git@github.com:openjdk/jdk.git"})
    assert base_of(tree) == ("New", "theirs/master")


def test_what_upstream_has_gained_since_does_not_count_in_a_linked_work_tree_either(tree, tmp_path):
    git(tree, "checkout", "--quiet", "-b", "master", "topic^{/New}")
    gittrees.commit(tree, "Later", {})
    git(tree, "worktree", "add", "--quiet", tmp_path / "linked", "topic")
    assert base_of(tmp_path / "linked") == ("New", "master")


@pytest.mark.parametrize(
    ("refs", "branch"),
    [({}, "master"), ({"remotes/origin/master": "More"}, "master"), ({"remotes/origin/master": "More"}, "")],
)
def test_commits_that_may_be_the_users_are_not_taken_for_no_change(tree, refs, branch):
    arrange(tree, refs, branch)
    with pytest.raises(BadInput, match="give --base REV"):
        base_of(tree)
    gittrees.write(tree, {GENERATOR: "edited"})
    assert base_of(tree)[0] == "More"


@pytest.mark.parametrize("options", [["--depth=1"], ["--depth=1", "--no-single-branch"]])
def test_a_shallow_clone_without_the_fork_point_asks_for_the_base(tree, tmp_path, options):
    arrange(tree, {"heads/master": "New"})
    git(tmp_path, "clone", "--quiet", *options, tree.as_uri(), "shallow")
    gittrees.write(tmp_path / "shallow", {GENERATOR: "edited"})
    with pytest.raises(BadInput, match=r"this shallow clone has no .*: give --base REV"):
        base_of(tmp_path / "shallow")
