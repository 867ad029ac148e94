"""Reads the .jtr file in which jtreg records a test."""

import re
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Section:
    """One action. `argument_file` is named on its JVM's command line, which ties the two together."""

    action: str
    status: str
    argument_file: str
    output: str
    seconds: float

    @property
    def passed(self) -> bool:
        return self.status.startswith("Passed")


@dataclass(frozen=True)
class Record:
    status: str
    sections: list[Section]


def is_skip(status: str) -> bool:
    return status.startswith("Passed. Skipped")


def read(file: Path) -> Record:
    text = file.read_text(errors="replace")
    sections = []
    for chunk in re.split(r"(?m)^#section:", text)[1:]:
        statuses = re.findall(r"(?m)^result: (.*)", chunk)
        argument_file = re.search(r"[^/\s]+\.d/\w+\.\d+\.jta", chunk)
        seconds = re.search(r"(?m)^elapsed time \(seconds\): ([\d.]+)", chunk)
        streams = re.findall(r"(?ms)^-{10}System\.(?:out|err):[^\n]*\n(.*?)(?=^-{10}\w|^result: )", chunk)
        sections.append(
            Section(
                chunk.partition("\n")[0].strip(),
                statuses[-1] if statuses else "",
                argument_file[0] if argument_file else "",
                "".join(streams),
                float(seconds[1]) if seconds else 0.0,
            )
        )
    return Record("".join(re.findall(r"(?m)^test result: (.*)", text)[-1:]), sections)
