"""Cells against a bytearray."""

import itertools
import random

import pytest

from rvjdk.terms import constant, evaluate, variable
from rvjdk.terms.cells import LONGEST, Cells

SIZE = 120


@pytest.mark.parametrize("seed", range(20))
def test_reads_see_the_last_write_or_the_first_fill_of_each_byte(seed):
    chooser, values, names = random.Random(seed), {}, itertools.count()

    def word_of(content):
        word = variable(f"word {next(names)}", 8 * len(content))
        values[word] = int.from_bytes(content, "little")
        return word

    def fill(address, size):
        assert model[address : address + size] == [None] * size
        model[address : address + size] = content = chooser.randbytes(size)
        return word_of(content)

    versions = [(Cells(fill), [None] * SIZE)]
    for _ in range(200):
        cells, model = chooser.choice(versions)
        size = chooser.choice([1, 2, 4, 8, 16, LONGEST, chooser.randint(1, LONGEST)])
        address, action = chooser.randrange(0, SIZE - 2 * size, chooser.choice([1, size])), chooser.random()
        if action < 0.4:
            model[address : address + size] = content = chooser.randbytes(size)
            cells.write(address, word_of(content))
        elif action < 0.5:
            model[address : address + size] = [None] * size
            cells.forget(address, address + size)
        elif action < 0.52:
            versions.append((cells.copy(), list(model)))
        else:
            size *= chooser.choice([1, 2])
            word = cells.read(address, size)
            assert word.width == 8 * size
            assert evaluate([word], values) == [int.from_bytes(model[address : address + size], "little")]


def test_a_word_comes_back_whole_after_its_bytes_were_copied():
    word, cells = variable("a", 64), Cells(lambda _, size: constant(0, 8 * size))
    cells.write(0, word)
    for at in range(8):
        cells.write(20 + at, cells.read(at, 1))
    assert cells.read(20, 8) is word


@pytest.mark.parametrize("width", [0, 4, 8 * LONGEST + 8])
def test_a_write_has_a_few_whole_bytes(width):
    with pytest.raises(ValueError, match="whole bytes"):
        Cells(lambda _, size: constant(0, 8 * size)).write(0, constant(0, width))
