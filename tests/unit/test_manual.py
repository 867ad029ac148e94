"""The manual's links, and the example workflow."""

import re

import pytest

from paths import ROOT

PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
SOURCES = ("benchmarks", "docker", "examples", "gdb-scripts", "harness", "jdk-patches", "jtreg-groups", "qemu", "tests")


def prose(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text())


def anchors(page):
    """As GitHub makes them."""
    titles = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


def test_the_source_names_only_pages_that_exist():
    files = [file for folder in SOURCES for file in (ROOT / folder).rglob("*") if file.is_file()]
    texts = [file.read_text(errors="replace") for file in files if file.suffix != ".pyc"]
    named = {name for text in texts for name in re.findall(r"docs/[\w-]+\.md", text)}
    assert named
    assert [name for name in named if not (ROOT / name).exists()] == []


def test_the_workflow_needs_nothing_that_a_forks_pull_request_lacks():
    workflow = (ROOT / "examples/check-jdk-fork.yml").read_text()
    assert not re.search(r"\$\{\{[^}]*\b(vars|secrets)\b", workflow)
