"""Whether a file is as the current commit has it.

The file's content is hashed and compared with the commit's tree. git's index plays no part in that answer, so neither
`git add`, `git update-index --assume-unchanged` nor a restored timestamp can make a changed file look committed.
"""

import functools
import hashlib
import os
import re
from collections.abc import Mapping

from netguard.scan.history.files import Unreadable, lines, mapped
from netguard.scan.history.objects import ObjectStore

_HASH = re.compile(r"[0-9a-f]{40}(?:[0-9a-f]{24})?")
_LINKS_BETWEEN_REFS = 5
_LARGEST_FILE = 64_000_000


class Checkout:
    """One working tree. It is made anew for each scan, as the commit may change between calls."""

    def __init__(self, top: str) -> None:
        self.top = top
        self.own_folder = os.path.join(top, ".git")
        if pointer := lines(self.own_folder):  # a linked worktree or a submodule has a file in place of the folder
            self.own_folder = os.path.join(top, pointer[0].removeprefix("gitdir: "))
        shared = lines(os.path.join(self.own_folder, "commondir"))
        self._shared_folder = os.path.join(self.own_folder, *shared[:1])
        self._objects = os.path.join(self._shared_folder, "objects")

    def holds(self, path: str) -> bool:
        """`path` is the real path of a regular file inside this checkout."""
        name = self.committed(path)
        if name is None:
            return False
        try:
            with open(path, "rb") as file:
                content = file.read(min(os.fstat(file.fileno()).st_size, _LARGEST_FILE) + 1)
        except OSError:
            return False
        # With `core.autocrlf` or `eol=crlf`, git writes line ends that the commit does not have.
        return name == _blob_name(content, len(name)) or name == _blob_name(content.replace(b"\r\n", b"\n"), len(name))

    def committed(self, path: str) -> bytes | None:
        """The hash that the current commit has for this file or folder."""
        name = self.root
        try:
            for part in os.fsencode(path[len(self.top) :]).split(os.fsencode(os.sep)):
                if name and part:
                    name = self.tree(name).get(part)
        except Unreadable:
            return None
        return name

    def tree(self, name: bytes) -> Mapping[bytes, bytes]:
        return _tree(self._objects, name)

    def content(self, name: bytes) -> bytes:
        return ObjectStore(self._objects).read(name)

    @functools.cached_property
    def root(self) -> bytes | None:
        """The hash of the current commit's tree. None before the first commit."""
        try:
            return _root_tree(self._objects, self._current_commit())
        except Unreadable:
            return None

    def _current_commit(self) -> bytes:
        target = "".join(lines(os.path.join(self.own_folder, "HEAD"))[:1])
        for _ in range(_LINKS_BETWEEN_REFS):
            if _HASH.fullmatch(target):
                return bytes.fromhex(target)
            target = self._follow(target.removeprefix("ref: "))
        raise Unreadable

    def _follow(self, ref: str) -> str:
        if loose := lines(os.path.join(self._shared_folder, ref)):
            return loose[0]
        packed = mapped(os.path.join(self._shared_folder, "packed-refs")) or b""
        end = packed.find(os.fsencode(f" {ref}\n"))
        if end < 0:
            raise Unreadable
        return os.fsdecode(packed[packed.rfind(b"\n", 0, end) + 1 : end])


def _blob_name(content: bytes, size: int) -> bytes:
    digest = hashlib.new("sha1" if size == 20 else "sha256", b"blob %d\0" % len(content), usedforsecurity=False)
    digest.update(content)
    return digest.digest()


# An object never changes, so these serve every later scan of a long-lived process.


@functools.lru_cache(256)
def _root_tree(objects: str, commit: bytes) -> bytes:
    found = _HASH.match(ObjectStore(objects).read(commit)[:70].decode("latin-1"), len("tree "))
    if not found:
        raise Unreadable
    return bytes.fromhex(found[0])


@functools.lru_cache(2048)
def _tree(objects: str, name: bytes) -> Mapping[bytes, bytes]:
    """The hash of each file and folder in a folder, by its name."""
    entry = re.compile(rb"[0-7]{5,6} ([^\0]{1,1024})\0(.{%d})" % len(name), re.S)
    return dict(entry.findall(ObjectStore(objects).read(name)))
