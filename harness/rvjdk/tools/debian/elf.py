"""Telling a whole ELF file from one whose copying stopped part of the way."""

from pathlib import Path

from elftools.common.exceptions import ELFError
from elftools.construct import ConstructError
from elftools.elf.elffile import ELFFile

from rvjdk.base.log import swallowed

MAGIC = b"\x7fELF"


def is_whole(path: Path) -> bool:
    """Linkers put the section headers last, so a file that is cut off or ends in zeros has lost some of them."""
    size = path.stat().st_size
    with path.open("rb") as stream:
        try:
            elf = ELFFile(stream)
            if elf["e_shoff"] + elf["e_shnum"] * elf["e_shentsize"] > size:
                return False
            # The headers are parsed alone, because pyelftools reads far more to make a section or a segment.
            for number in range(elf["e_phnum"]):
                stream.seek(elf["e_phoff"] + number * elf["e_phentsize"])
                segment = elf.structs.Elf_Phdr.parse_stream(stream)
                if segment["p_offset"] + segment["p_filesz"] > size:
                    return False
            if elf["e_shnum"] == 0:
                return bool(elf["e_phnum"])
            stream.seek(elf["e_shoff"] + (elf["e_shnum"] - 1) * elf["e_shentsize"])
            last = elf.structs.Elf_Shdr.parse_stream(stream)
        except (ELFError, ConstructError, OverflowError, ValueError) as error:
            swallowed(error)
            return False
    return bool(last["sh_type"] != "SHT_NULL" and last["sh_offset"] and last["sh_size"])
