"""Choosing a mirror."""

import platform

import pytest

from rvjdk.tools.debian import hostsources

UBUNTU, VENDOR = "file:/ubuntu noble", "file:/vendor/debian stable"


@pytest.mark.parametrize(
    ("host", "sources", "mirror"),
    [
        ("ubuntu", [UBUNTU, VENDOR], None),
        ("ubuntu", [UBUNTU, "file:/vendor bookworm"], None),
        ("ubuntu", [UBUNTU, VENDOR, "file:/d trixie", "file:/d trixie-updates"], "file:/d/"),
        ("debian", [UBUNTU, VENDOR], None),
        ("debian", ["file:/odd/path sid"], "file:/odd/path/"),
        ("debian", [VENDOR, "file:/odd/path bookworm"], "file:/odd/path/"),
        ("debian", [VENDOR, "file:/ppa/ubuntu noble", "file:/odd/path bookworm"], "file:/odd/path/"),
    ],
)
def test_a_vendor_is_not_taken_for_debian(tmp_path, monkeypatch, host, sources, mirror):
    (tmp_path / "sources.list").write_text("".join(f"deb {source} main\n" for source in sources))
    (tmp_path / "status").touch()
    folders = "".join(f'Dir::{name} "{tmp_path}";' for name in ("Etc", "State", "State::lists", "Cache"))
    (tmp_path / "config").write_text(f'{folders} Dir::State::status "{tmp_path}/status";\n')
    monkeypatch.setenv("APT_CONFIG", str(tmp_path / "config"))
    monkeypatch.setattr(platform, "freedesktop_os_release", lambda: {"ID": host, "VERSION_CODENAME": "bookworm"})
    assert hostsources.debian_mirror() == mirror
