"""A defect that several families share: HotSpot's macros use Zba wherever they can, on secrets too."""

from rvjdk.intrinsics.kit.defect import Defect

ZBA_ON_SECRETS = Defect(
    name="zba-on-secrets",
    title="a secret goes through an instruction of Zba, whose time no CPU promises",
    symptoms={"timing": r"timing-leak: a secret is an operand of (sh2add|zext\.w), which is outside Zkt and Zvkt"},
    explanation="With UseZba, MacroAssembler::shadd and zext emit sh2add and add.uw. Zkt does not list them, so even a "
    "CPU with Zkt may take a time that depends on their operands. No CPU is known to do so.",
)
