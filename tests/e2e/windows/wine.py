"""A throwaway Windows account under Wine, with netguard installed from its wheel.

Everything runs in one set of namespaces: the only network is loopback, and closing them ends every Wine process.
"""

import compileall
import fcntl
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path, PureWindowsPath

SOURCE = Path(__file__).parents[3]
HOME = PureWindowsPath(r"C:\users\Zoë O'Neil")
PROJECT = PureWindowsPath(r"C:\my project")
STATE = HOME / r"AppData\Local\netguard"
POLICY = STATE / "policy.yaml"
PYTHON = HOME / r"my tools\Scripts\python.exe"
NETGUARD = PYTHON.with_name("netguard.exe")
BOOT = HOME / r"my tools\Lib\site-packages\netguard\harness\boot.py"
HOOK = (PYTHON, "-I", "-S", BOOT, "hook")
LOADER = "/usr/lib/wine/wine64"

# Debian's Wine has no preloader. In about one start of 9,000 its heap lands where Windows' shared user data must lie,
# and it exits with 1 before the program runs, saying why only to WINEDEBUG. With fixed addresses that cannot happen.
_FIXED_ADDRESSES = ("setarch", "--addr-no-randomize")
_HOLD = "ip link set lo up && wineserver -p && wine wineboot </dev/null >/dev/null 2>&1; echo ready; exec cat"


class Wine:
    def __init__(self, root):
        self.root, self.tools = root, Path(os.environ["NETGUARD_E2E_TOOLS"], "wine")
        self._make_prefix()
        self.env = {"PATH": "/usr/bin:/usr/sbin:/bin:/sbin", "HOME": str(root), "TMPDIR": str(root), "LANG": "C.UTF-8"}
        self.env |= {"WINEPREFIX": str(root), "WINEDEBUG": "-all"}
        self.env["USER"] = HOME.name
        isolated = ["unshare", "--net", "--pid", "--fork", "--kill-child", "--mount-proc", "sh", "-c", _HOLD]
        self._holder = subprocess.Popen(
            [*_FIXED_ADDRESSES, *isolated], env=self.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        assert self._holder.stdout.readline() == b"ready\n"
        self.first_process = Path(f"/proc/{self._holder.pid}/task/{self._holder.pid}/children").read_text().strip()

    def _make_prefix(self):
        template = self.tools / "prefix"
        for folder in (HOME, PROJECT):
            self.path(folder).mkdir(parents=True)
        for file in (*template.glob("*.reg"), template / ".update-timestamp"):
            shutil.copy(file, self.root)
        shutil.copytree(template / "drive_c/windows", self.root / "drive_c/windows", copy_function=os.symlink)
        (self.root / "dosdevices").mkdir()
        for drive, folder in {"c:": self.root / "drive_c", "t:": self.tools, "z:": "/"}.items():
            (self.root / "dosdevices" / drive).symlink_to(folder)

    def install_netguard(self):
        source = self.root / "source"  # a build leaves files beside what it builds
        for name in ("netguard", "cli", "rules"):
            shutil.copytree(SOURCE / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
        for name in ("pyproject.toml", "README.md"):
            shutil.copy(SOURCE / name, source)
        build = [sys.executable, "-m", "build", "--wheel", "--outdir", self.path("C:/"), source]
        subprocess.run(build, check=True, capture_output=True)
        (wheel,) = self.path("C:/").glob("*.whl")
        self.ok(r"T:\python\python.exe", "-m", "venv", "--system-site-packages", "--without-pip", PYTHON.parents[1])
        self.ok(PYTHON, "-m", "pip", "install", "--no-index", "--no-deps", "--no-compile", f"C:\\{wheel.name}")
        compileall.compile_dir(self.path(BOOT.parents[2]), quiet=1)  # quicker here than under Wine

    def close(self):
        self._holder.communicate()

    def path(self, windows_path):
        """Where a file of drive C is for this system."""
        return self.root.joinpath("drive_c", *PureWindowsPath(windows_path).parts[1:])

    def write(self, windows_path, text):
        """As Notepad used to save it."""
        self.path(windows_path).parent.mkdir(parents=True, exist_ok=True)
        self.path(windows_path).write_text(text, encoding="utf-8-sig", newline="\r\n")

    def run(self, *command, stdin="", **variables):
        return self.run_linux(LOADER, *command, stdin=stdin, **variables)

    def run_linux(self, *command, stdin="", **variables):
        inside = ["nsenter", "--target", self.first_process, "--net", "--pid", "--mount", f"--wd={self.path(PROJECT)}"]
        argv = [*_FIXED_ADDRESSES, *inside, *map(str, command)]
        # Wine gives its stderr to every later process, the resident too, so that pipe's end is not waited for.
        errors, into_errors = os.pipe()
        fcntl.fcntl(errors, fcntl.F_SETPIPE_SZ, 1 << 20)
        os.set_blocking(errors, False)
        with open(errors, "rb") as said, open(into_errors, "wb") as stderr:
            options = {"env": self.env | variables, "stdout": subprocess.PIPE, "stderr": stderr, "timeout": 300}
            done = subprocess.run(argv, input=stdin.encode(), **options)
            done.stdout, done.stderr = (text.decode(errors="replace") for text in (done.stdout, said.read() or b""))
        return done

    def ok(self, *command, stdin="", **variables):
        done = self.run(*command, stdin=stdin, **variables)
        assert done.returncode == 0, f"status {done.returncode}: {done.stdout}{done.stderr}"
        return done.stdout

    def script(self, name, *arguments, given=None):
        """Runs a file of this folder under Windows' Python, with JSON in and out."""
        return json.loads(self.ok(PYTHON, f"Z:{Path(__file__).with_name(name)}", *arguments, stdin=json.dumps(given)))

    def records(self):
        files = self.path(STATE).glob("decisions.ocsf.jsonl*")
        return [json.loads(line) for file in files for line in file.read_bytes().splitlines()]
