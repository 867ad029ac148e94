"""Progress under one overall count."""

import io

import pytest

from rvjdk.base import ui


def work(monkeypatch, **console):
    """Two steps, of which the second takes a minute."""
    stream, clock = io.StringIO(), [0.0]
    monkeypatch.setattr(ui, "messages", ui.Console(file=stream, markup=False, highlight=False, width=100, **console))
    monkeypatch.setattr(ui.time, "monotonic", lambda: clock[0])
    with ui.counting_steps(2):
        ui.step("Reading")
        for _ in range(3):
            with ui.progress("Asking", unit="probe") as update:
                update(1)
        ui.step("Testing")
        with ui.progress("Running [tests]", 600) as update:
            for done in range(600):
                clock[0] = done / 10
                update(done)
    return stream.getvalue()


def test_a_log_gets_each_step_and_a_line_whenever_it_has_been_silent(monkeypatch):
    assert work(monkeypatch, force_terminal=False).splitlines() == [
        "[1/2] Reading",
        "[1/2]   Asking ...",
        "[2/2] Testing",
        "[2/2]   Running [tests] ...",
        "[2/2]   Running [tests]: 33%",
        "[2/2]   Running [tests]: 67%",
    ]
    assert not ui.is_counting_steps()


@pytest.mark.parametrize("words", ["[1/2] Reading\n", "[1/2]   Asking", "0 probes", "[2/2]   Running [tests]", "100%"])
def test_a_terminal_gets_bars_under_the_same_count(monkeypatch, words):
    monkeypatch.setenv("TERM", "xterm")
    assert words in work(monkeypatch, force_terminal=True)
