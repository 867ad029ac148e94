"""Source beside instructions in report.html. page/page.js draws the same table from data."""

from collections.abc import Sequence
from html import escape

from rvjdk.base.ui import printable
from rvjdk.report import source
from rvjdk.report.paths import file_name
from rvjdk.report.source import Row
from rvjdk.results import Blame


def draw_table(blames: Sequence[Blame]) -> str:
    if not blames:
        return ""
    return f"<div class=listing><table>{''.join(map(_draw_row, source.lay_out(blames)))}</table></div>"


def _draw_row(row: Row) -> str:
    line = printable(row.line)
    name = file_name(line)
    place = f'<span class=place title="{escape(line)}"><i>{escape(line.removesuffix(name))}</i>{escape(name)}</span>'
    return (
        f"<tr{'' if row.instruction else ' class=call'}><td>{escape(printable(row.instruction))}</td>"
        f'<td>{place if line else ""}</td><td style="--depth:{row.depth}">{escape(printable(row.text))}</td></tr>'
    )
