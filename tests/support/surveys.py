"""Surveys of made-up JDKs, whose stubs are functions from a CPU to a variant."""

from rvjdk.check.auto.answers import Variant
from rvjdk.check.auto.space import Space
from rvjdk.check.auto.survey import Survey

SPACE = Space({"UseRVV", "UseZba", "UseZbb", "UseZbs", "UseZicond", "UseZvbb", "UseZvbc", "UseZvkg", "UseZvkn"})


def crc(cpu):
    scalar = "zba" in cpu.extensions
    if "zvbc" in cpu.extensions:
        return Variant(f"clmul {scalar}", "clmul")
    if cpu.has_vector:
        return Variant(f"tables {scalar} {min(cpu.vlen, 512)}", f"tables {min(cpu.vlen, 512)}")
    return Variant("scalar") if scalar and cpu.misaligned_scalar == "fast" else None


def aes(cpu):
    return Variant("aes", "aes") if {"zvkned", "zvknhb", "zvkt"} <= cpu.extensions else None


def surveyed(**stubs):
    def ask(profiles):
        return {cpu: {name: found for name, rule in stubs.items() if (found := rule(cpu))} for cpu in profiles}

    return Survey(SPACE, stubs, ask)
