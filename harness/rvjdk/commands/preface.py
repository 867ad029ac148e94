"""The lines with which a command begins: which JDK it judges, and which options rvjdk.toml gave it."""

from dataclasses import dataclass, field

from rvjdk.base import ui


@dataclass
class Preface:
    notes: list[str] = field(default_factory=list)
    is_shown: bool = False

    def show(self, jdk: str = "") -> None:
        """Only the first call prints."""
        if not self.is_shown:
            self.is_shown = True
            for line in [f"JDK: {jdk}", *self.notes] if jdk else self.notes:
                ui.notice(line)
