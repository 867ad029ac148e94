"""Reading a user's git tree: merge bases, subjects, and clones that lack objects."""

import pytest

import gittrees
from gittrees import GENERATOR, git
from rvjdk.base.errors import BadInput
from rvjdk.tools.build import tree
from rvjdk.tools.build.history import History

OLD_FILES = {f"src/hotspot/share/file{number}.cpp": f"old {number}\n" for number in range(5)}


def test_a_subject_cannot_command_the_terminal(tmp_path):
    source = gittrees.create(tmp_path / "jdk")
    commit = gittrees.commit(source, "Café\x1b]0;title\x07\x9b2J\rnew\u202e", {})
    assert History(source).title(commit) == rf"{commit[:10]} Café\x1b]0;title\x07\x9b2J new\u202e"


@pytest.fixture
def upstream(tmp_path, monkeypatch):
    """Only the user's own settings say where the remote `company:jdk` is."""
    folder = gittrees.create(tmp_path / "upstream", OLD_FILES)
    git(folder, "config", "uploadpack.allowFilter", "true")
    git(folder, "config", "uploadpack.allowAnySHA1InWant", "true")
    gittrees.commit(folder, "Rewrite", {name: f"new {name}\n" for name in OLD_FILES})
    (tmp_path / "gitconfig").write_text(f'[url "{folder.as_uri()}"]\n\tinsteadOf = company:jdk\n')
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    monkeypatch.setenv("RVJDK_CACHE", str(tmp_path / "cache"))
    return folder


def cloned(upstream, *options):
    git(upstream.parent, "clone", "--quiet", *options, "company:jdk", "clone")
    return upstream.with_name("clone")


def first_tree(clone):
    history = History(clone)
    return history.tree_at(history.commit("HEAD~", "--base"), history.working_tree())


@pytest.mark.parametrize(("kind", "fetches"), [("blob:none", 1), ("tree:0", 2)])
def test_a_partial_clone_gets_one_fetch_with_the_users_settings_and_is_only_read(upstream, tmp_path, kind, fetches):
    clone = cloned(upstream, f"--filter={kind}")
    untouched = gittrees.snapshot(clone)
    base = first_tree(clone)
    assert {name: base.read(name).decode() for name in OLD_FILES} == OLD_FILES
    assert gittrees.snapshot(clone) == untouched
    assert len(list((tmp_path / "cache").rglob("*.pack"))) == fetches
    upstream.rename(tmp_path / "offline")
    assert first_tree(clone) == base


def test_a_partial_clone_whose_remote_is_away_is_refused(upstream, tmp_path):
    clone = cloned(upstream, "--filter=blob:none")
    upstream.rename(tmp_path / "offline")
    with pytest.raises(BadInput, match=r"is a partial clone .* cannot fetch them from origin: fatal: "):
        first_tree(clone)


def test_a_shallow_clone_without_the_merge_base_is_refused(upstream):
    git(upstream, "checkout", "--quiet", "-b", "topic", "HEAD~")
    gittrees.commit(upstream, "Mine", {GENERATOR: "mine", tree.VERSION_FILE: ""})
    git(upstream, "branch", "trunk", "@{-1}")
    history = History(cloned(upstream, "--depth=1", "--no-single-branch"))
    with pytest.raises(BadInput, match=r"--base and HEAD have no common ancestor .* fetch more of its history"):
        history.fork_point(history.upstream("origin/trunk", "--base"), "--base")
