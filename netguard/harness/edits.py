"""One change to a settings file."""

import difflib
from pathlib import Path
from typing import NamedTuple

from netguard import harness_settings, paths
from netguard.errors import NetguardError
from netguard.policy.managed import make_public_folder


class Edit(NamedTuple):
    file: Path
    before: str
    after: str  # empty removes the file
    is_public: bool = False  # an administrator's file, which every account must be able to read

    @classmethod
    def of(cls, file: Path, is_public: bool = False) -> "Edit":
        """One that changes nothing yet."""
        text = harness_settings.read(file)
        return cls(file, text, text, is_public)

    @property
    def is_needed(self) -> bool:
        return self.after != self.before

    @property
    def diff(self) -> list[str]:
        old, new, name = self.before.splitlines(), self.after.splitlines(), str(self.file)
        return list(difflib.unified_diff(old, new, name, name, lineterm=""))

    def write(self) -> None:
        try:
            if not self.after:
                self.file.unlink()
                return
            if self.is_public:
                make_public_folder(self.file.parent)
            paths.write_atomically(self.file, self.after.encode(), 0o644 if self.is_public else 0o600, synced=True)
        except PermissionError:
            if not self.is_public:
                raise
            raise NetguardError(f"{self.file}: only an administrator can write it; run this with sudo") from None
