"""Stubs that take two bytes and a table, and return an entry of a table. Entry n of each is 3 n + 1, cut to a byte."""

TABLE_AT = 256


def with_table(code, size=256, wrong=None):
    """The code finds its table's address in t2."""
    entries = ",".join(str((3 * n + 1 + (n == wrong)) % 256) for n in range(size))
    return f".option norvc; auipc t2,0; addi t2,t2,{TABLE_AT}; {code}; ret; .org {TABLE_AT}; .byte {entries}"


SCALAR = "lbu t0,0(a0); add t0,t0,t2; lbu a0,0(t0)"
INDEXED = "vsetivli zero,2,e8,m1,ta,ma; vle8.v v1,(a0); vluxei8.v v2,(t2),v1; vmv.x.s a0,v2; andi a0,a0,255"
GATHER = """vsetivli zero,16,e8,m1,ta,ma; vle8.v v3,(t2); vsetivli zero,2,e8,m1,ta,ma; vle8.v v1,(a0)
    vand.vi v1,v1,15; vrgather.vv v2,v3,v1; vmv.x.s a0,v2; andi a0,a0,255"""
ASCII_FROM_ARGUMENT = "lbu t0,0(a0); andi t1,t0,128; add t0,t0,a1; li a0,0; bnez t1,1f; lbu a0,0(t0); 1:"
"""0 for any other byte. The analysis cannot see that bound."""
TWO_BYTES = """lbu t0,0(a0); lbu t1,1(a0); andi t0,t0,15; andi t1,t1,31; slli t1,t1,4; or t0,t0,t1
    add t0,t0,t2; lbu a0,0(t0)"""

DESCRIPTION = '''
from rvjdk.intrinsics import Array, Budget, Int, Signature, Stub


class Lookup(Stub):
    """Its `inputs` give only two digits."""

    switch = ""
    callers = ("None::none",)
    signature = Signature(Array("text", "byte", 2), Array("table", "byte", 256), returns=Int)
    lengths = range(2, 3)
    budget = Budget(cases=20)

    def __init__(self, name, index):
        self.name, self.index = name, index

    def api_cases(self, chooser):
        return ()

    def inputs(self, make):
        return bytes(make.numbers(2, 0x30, 0x31)), bytes((3 * n + 1) % 256 for n in range(256))

    def model(self, text, table):
        index = self.index(*text)
        return 0 if index is None else table[index % 256]
'''
