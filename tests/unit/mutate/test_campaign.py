"""Reading a file of equivalent mutants."""

import re

import pytest

from rvjdk.base.errors import BadInput
from rvjdk.mutate import campaign

ENTRY = '[[equivalent]]\nStubs = "mulAdd"\nchange = "lw -> l[bh]"\nreason = "It is  small."\n'


def test_an_entry_is_read(tmp_path):
    (tmp_path / "e.toml").write_text(ENTRY)
    assert campaign.equivalences(tmp_path / "e.toml") == [
        campaign.Equivalence(["mulAdd"], re.compile("lw -> l[bh]"), "It is small.")
    ]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[bh]", "[bh", ":7: 'change': .* is not a regular expression"),
        ("reason", "reasons", ":8: unknown key 'reasons'"),
        ("reason", "# reason", ":5: it lacks `reason`"),
    ],
)
def test_a_mistake_in_the_second_entry_gives_its_line(tmp_path, old, new, message):
    (tmp_path / "e.toml").write_text(ENTRY + ENTRY.replace(old, new))
    with pytest.raises(BadInput, match=f"e.toml{message}"):
        campaign.equivalences(tmp_path / "e.toml")
