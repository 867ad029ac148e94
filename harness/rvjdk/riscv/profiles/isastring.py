"""ISA strings, as people, kernels and compilers write them."""

import difflib
import re
from collections.abc import Collection, Iterable
from dataclasses import replace

from rvjdk.base.errors import BadInput
from rvjdk.riscv.profiles import extensions as table
from rvjdk.riscv.profiles.profile import VLENS, Profile

_ZVL = re.compile(r"zvl(\d{1,9})b")


def parse(
    isa: str, switched_on: Collection[str] = (), *, from_kernel: bool = False, vector_version: str = ""
) -> Profile:
    """`switched_on` are properties that follow the string. `vector_version` is what a cpuinfo says beside it."""
    text = re.sub(r"\s+", "", isa.lower())
    if not text.startswith("rv64"):
        raise BadInput(f"{isa!r} is not a 64-bit RISC-V ISA string such as rv64gcv_zba")
    versions = _versions(text)
    present = {*versions, *switched_on}
    if "g" not in present and (missing := [letter for letter in "imafd" if letter not in present]):
        raise BadInput(f"{isa!r} lacks {', '.join(missing).upper()}, and the JDK needs all of rv64g")

    # People write g. Programs spell it out, down to Zicsr.
    is_generated = from_kernel or ("g" not in versions and "zicsr" in versions)
    names = [name for name in versions if not _ZVL.fullmatch(name)]
    new = [name for name in names if is_generated and _is_new(name)]
    known = [name for name in names if name not in new]
    named = extensions = frozenset(member for name in known for member in table.members(name))
    notes = [_unknown_note(name) for name in new]

    if "v" not in switched_on and (sign := _sign_of_draft_vectors(versions, vector_version)):
        notes.insert(0, f"this CPU has no V: {sign} means a draft of the vector extension, which the JDK cannot use")
        known = [name for name in known if name != sign]
        extensions, present = table.without(extensions, "v"), present - {"v"}
    lacking = table.left_out(known, {*extensions, *switched_on})
    lacking += sorted(named - extensions - {"v"})
    lacking += [name for name in versions if _ZVL.fullmatch(name) and "v" not in present]
    profile = Profile(extensions=extensions, input_notes=(*notes, *left_out_note(map(table.title, lacking))))
    if "v" not in present:
        return profile
    lengths = [int(found[1]) for name in versions if (found := _ZVL.fullmatch(name))]
    return replace(profile, vlen=vlen(str(max([VLENS[0], *lengths]))))


def vlen(value: str) -> int:
    if value not in map(str, VLENS):
        raise BadInput(f"VLEN {value} is not possible: 'vlen' must be 128, 256, 512 or 1024")
    return int(value)


def left_out_note(titles: Iterable[str]) -> list[str]:
    """One note for all of them, if there are any."""
    listed = ", ".join(titles)
    return [f"left out, as rvjdk does not emulate it on this CPU: {listed}"] if listed else []


def _unknown_note(name: str) -> str:
    note = f"{table.title(name)} is left out: rvjdk does not know it"
    if near := difflib.get_close_matches(name, table.GROUPS, n=1, cutoff=0.85):
        return f"{note} (did you mean {table.title(near[0])}?)"
    return note


def _versions(text: str) -> dict[str, str]:
    """Each name in the string, with its version if it has one."""
    # QEMU's model name: rv64gc, and then only what is named.
    first, *rest = ("gc" if text == "rv64" else text[4:]).split("_")
    # Old kernels list the privilege modes S and U among the letters. Any other s starts a long name.
    letters, long_name = re.split(r"(?=[zx]|s(?!u?[hv]*$))|$", first, maxsplit=1)
    versions = dict(re.findall(r"(\D)(\d+(?:p\d+)*)?", letters))
    for word in filter(None, (long_name, *rest)):
        name = re.sub(r"(?<=\D)\d+(p\d+)+$", "", word)
        versions[name] = word.removeprefix(name)
    return {table.usual_name(name): version for name, version in versions.items()}


def _is_new(name: str) -> bool:
    """Unknown, and not a known name with its letters out of order."""
    is_scrambled = any(sorted(name) == sorted(known) for known in table.GROUPS)
    return bool(re.fullmatch(r"[a-z][a-z0-9]*", name)) and not table.is_known(name) and not is_scrambled


def _sign_of_draft_vectors(versions: dict[str, str], vector_version: str) -> str | None:
    if "xtheadvector" in versions:
        return "xtheadvector"
    if "v" not in versions:
        return None
    if vector_version:
        return f"cpu-vector {vector_version}" if vector_version.startswith("0") else None
    if versions["v"]:
        return f"v{versions['v']}" if versions["v"].startswith("0") else None
    # Kernels stopped listing U before they had V 1.0. The Zv* names came with V 1.0.
    if "u" in versions and not any(name.startswith("zv") for name in versions):
        return "v in the ISA string of so old a kernel"
    return None
