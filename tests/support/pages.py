"""Reading review.md as GitHub shows it."""

import re

from bs4 import BeautifulSoup
from markdown_it import MarkdownIt


def rendered(page):
    return BeautifulSoup(MarkdownIt("commonmark").enable("table").render(page), "html.parser")


def open_lines(page):
    """Those outside the folds, with one for each fold's title."""
    return re.sub(r"(?s)</summary>.*?</details>", "", page).splitlines()


def row_of(page, stub):
    """The cells of its row in the first table, each with its lines joined."""
    rows = [[" ".join(cell.get_text(" ").split()) for cell in row("td")] for row in rendered(page).table("tr")]
    return next(row for row in rows if row and row[0].split()[0] == stub)
