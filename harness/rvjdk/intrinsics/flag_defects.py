"""Defects of released JDKs in how they treat their flags."""

from rvjdk.intrinsics.kit.defect import Defect

DEFECTS = (
    Defect(
        name="poly1305-flag-stays-on",
        title="UsePoly1305Intrinsics stays on after a warning that it is not available",
        symptoms={"flags": "flags: UsePoly1305Intrinsics stays on after its warning"},
        explanation="The stub loads words at any offset. Forcing it where misaligned access is to be avoided gives a "
        "warning, but C2 then uses the stub all the same.",
    ),
    Defect(
        name="ctr-flag-without-aes",
        title="UseAESCTRIntrinsics can be forced on while UseAES is off",
        symptoms={"flags": "flags: UseAESCTRIntrinsics is on while UseAES is off"},
        explanation="-XX:-UseAES does not keep the JVM from generating the CTR stub, as it does the other AES stubs.",
    ),
    Defect(
        name="rva-flags-incomplete",
        title="an RVA flag leaves a mandatory extension off",
        symptoms={"flags": "flags: (UseRVA22U64 leaves UseZfhmin|UseRVA23U64 leaves UseZvbb) off"},
        explanation="UseRVA22U64 does not turn on Zfhmin, nor UseRVA23U64 Zvbb (JDK-8388456). Unless the JVM detects "
        "them, it generates slower code than the profile allows.",
    ),
    Defect(
        name="forced-flag-without-stub",
        title="a forced flag stays on, and C2 calls a stub that is not there",
        symptoms={"flags": r"crash: jumps to address 0 with -XX:\+Use(GHASH|Adler32|ChaCha20)Intrinsics"},
        explanation="The JDK has no such stub for RISC-V, and does not turn its flag off. C2 trusts the flag, so the "
        "JVM crashes once the caller is compiled (like JDK-8321542).",
    ),
    Defect(
        name="rvv-on-old-kernels",
        title="detection turns V on where the kernel can lose its state",
        symptoms={"flags": r"flags: detection enables UseRVV on Linux 5\.15\.0, 6\.6\.20 and 6\.8\.4"},
        explanation="Before 6.8.5, Linux can lose the vector registers on the return from a signal handler, and "
        "HotSpot takes signals in its normal work. Later JDKs leave V off there (JDK-8348384).",
    ),
    Defect(
        name="zicboz-large-blocks",
        title="the JVM does not start with Zicboz where a cache block is over 1024 bytes",
        symptoms={"flags": r"flags: the JVM does not start with -XX:\+UseZicboz and (2048|4096)-byte cache blocks"},
        explanation="The generator of zero_blocks puts the size of a block into 12-bit immediates.",
    ),
)
