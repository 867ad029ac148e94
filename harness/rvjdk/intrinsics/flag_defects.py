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
)
