"""Which code `--matrix auto` tests with other sizes of a cache block."""

from rvjdk.check.auto import cache_blocks
from rvjdk.jvm.probe import Probe
from rvjdk.jvm.stubmap import StubCode
from rvjdk.riscv.profiles import Catalog

JR_T6, CBO_ZERO, RET = (word.to_bytes(4, "little") for word in (0xF8067, 0x4E200F, 0x8067))


def test_each_code_with_cbo_zero_meets_each_size_once():
    def ask(cpu):
        code = {"zero_blocks": JR_T6 + CBO_ZERO + RET, "jint_fill": RET}
        code["jbyte_fill"] = RET if cpu.has_vector else CBO_ZERO + RET
        code["md5_implCompress"] = CBO_ZERO + RET if cpu.has_vector else RET
        stubs = {name: StubCode(name, 0x1000, own) for name, own in code.items()}
        return Probe(dict.fromkeys([*code, "clearArray_long", "countPositives"], cpu.spec), stubs)

    tested = {cpu: list(ask(cpu).variants) for cpu in Catalog().select(["rv64gc", "rva23"], [])}
    varied = cache_blocks.vary_block_size(tested, ask)
    expected = {"rva22": ["zero_blocks", "jbyte_fill", "clearArray_long"], "rva23": ["md5_implCompress"]}
    assert varied == {
        Catalog().cpu(f"{name},cboz_blocksize={size}"): stubs
        for name, stubs in expected.items()
        for size in (16, 128, 1024)
    }
