"""Counting QEMU's log, and printing scores."""

from rvjdk.bench import execlog, scores


def test_the_log_is_counted_exactly():
    def block(name, pc, *words):
        translation = (
            ["IN: ", *(f"{pc + 4 * n:#x}:  {word:08x}  text" for n, word in enumerate(words))] if words else []
        )
        return [*translation, f"Trace 0: {name} [00000000/{pc:016x}/00000000/00000000] "]

    add, vsetvli, vle8 = 0x00B50533, 0x0C0572D7, 0x02050087
    lines = [*block("0xa", 0x100, add), *block("0xb", 0x200, 0xABCDF037), *block("0xa", 0x100)]
    lines += [
        *block("0xc", 0x300, add, vsetvli, vle8),
        *block("0xc", 0x300),
        "Stopped execution of TB chain before 0xc",
    ]
    lines += [*block("0xc", 0x300), *block("0xb", 0x200), *block("0xa", 0x100)]
    (window,) = execlog.windows(line.encode() for line in lines)
    assert (window.count, window.within(range(0x300, 0x308))) == (execlog.Count(3, 4, 2), {0: 2, 4: 2})


def test_wide_scores_and_errors_stay_apart():
    wide = [
        scores.Score(name="x", side=side, value=123456789.0, error=10521.549, unit="ops/ms") for side in ("on", "off")
    ]
    assert list(scores.table(wide))[1].startswith("x 123456789.000 ± 10521.549 123456789.000 ± 10521.549  ops/ms")
