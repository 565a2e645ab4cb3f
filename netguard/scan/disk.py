"""Files as they are on disk: their text, and whether they are the project's own code."""

import functools
import os
import re
import stat
from collections.abc import Iterable

from msgspec import Struct

from netguard.paths import is_checkout as is_checkout
from netguard.paths import upwards as upwards
from netguard.scan.budget import Budget, BudgetSpent
from netguard.scan.history.checkout import Checkout
from netguard.scan.history.content import Listing, changed_files
from netguard.scan.values import UNKNOWN

BINARY = "\0"  # stands for the content of a compiled program

_STEPS_TO_OPEN = 5
_LARGEST_LISTED = 32_768  # bytes of a folder itself, which is some hundreds of names
_UTF16 = (b"\xff\xfe", b"\xfe\xff")
_PROGRAM = re.compile(rb"\x7fELF|MZ|PK\x03\x04|[\xce\xcf]\xfa\xed\xfe|\xca\xfe\xba\xbe|\0asm|.[\x0d\x0e]\r\n", re.S)
_IRREGULAR = re.compile(r"[^/]|/proc/|(?:/[^/]*){64}")  # on Windows, of a process, or very deep
_INSTALLED = re.compile(r"[/\\](?:node_modules|site-packages|dist-packages)[/\\]")


class Status(Struct, frozen=True):
    """What a path leads to."""

    mode: int = 0  # zero if there is nothing to be seen
    size: int = 0
    is_forbidden: bool = False  # the program that reads it may have more rights, as under `sudo`


class Package:
    """The modules that version control has below one folder."""

    def __init__(self, folder: str, extensions: tuple[str, ...], committed: Listing) -> None:
        self.folder = folder
        self.committed = committed
        self._extensions = extensions

    @functools.cached_property
    def changed(self) -> set[str]:
        """On disk."""
        return changed_files(self.committed, self.folder, self._extensions) if self.committed else set()


class Disk:
    """It remembers what it has read, for the length of one scan."""

    def __init__(self, budget: Budget, private: tuple[str, ...]) -> None:
        """No file whose real path starts with one of `private` is read."""
        self._budget = budget
        self._private = private
        self._statuses: dict[str, Status] = {}
        self._texts: dict[str, str] = {}
        self._real_paths: dict[str, str] = {}
        self._checkouts: dict[str, Checkout | None] = {}
        self._packages: dict[tuple[str, tuple[str, ...], bool], Package] = {}
        self._committed: dict[str, str] = {}
        self._names: dict[str, set[str] | None] = {}
        self._hashes: dict[str, bytes | None] = {}

    def status(self, path: str) -> Status:
        if path not in self._statuses:
            try:
                found = os.stat(path)
                self._statuses[path] = Status(found.st_mode, found.st_size)
            except (OSError, ValueError) as error:
                self._statuses[path] = Status(is_forbidden=isinstance(error, PermissionError))
        return self._statuses[path]

    def is_file(self, path: str) -> bool:
        """Whether `text` would find anything there."""
        status = self.status(path)
        return status.is_forbidden or (bool(status.mode) and not stat.S_ISDIR(status.mode))

    def text(self, path: str, limit: int) -> str | None:
        """None only if there is no such file; UNKNOWN if there may be one that cannot be read."""
        if path in self._texts:
            return self._texts[path]
        self._budget.step(_STEPS_TO_OPEN)
        if not self.is_file(path):
            return None
        if (status := self.status(path)).is_forbidden:
            return UNKNOWN
        # Else `cp KEY s; sed -i 's/^/dig /' s; sh s` would get the key back in a refusal.
        is_private = self._private and self.real_path(path).startswith((*self._private, UNKNOWN))
        text = UNKNOWN if is_private else self._read(path, status, limit)
        self._texts[path] = text
        return text

    def start(self, path: str, length: int) -> str:
        status = self.status(path)
        if not stat.S_ISREG(status.mode):
            return ""
        try:
            with open(path, "rb", buffering=0) as file:
                return file.read(min(length, status.size)).decode("latin-1")
        except OSError:
            return ""

    def may_hold(self, folder: str, names: Iterable[str]) -> bool:
        if folder not in self._names:
            self._names[folder] = _names_in(folder)
        listed = self._names[folder]
        return listed is None or not listed.isdisjoint(names)

    def is_projects(self, path: str) -> bool:
        """It is part of an installed package, or version control holds it just as it is."""
        is_regular = stat.S_ISREG(self.status(path).mode)
        return is_regular and bool(_INSTALLED.search(self.real_path(path)) or self.committed_hash(path))

    def committed_hash(self, path: str) -> bytes | None:
        """None unless version control holds the file just as it is."""
        if path not in self._hashes:
            real_path = self.real_path(path)
            checkout = self._checkout(os.path.dirname(real_path))
            self._hashes[path] = checkout.holds(real_path) if checkout else None
        return self._hashes[path]

    def committed_text(self, path: str) -> str:
        """Empty if version control does not have the file."""
        if path not in self._committed:
            real_path = self.real_path(path)
            checkout = self._checkout(os.path.dirname(real_path))
            self._committed[path] = decode((checkout and checkout.committed_content(real_path)) or b"")
        return self._committed[path]

    def staged_text(self, path: str) -> str:
        """Empty if git's index does not tell."""
        real_path = self.real_path(path)
        checkout = self._checkout(os.path.dirname(real_path))
        return decode((checkout and checkout.staged_content(real_path)) or b"")

    def package(self, folder: str, extensions: tuple[str, ...], is_project: bool) -> Package:
        key = (folder, extensions, is_project)
        if key not in self._packages:
            real_folder = self.real_path(folder)
            checkout = self._checkout(real_folder)
            listing = checkout.files(real_folder, extensions, folder, is_project=is_project) if checkout else {}
            self._packages[key] = Package(folder, extensions, listing)
        return self._packages[key]

    def real_path(self, path: str) -> str:
        """A scan's files share most of their folders, so each of those is looked at once."""
        if path not in self._real_paths:
            folder, name = os.path.split(path)
            if _IRREGULAR.match(path) or name in ("", os.curdir, os.pardir) or os.path.islink(path):
                self._real_paths[path] = followed(path)
            else:
                self._real_paths[path] = os.path.join(self.real_path(folder), name)
        return self._real_paths[path]

    def _checkout(self, folder: str) -> Checkout | None:
        """The innermost one that holds this real path."""
        if folder not in self._checkouts:
            parent = os.path.dirname(folder)
            if is_checkout(folder):
                self._checkouts[folder] = Checkout(folder)
            else:
                self._checkouts[folder] = self._checkout(parent) if parent != folder else None
        return self._checkouts[folder]

    def _read(self, path: str, status: Status, limit: int) -> str:
        if not stat.S_ISREG(status.mode):  # opening a FIFO would hang
            return "" if path == os.devnull else UNKNOWN
        try:
            with open(path, "rb") as file:
                content = file.read(4096)
                if b"\0" in content and _PROGRAM.match(content):
                    return BINARY
                if b"\0" in content.partition(b"\n")[0] and not content.startswith((*_UTF16, b"#!")):
                    return UNKNOWN  # most likely no text, but node, dash and `source` run it all the same
                if status.size > limit:
                    raise BudgetSpent(f"a file larger than {limit:,} bytes")
                self._budget.charge_copying(status.size // 4)
                content += file.read(status.size or limit)
        except OSError:
            return UNKNOWN
        return decode(content)


def _names_in(folder: str) -> set[str] | None:
    """None if it cannot be listed quickly."""
    try:
        return set(os.listdir(folder)) if os.stat(folder).st_size <= _LARGEST_LISTED else None
    except FileNotFoundError:
        return set()
    except (OSError, ValueError):
        return None


def decode(content: bytes) -> str:
    """A script's text, however it was saved: PowerShell 5 writes UTF-16."""
    text = content.decode("utf-16" if content.startswith(_UTF16) else "utf-8-sig", "replace")
    if "\r" not in text or text.count("\r\n") != text.count("\n"):
        return text
    # To bash a backslash before CRLF joins no lines, so there the next line is still a command of its own.
    return re.sub(r"(?<!\\)\r\n", "\n", text)


def followed(path: str) -> str:
    """With its links followed. Those under `/proc` would tell of the scanner's process, not of the call's."""
    try:
        return UNKNOWN if path.startswith("/proc/") else os.path.realpath(path)
    except OSError:
        return UNKNOWN
