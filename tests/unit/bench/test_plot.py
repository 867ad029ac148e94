"""bench.svg."""

from xml.etree import ElementTree

import pytest

from rvjdk.bench import plot
from rvjdk.bench.savings import Parts, Row

SVG = "{http://www.w3.org/2000/svg}"


def row(size, on, off, column="zvkn"):
    parts = Parts(0, 0, 0, 0)
    return Row("md5", "md5", "zvkn", "", size, on * size, off * size, parts, parts, 0, "-XX:-UseMD5", column=column)


def drawn(tmp_path, *rows):
    plot.write(rows, tmp_path / "bench.svg")
    return ElementTree.parse(tmp_path / "bench.svg").getroot()


def test_each_point_lies_on_the_grid_lines_of_its_values(tmp_path):
    panel = drawn(tmp_path, row(64, 10, 1000), row(1024, 1, 100)).find(f"{SVG}g")
    labels = list(panel.iter(f"{SVG}text"))
    x = {label.text: float(label.get("x", 0)) for label in labels if label.get("text-anchor") == "middle"}
    y = {label.text: float(label.get("y")) - 4 for label in labels if label.get("text-anchor") == "end"}
    points = [(float(circle.get("cx")), float(circle.get("cy"))) for circle in panel.iter(f"{SVG}circle")]
    expected = [("64", "10"), ("1K", "1"), ("64", "1000"), ("1K", "100")]
    assert points == [(x[size], pytest.approx(y[value])) for size, value in expected]


def test_one_point_and_an_odd_name_are_drawn(tmp_path):
    assert "<a&b>\\x01" in "".join(drawn(tmp_path, row(1, 1, 1, "<a&b>\x01")).itertext())
