#!/usr/bin/env bash
# Wine, Windows CPython and netguard's dependencies as Windows wheels, for tests/e2e/test_windows.py.
set -euo pipefail
tools="${NETGUARD_E2E_TOOLS:?}/wine"
mapfile -t needed < <(python3 -c 'import tomllib; print(*tomllib.load(open("pyproject.toml", "rb"))["project"]["dependencies"], sep="\n")')
stamp="$({ cat "$0"; echo "${needed[@]}"; } | cksum)"
[ "$(cat "$tools/installed" 2>/dev/null)" = "$stamp" ] && exit 0
mkdir -p "$tools"

packages=(wine wine64 gcc-mingw-w64-x86-64-win32)
dpkg -s "${packages[@]}" >/dev/null 2>&1 ||
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${packages[@]}" >/dev/null

[ -f "$tools/python/python.exe" ] ||
  micromamba create -q -y -p "$tools/python" --platform win-64 -c conda-forge python=3.11.16
rm -rf "$tools/python/lib"  # micromamba puts pip there, as for Linux

# pip reads a dependency's conditions for this system, so what click and others need on Windows is named here.
# NumPy 2 calls functions of the C library that Wine 8 lacks.
python3 -m pip install --quiet --no-warn-conflicts --upgrade --target "$tools/python/Lib/site-packages" --platform win_amd64 \
  --python-version 3.11 --only-binary=:all: "${needed[@]}" colorama tzdata pip==26.2.1 'numpy<2'

# The tests copy this prefix. The namespace ends every Wine process, and keeps Wine from looking for add-ons.
[ -f "$tools/prefix/system.reg" ] ||
  HOME="$tools" WINEPREFIX="$tools/prefix" WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml=' \
    unshare --net --pid --fork sh -c 'wine winecfg -v win10 && wineserver -w' </dev/null >"$tools/prefix.log" 2>&1
system="$tools/prefix/drive_c/windows/system32"

# Wheels built with Rust take random bytes from a library that Wine 8 lacks.
x86_64-w64-mingw32-gcc -shared -o "$system/bcryptprimitives.dll" -x c - -ladvapi32 <<'C'
#include <windows.h>
BOOLEAN NTAPI SystemFunction036(PVOID, ULONG);
__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE data, SIZE_T size) { return SystemFunction036(data, size); }
C

chmod -R a+rX "$tools"
echo "$stamp" >"$tools/installed"
