"""Whether a file is as the current commit has it.

The file's content is hashed and compared with the commit's tree. git's index plays no part in that answer, so neither
`git add`, `git update-index --assume-unchanged` nor a restored timestamp can make a changed file look committed.
"""

import functools
import os
import re
from itertools import islice
from typing import NamedTuple

from netguard.scan.history import reftable
from netguard.scan.history.content import Cache, Listing, has_content
from netguard.scan.history.files import Unreadable, lines, mapped
from netguard.scan.history.objects import ObjectStore

MAX_FILES = 4_000  # that are listed below one folder

_HASH = re.compile(r"[0-9a-f]{40}(?:[0-9a-f]{24})?")
_LINKS_BETWEEN_REFS = 5
_DEEPEST_FOLDER = 100  # in a damaged repository, a tree may hold itself
_FOLDER_MODE = b"40000"
_TEST_FOLDERS = ("test", "tests", "__tests__", "node_modules")
_MANUAL_FOLDERS = ("doc", "docs", "examples")


class Tree(NamedTuple):
    """The hashes of what one folder holds, by name."""

    files: dict[str, bytes]
    folders: dict[str, bytes]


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

    def holds(self, path: str) -> bytes | None:
        """The hash of a file inside this checkout, by its real path. None unless the commit has it as it is."""
        name = self._committed(path)
        return name if name and has_content(path, name) else None

    def committed_content(self, path: str) -> bytes | None:
        name = self._committed(path)
        try:
            return name and _blobs.get(name, self._store.read)
        except Unreadable:
            return None

    def staged_content(self, path: str) -> bytes | None:
        """None unless the index has a plain entry for a regular file there, in version 2 or 3 (gitformat-index(5))."""
        index, root = mapped(os.path.join(self._own_folder, "index")), self._root
        if not index or not root or index[:8] not in (b"DIRC\0\0\0\2", b"DIRC\0\0\0\3"):
            return None
        name = os.fsencode(os.path.relpath(path, self.top).replace(os.sep, "/"))
        # An entry ends with its mode, 12 more bytes, its hash, its flags and its name. Plain flags are just a length.
        end = index.find(len(name).to_bytes(2) + name + b"\0")
        start = end - len(root)
        if end < 0 or int.from_bytes(index[start - 16 : start - 12]) not in (0o100644, 0o100755):
            return None
        try:
            return _blobs.get(index[start:end], self._store.read)
        except Unreadable:
            return None

    def files(self, folder: str, extensions: tuple[str, ...], shown_as: str, *, is_project: bool = False) -> Listing:
        """The committed modules of the package or project in a real folder. Their paths start with `shown_as`."""
        name = self._committed(folder)
        if name is None:
            return {}

        def listed(_: object) -> Listing:
            return self._walk(name, os.path.join(shown_as, ""), extensions, is_project)

        try:
            return _listings.get((name, extensions, shown_as, is_project), listed)
        except Unreadable:
            return {}

    def _walk(self, top: bytes, start: str, extensions: tuple[str, ...], is_project: bool) -> Listing:
        """Tests are left out, and so are the folders that do not belong."""
        found: dict[str, bytes] = {}
        waiting = [(top, start, 0)]
        while waiting and len(found) < MAX_FILES:
            name, prefix, depth = waiting.pop()
            tree = self._tree(name)
            belongs = _belongs(tree, depth, extensions, is_project)
            if belongs or not depth:
                found.update({prefix + file: blob for file, blob in tree.files.items() if file.endswith(extensions)})
            if (belongs or (is_project and not depth)) and depth < _DEEPEST_FOLDER:
                skipped = _TEST_FOLDERS + _MANUAL_FOLDERS if is_project and not depth else _TEST_FOLDERS
                for folder, inner in reversed(tree.folders.items()):
                    if folder not in skipped:
                        waiting.append((inner, prefix + folder + os.sep, depth + 1))
        return found if len(found) <= MAX_FILES else dict(islice(found.items(), MAX_FILES))

    def _committed(self, path: str) -> bytes | None:
        """The hash that the current commit has for this file or folder."""
        name = self._root
        try:
            for part in path[len(self.top) :].split(os.sep):
                if name and part:
                    tree = self._tree(name)
                    name = tree.folders.get(part) or tree.files.get(part)
        except Unreadable:
            return None
        return name

    def _tree(self, name: bytes) -> Tree:
        return _trees.get(name, self._read_tree)

    def _read_tree(self, name: bytes) -> Tree:
        entry = re.compile(rb"([0-7]{5,6}) ([^\0]{1,1024})\0(.{%d})" % len(name), re.S)
        files: dict[str, bytes] = {}
        folders: dict[str, bytes] = {}
        for mode, written, inner in entry.findall(self._store.read(name)):
            (folders if mode == _FOLDER_MODE else files)[os.fsdecode(written)] = inner
        return Tree(files, folders)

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


def _belongs(tree: Tree, depth: int, extensions: tuple[str, ...], is_project: bool) -> bool:
    """Another project does not, and nor does a deep folder that holds no Python."""
    if ".py" not in extensions:
        return "package.json" not in tree.files
    if not is_project:
        return "__init__.py" in tree.files
    has_code = depth < 2 or any(file.endswith(".py") for file in tree.files)
    return has_code and "pyproject.toml" not in tree.files
