#!/usr/bin/env bash
# uv, Cargo and conda, whose own reading of their settings tests/e2e/test_settings_readers.py compares with ours.
set -euo pipefail
tools="${NETGUARD_E2E_TOOLS:?}/package-managers"
[ -x "$tools/bin/cargo" ] || micromamba create -q -y -p "$tools" -c conda-forge conda=26.7.3 uv=0.12.21 rust=1.95.0
chmod -R a+rX "$tools"
