"""Whether a file is as the current commit has it.

The file's content is hashed and compared with the commit's tree. git's index plays no part in that answer, so neither
`git add`, `git update-index --assume-unchanged` nor a restored timestamp can make a changed file look committed.
"""

import functools
import os
import re
from collections.abc import Iterator, Mapping
from itertools import islice

from netguard.scan.history import reftable
from netguard.scan.history.content import Cache, Listing, has_content
from netguard.scan.history.files import Unreadable, lines, mapped
from netguard.scan.history.objects import ObjectStore

Tree = Mapping[bytes, tuple[bytes, bytes]]  # the mode and the hash of each file and folder, by its name
_File = tuple[str, bytes]  # its path and its hash

MAX_FILES = 4_000  # that are listed below one folder

_HASH = re.compile(r"[0-9a-f]{40}(?:[0-9a-f]{24})?")
_LINKS_BETWEEN_REFS = 5
_FOLDER_MODE = b"40000"
_TEST_FOLDERS = (b"test", b"tests", b"__tests__", b"node_modules")
_MANUAL_FOLDERS = (b"doc", b"docs", b"examples")

# An object never changes, so these serve every later scan of a long-lived process.
_roots: Cache[bytes, bytes] = Cache(256)
_trees: Cache[bytes, Tree] = Cache(4096)
_blobs: Cache[bytes, bytes] = Cache(16)
_listings: Cache[tuple[bytes, tuple[str, ...], str, bool], Listing] = Cache(32)


class Checkout:
    """One working tree. It is made anew for each scan, as the commit may change between calls."""

    def __init__(self, top: str) -> None:
        self.top = top
        self._own_folder = os.path.join(top, ".git")
        if pointer := lines(self._own_folder):  # a linked worktree or a submodule has a file in place of the folder
            self._own_folder = os.path.join(top, pointer[0].removeprefix("gitdir: "))
        shared = lines(os.path.join(self._own_folder, "commondir"))
        self._shared_folder = os.path.join(self._own_folder, *shared[:1])
        self._store = ObjectStore(os.path.join(self._shared_folder, "objects"))

    def holds(self, path: str) -> bool:
        """`path` is the real path of a file inside this checkout."""
        name = self._committed(path)
        return name is not None and has_content(path, name)

    def committed_content(self, path: str) -> bytes | None:
        name = self._committed(path)
        try:
            return name and _blobs.get(name, self._store.read)
        except Unreadable:
            return None

    def files(self, folder: str, extensions: tuple[str, ...], shown_as: str, *, is_project: bool = False) -> Listing:
        """The committed modules of the package or project in a real folder. Their paths start with `shown_as`."""
        name = self._committed(folder)
        if name is None:
            return {}

        def listed(_: object) -> Listing:
            found = islice(self._walk(name, "", extensions, is_project), MAX_FILES)
            start = os.path.join(shown_as, "")
            return {start + path: blob for path, blob in found}

        try:
            return _listings.get((name, extensions, shown_as, is_project), listed)
        except (Unreadable, RecursionError):
            return {}

    def _walk(self, tree: bytes, prefix: str, extensions: tuple[str, ...], is_project: bool) -> Iterator[_File]:
        """Tests are left out, and so are other projects, and the folders below one that holds no Python."""
        entries = self._tree(tree)
        if ".py" not in extensions:
            belongs = b"package.json" not in entries
        elif is_project:
            has_code = prefix.count(os.sep) < 2 or any(written.endswith(b".py") for written in entries)
            belongs = has_code and b"pyproject.toml" not in entries
        else:
            belongs = b"__init__.py" in entries
        if prefix and not belongs:
            return
        skipped = _TEST_FOLDERS if prefix or not is_project else _TEST_FOLDERS + _MANUAL_FOLDERS
        for written, (mode, name) in entries.items():
            path = prefix + os.fsdecode(written)
            if mode == _FOLDER_MODE and (belongs or is_project) and written not in skipped:
                yield from self._walk(name, path + os.sep, extensions, is_project)
            elif mode != _FOLDER_MODE and path.endswith(extensions):
                yield path, name

    def _committed(self, path: str) -> bytes | None:
        """The hash that the current commit has for this file or folder."""
        name = self._root
        try:
            for part in os.fsencode(path[len(self.top) :]).split(os.fsencode(os.sep)):
                if name and part:
                    entry = self._tree(name).get(part)
                    name = entry and entry[1]
        except Unreadable:
            return None
        return name

    def _tree(self, name: bytes) -> Tree:
        return _trees.get(name, self._read_tree)

    def _read_tree(self, name: bytes) -> Tree:
        entry = re.compile(rb"([0-7]{5,6}) ([^\0]{1,1024})\0(.{%d})" % len(name), re.S)
        return {written: (mode, inner) for mode, written, inner in entry.findall(self._store.read(name))}

    def _read_root(self, commit: bytes) -> bytes:
        found = _HASH.match(self._store.read(commit)[:70].decode("latin-1"), len("tree "))
        if not found:
            raise Unreadable
        return bytes.fromhex(found[0])

    @functools.cached_property
    def _root(self) -> bytes | None:
        """The hash of the current commit's tree. None before the first commit."""
        try:
            return _roots.get(self._current_commit(), self._read_root)
        except Unreadable:
            return None

    def _current_commit(self) -> bytes:
        target = "HEAD"
        for _ in range(_LINKS_BETWEEN_REFS):
            if _HASH.fullmatch(target):
                return bytes.fromhex(target)
            target = self._follow(target.removeprefix("ref: "))
        raise Unreadable

    def _follow(self, ref: str) -> str:
        folder = self._own_folder if ref == "HEAD" else self._shared_folder
        if target := reftable.look_up(os.path.join(folder, "reftable"), ref):
            return target
        if loose := lines(os.path.join(folder, ref)):
            return loose[0]
        packed = mapped(os.path.join(self._shared_folder, "packed-refs")) or b""
        end = packed.find(os.fsencode(f" {ref}\n"))
        if end < 0:
            raise Unreadable
        return os.fsdecode(packed[packed.rfind(b"\n", 0, end) + 1 : end])
