"""The scanner's only view of files: what is on disk, under what the call has written so far."""

import contextlib
import functools
import glob
import itertools
import os
import re
import stat
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import PurePath

from msgspec import Struct
from msgspec.structs import replace

from netguard.scan import drives
from netguard.scan.budget import MAX_ALTERNATIVES, MAX_SOURCE, Budget, BudgetSpent
from netguard.scan.disk import BINARY, Disk, Package, decode, followed, is_checkout, upwards
from netguard.scan.history.checkout import MAX_FILES
from netguard.scan.secrets import conceal_file
from netguard.scan.values import DOWNLOADED, UNKNOWN, derived, is_known, is_open

__all__ = ["BINARY", "Workspace", "decode", "upwards"]

MAX_DATA_BYTES = 256_000  # a larger file that is read as data has unknown content
MAX_LOCK_FILE_BYTES = 64_000_000

_STEPS_TO_LIST = 50
_MOST_VERSIONS = 16
# A download that is saved under such a name is not taken to bring other files, unless it is seen to be unpacked.
_NO_ARCHIVE = (
    ".log",
    ".json",
    ".html",
    ".csv",
    ".md",
    ".xml",
    ".out",
    ".txt",
    ".yaml",
    ".yml",
    ".proto",
    ".pem",
    ".asc",
)
_SCRIPTS = (".py", ".js", ".mjs", ".cjs", ".ts", ".sh")
_NOT_IN_A_PATH = re.compile("[\0\ud800-\udc7f\udd00-\udfff]")  # the system calls raise for these


class _File(Struct, frozen=True):
    """A file that the call has written. One that starts from a file on disk is read only if it is needed."""

    text: str = ""
    origin: str | None = None
    edit: Callable[[str], str] = str  # applies to the content of `origin`; `text` follows
    versions: tuple["_File", ...] = ()  # after a write that may not happen: each content, of which the above has all

    @property
    def each_version(self) -> tuple["_File", ...]:
        return self.versions or (self,)

    def edited(self, change: Callable[[str], str]) -> "_File":
        def edit(original: str) -> str:
            return change(self.edit(original) + self.text)

        return _File(edit("")) if self.origin is None else _File("", self.origin, edit)


_TOO_MANY = _File(UNKNOWN)  # in place of a file's versions


class Workspace:
    def __init__(self, cwd: str, home: str, budget: Budget, private: tuple[str, ...] = ()) -> None:
        """No file whose real path starts with one of `private` is read."""
        self._disk = Disk(budget, private)
        self.home = home
        self.changes: dict[str, None] = {}
        self.uncertain = 0  # above zero while a front end is in a branch that may not run
        self.has_downloads = False
        self.new_folders: set[str] = set()
        self.is_project_running = False  # what is written now is the project's own product
        self._cwd = cwd
        self._working_folders: dict[str, None] = {}
        self._products: dict[str, _File] = {}
        self._touched_by_project: set[str] = set()
        self._budget = budget
        self._written: dict[str, _File] = {}
        self._downloaded_folders: set[str] = set()
        self._copies: dict[str, str] = {}  # a new folder, to the one that it is a copy of
        self._copied_by_project: set[str] = set()  # of those, the ones that hold nothing but its own code
        self._links: dict[str, str] = {}
        self._stale: set[str] = set()
        self._replaced: list[tuple[int, str, _File]] = []  # in a branch that is still open, with its depth

    def resolve(self, path: str, cwd: str) -> str:
        """Absolute and normalised; it stays partly known if `path` or `cwd` is."""
        if path == "~" or path.startswith("~/"):
            path = self.home + path[1:]
        if is_known(path[:1]):
            path = self._absolute(path, cwd)
        if not path.isprintable():
            path = _NOT_IN_A_PATH.sub("\ufffd", path)
        return _moved(path, self._links)

    def work_in(self, folder: str) -> None:
        self._working_folders[folder] = None

    def other_folders(self) -> tuple[str, ...]:
        """Where the call's programs and code run, as far as that is known, besides its own folder."""
        return tuple([folder for folder in self._working_folders if folder != self._cwd and is_known(folder)])

    def real_path(self, path: str, cwd: str) -> str:
        """As `resolve`, and with the links on disk followed."""
        path = self.resolve(path, cwd)
        return followed(path) if is_known(path) and path not in self._written else path

    def read(self, path: str, cwd: str) -> str | None:
        """A script that the call runs, or a tool's configuration.

        None if there is no such file, and UNKNOWN if it cannot be read. One that is too large ends the command.
        """
        return self._content(self._file(self.resolve(path, cwd)), MAX_SOURCE)

    def read_versions(self, path: str, cwd: str) -> list[str]:
        """The texts that `read` joins after a write that may not happen. Empty if there was no such write."""
        versions = self._file(self.resolve(path, cwd)).versions
        return list(dict.fromkeys(filter(None, (self._content(one, MAX_SOURCE) for one in versions))))

    def read_large(self, path: str, cwd: str) -> str | None:
        """As `read`, for a file that is only searched, such as a lock file. One that is too large is UNKNOWN."""
        try:
            return self._content(self._file(self.resolve(path, cwd)), MAX_LOCK_FILE_BYTES)
        except BudgetSpent:
            return UNKNOWN

    def glance(self, path: str, length: int) -> str:
        """The start of a file on disk, at no charge, to decide how it is to be read. None of it may be reported."""
        return self._disk.start(path, length)

    def data(self, path: str, cwd: str) -> str:
        """A file that the call reads as data: only from the working tree, and with secrets concealed.

        A scratch script is read too, as agents edit one and run it in the same call. If the file may hold one of
        several texts, all are given, and its first and last lines are unknown.
        """
        texts = self.data_versions(path, cwd)
        return "\n".join([UNKNOWN, *texts, UNKNOWN]) if len(texts) > 1 else "".join(texts)

    def data_versions(self, path: str, cwd: str) -> list[str]:
        """Each of those texts. After a write that may not happen, a file that is not there adds none."""
        file = self._file(self.resolve(path, cwd))
        versions = list(filter(self._is_there, file.versions))
        if not versions or _TOO_MANY in versions:
            versions.append(file)
        return list(dict.fromkeys(filter(None, map(self._as_data, versions))))

    def _as_data(self, file: _File) -> str:
        if (origin := file.origin) is None:
            return file.text
        if not (self.is_in_tree(origin) or _is_scratch_script(followed(origin))):
            return file.text if origin == os.devnull or (file.text and not os.path.lexists(origin)) else UNKNOWN
        try:
            text = self._content(file, MAX_DATA_BYTES)
        except BudgetSpent:  # data is often read only to be shown
            return UNKNOWN
        return UNKNOWN if text is None or text == BINARY else conceal_file(origin, text)

    def exists(self, path: str, cwd: str) -> bool:
        path = self.resolve(path, cwd)
        return path in self._written or bool(self._disk.status(_moved(path, self._copies)).mode)

    def may_hold(self, folder: str, names: Sequence[str]) -> bool:
        """False if the folder surely has none of them. One listing answers for all the imports of a program."""
        if self._links or self._copies or self._downloaded_folders or self.new_folders:
            return True
        stems = tuple([f"{folder.removesuffix(os.sep)}{os.sep}{name}" for name in names])
        return self._disk.may_hold(folder, names) or any(path.startswith(stems) for path in self._written)

    def is_file(self, path: str, cwd: str) -> bool:
        """Whether `read` would find anything there."""
        return self._is_there(self._file(self.resolve(path, cwd)))

    def _is_there(self, file: _File) -> bool:
        return file.origin is None or bool(file.text) or self._disk.is_file(file.origin)

    def size(self, path: str, cwd: str) -> int:
        """Roughly, and zero if there is no such file."""
        file = self._file(self.resolve(path, cwd))
        return len(file.text) + (self._disk.status(file.origin).size if file.origin else 0)

    def modified(self, path: str, cwd: str) -> int | None:
        """When a file on disk last changed. None if there is no such file."""
        try:
            return os.stat(self.resolve(path, cwd)).st_mtime_ns
        except OSError:
            return None

    def is_link(self, path: str, cwd: str) -> bool:
        path = self._absolute(path, cwd)
        return path in self._links or os.path.islink(path)

    def is_folder(self, path: str, cwd: str) -> bool:
        path = self.resolve(path, cwd)
        return path in self.new_folders or stat.S_ISDIR(self._disk.status(path).mode)

    def glob(self, pattern: str, cwd: str) -> list[str] | None:
        """None when there are too many matches to follow."""
        self._budget.step(_STEPS_TO_LIST)
        if pattern.count("*") > 4 or not is_known(pattern + cwd) or _NOT_IN_A_PATH.search(pattern + cwd):
            return None
        if (
            drives.ON_WINDOWS
            and pattern.startswith(("/", "\\"))
            and not is_known(pattern := self.resolve(pattern, cwd))
        ):
            return None
        found = list(itertools.islice(glob.iglob(pattern, root_dir=cwd), MAX_ALTERNATIVES + 1))
        if self._written:
            self._budget.charge_items(2 * len(self._written))
            whole = os.path.join(glob.escape(cwd), pattern)
            new = (path for path in self._written if PurePath(path).match(whole))
            found = list({*found, *(path if os.path.isabs(pattern) else os.path.relpath(path, cwd) for path in new)})
        return sorted(found) if len(found) <= MAX_ALTERNATIVES else None

    def write(self, path: str, cwd: str, text: str, *, append: bool = False) -> None:
        """`text` is DOWNLOADED for a file fetched from the network."""
        path = self.resolve(path, cwd)
        if path.startswith("/dev/") and not path.startswith(("/dev/fd/", "/dev/shm/")):
            return
        earlier = self._file(path)
        keeps_old = append or self.uncertain
        is_new = path not in self.changes and (not keeps_old or not os.path.lexists(path))
        is_product = self.is_project_running and (is_new or self.is_projects(path, cwd))
        if append and earlier == _File(origin=path):  # only the first time, or the versions would multiply
            self._note_replaced(path, path)
        self.changes[path] = None
        self.has_downloads |= DOWNLOADED in text and not path.endswith(_NO_ARCHIVE)
        if append or (self.uncertain and earlier != _File(text)):
            # After a write that may not happen, either content may be what is run.
            whole = earlier.text + text if append else f"{earlier.text}\n{text}"
            self._budget.charge_appending(len(whole) * (1 + len(earlier.versions)))
            if append:
                versions = tuple([replace(one, text=one.text + text) for one in earlier.versions])
            else:
                versions = self._versions(earlier, [_File(text)])
            whole = whole if len(whole) <= MAX_SOURCE else derived(whole)
            self._written[path] = replace(earlier, text=whole, versions=versions)
        else:
            self._written[path] = _File(text)
        if is_product:
            self._products[path] = self._written[path]

    def edit(self, path: str, cwd: str, change: Callable[[str], str]) -> None:
        """Replace the file's content by `change` of it."""
        path = self.resolve(path, cwd)
        file = self._file(path)
        self.changes[path] = None
        new = file.edited((lambda old: f"{old}\n{change(old)}") if self.uncertain else change)
        if self.uncertain or file.versions:
            new = replace(new, versions=self._versions(file, [one.edited(change) for one in file.each_version]))
        self._written[path] = new

    def copy(self, source: str, target: str, cwd: str) -> None:
        """`target` names the new file or folder itself."""
        source, target = self.resolve(source, cwd), self.resolve(target, cwd)
        self.changes[target] = None
        if source in self._stale:
            self._stale.add(target)
        if source in self._downloaded_folders:
            self._downloaded_folders.add(target)
        elif os.path.isdir(source):
            self._copies[target] = source
            self._copied_by_project.discard(target)
            if self.is_project_running and not os.path.lexists(target) and self._has_no_new_code(source):
                self._copied_by_project.add(target)
        else:
            is_own = self.is_projects(source, cwd) if is_known(source) else not self.has_downloads
            self._note_replaced(target, target)
            self._written[target] = self._file(source) if is_known(source) else _File(derived(source))
            if is_own and self.is_project_running:
                self._products[target] = self._written[target]

    def _note_replaced(self, name: str, read_at: str) -> None:
        """`read_at` is where the name leads from now on."""
        if self.uncertain and self.is_file(name, "/"):
            self._replaced.append((self.uncertain, read_at, self._file(name)))

    @contextlib.contextmanager
    def maybe(self) -> Iterator[None]:
        """Around what may not happen."""
        self.uncertain += 1
        try:
            yield
        finally:
            self.leave_branch()

    def leave_branch(self) -> None:
        """From here on, a file that the branch has copied over, linked over or added to may also be as it was."""
        self.uncertain -= 1
        while self._replaced and self._replaced[-1][0] > self.uncertain:
            _, path, earlier = self._replaced.pop()
            self._keep_beside(path, earlier)

    def _keep_beside(self, path: str, earlier: _File) -> None:
        def with_earlier(text: str) -> str:
            old = self._content(earlier, MAX_SOURCE)
            return text if not old or old == BINARY or text.startswith(old) else f"{old}\n{text}"

        new = self._file(path)
        is_product = self._products.get(path) is new and earlier == _File(origin=path) and self._disk.is_projects(path)
        versions = earlier.each_version + new.each_version
        self._written[path] = replace(new.edited(with_earlier), versions=_at_most(versions))
        if is_product:
            self._products[path] = self._written[path]

    def link(self, target: str, name: str, cwd: str) -> None:
        name = self.resolve(name, cwd)
        target = self.resolve(target, os.path.dirname(name))
        self._note_replaced(name, target)
        self.changes[name] = None
        self._links[name] = target

    def download_into(self, folder: str, cwd: str) -> None:
        """Everything under this new folder comes from the network, as after `git clone`."""
        self.has_downloads = True
        self._downloaded_folders.add(self.resolve(folder, cwd))

    def change(self, path: str, cwd: str) -> None:
        """The call edits this file, or adds to this folder, in a way that is not followed."""
        self.touch(path, cwd)
        self._stale.add(self.resolve(path, cwd))

    def touch(self, path: str, cwd: str) -> None:
        """The call changes something other than its text, such as its owner."""
        path = self.resolve(path, cwd)
        if self.is_project_running and path not in self.changes:
            self._touched_by_project.add(path)
        elif not self.is_project_running:
            self._touched_by_project.discard(path)
        self.changes[path] = None

    def is_stale(self, path: str, cwd: str) -> bool:
        """`read` may give the text from before an edit that was not followed."""
        return bool(self._stale) and self.resolve(path, cwd) in self._stale

    def settings_written(self) -> Iterator[tuple[str, str]]:
        """Each changed JSON or TOML file below a hidden folder, with its new text where that is known."""
        for path in self.changes:
            if path.endswith((".json", ".toml")) and f"{os.sep}." in path and path not in self._stale:
                versions = self._file(path).versions
                is_one_write = len(versions) == 2 and versions[0] == _File(origin=path) and not versions[1].origin
                # If that write does not happen, as may be after `&&`, the file stays as it is.
                text = versions[1].text if is_one_write else self.read_large(path, os.sep)
                if text is not None and not is_open(text) and not self.is_untouched(path, os.sep):
                    yield path, text

    def remove(self, path: str, cwd: str) -> None:
        """The call removes, moves or locks this path, and so all that lies below it."""
        self.changes[self.resolve(path, cwd).removesuffix(os.sep) + os.sep] = None

    def is_untouched(self, path: str, cwd: str) -> bool:
        """The call has not written or downloaded it."""
        path = self.resolve(path, cwd)
        return self._file(path) == _File(origin=path)

    def is_downloaded(self, path: str, cwd: str) -> bool:
        return DOWNLOADED in self._file(self.resolve(path, cwd)).text

    def is_projects(self, path: str, cwd: str) -> bool:
        """It is committed or installed, and the call leaves it as it is; or such code has just written or copied it."""
        path = self.resolve(path, cwd)
        if path in self._products and self._products[path] is self._written[path]:
            return True
        if self._copied_by_project and path not in self.changes:
            original = _moved(path, {folder: self._copies[folder] for folder in self._copied_by_project})
            path = original if self._file(path) == _File(origin=original) else path
        is_changed = path in self.changes and path not in self._touched_by_project
        if not is_known(path) or is_changed or self._file(path) != _File(origin=path):
            return False
        return self._disk.is_projects(path)

    def committed_hash(self, path: str) -> bytes | None:
        """None unless version control holds the file just as it is, and the call leaves it so."""
        is_on_disk = is_known(path) and path not in self.changes and self._file(path) == _File(origin=path)
        return self._disk.committed_hash(path) if is_on_disk else None

    def committed_text(self, path: str) -> str:
        """What version control has of a file that may have changed since. Empty if it has nothing."""
        return self._disk.committed_text(path) if is_known(path) else ""

    def staged_text(self, path: str) -> str:
        """What git's index has of a file. Empty if it does not tell."""
        return self._disk.staged_text(path) if is_known(path) else ""

    def committed_data(self, path: str, cwd: str, *, staged: bool = False) -> str:
        """As `data`, for what the current commit has of a file, or git's index."""
        path = self.resolve(path, cwd)
        is_plain = is_known(path) and self.is_in_tree(path) and not (os.path.islink(path) or os.path.isdir(path))
        read = self.staged_text if staged else self.committed_text
        text = read(path) if is_plain else ""
        self._budget.charge_copying(len(text))
        return conceal_file(path, text) if 0 < len(text) <= MAX_DATA_BYTES else UNKNOWN

    def package(self, folder: str, extensions: tuple[str, ...]) -> Package:
        return self._disk.package(folder, extensions, is_project=False)

    def project(self, package: Package, manifest: str, extensions: tuple[str, ...]) -> Package:
        """All that lies beside the package. In one too large to be listed whole, only the package itself."""
        tops = (one for one in upwards(package.folder) if is_checkout(one) or self.exists(manifest, one))
        project = self._disk.package(next(tops, package.folder), extensions, is_project=True)
        has_package = next(iter(package.committed), None) in project.committed and len(project.committed) < MAX_FILES
        return project if has_package else package

    def written_below(self, folder: str, extensions: tuple[str, ...]) -> list[str]:
        below = os.path.join(folder, "")
        return [path for path in self._written if path.startswith(below) and path.endswith(extensions)]

    def is_in_tree(self, path: str) -> bool:
        return followed(path).startswith(self._tree)

    def short_name(self, path: str, cwd: str) -> str:
        path = self.resolve(path, cwd)
        for folder, label in ((self._cwd, ""), (self.home, "~/")):
            if path.startswith(prefix := os.path.join(folder, "")):
                return label + path.removeprefix(prefix)
        return path

    @functools.cached_property
    def _tree(self) -> str:
        top = next(filter(is_checkout, upwards(self._cwd)), self._cwd)
        return os.path.join(os.path.realpath(top), "")

    def _has_no_new_code(self, folder: str) -> bool:
        return not (self.package(folder, _SCRIPTS).changed or self.written_below(folder, _SCRIPTS))

    def _versions(self, earlier: _File, new: list[_File]) -> tuple[_File, ...]:
        return _at_most([*earlier.each_version, *new] if self.uncertain else new)

    def _absolute(self, path: str, cwd: str) -> str:
        if drives.ON_WINDOWS:
            return drives.absolute(path, cwd, self.home)
        return os.path.normpath(path if path.startswith("/") or not cwd else f"{cwd.rstrip('/')}/{path}")

    def _file(self, path: str) -> _File:
        if path in self._written:
            return self._written[path]
        if drives.ON_WINDOWS and path.startswith(DOWNLOADED):
            return _File(DOWNLOADED)
        if (
            self._copies
            and (original := _moved(path, self._copies)) != path
            and (original in self._written or os.path.exists(original))
        ):
            return self._written.get(original) or _File(origin=original)
        if self._downloaded_folders and not self._downloaded_folders.isdisjoint(upwards(os.path.dirname(path))):
            return _File(DOWNLOADED)
        return _File(origin=path)

    def _content(self, file: _File, limit: int) -> str | None:
        if file.origin is None:
            return file.text
        original = self._disk.text(file.origin, limit) if is_known(file.origin) else None
        if original is None:
            return (file.edit("") + file.text) or None
        return original if original == BINARY else file.edit(original) + file.text


def _at_most(versions: Sequence[_File]) -> tuple[_File, ...]:
    return tuple(versions) if len(versions) <= _MOST_VERSIONS else (_TOO_MANY,)


def _is_scratch_script(real_path: str) -> bool:
    if not real_path.endswith(_SCRIPTS):
        return False
    folders = {os.path.join(followed(folder), "") for folder in ("/tmp", os.environ.get("TMPDIR") or "/tmp")}
    return real_path.startswith(tuple(folders))


def _moved(path: str, folders: Mapping[str, str]) -> str:
    folder = next((folder for folder in upwards(path) if folder in folders), None) if folders else None
    return path if folder is None else folders[folder] + path[len(folder) :]
