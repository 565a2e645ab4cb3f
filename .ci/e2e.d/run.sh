#!/usr/bin/env bash
# What tests/e2e/test_run_work.py needs beyond the other scripts: a PostgreSQL server and uv.
set -euo pipefail
tools="${NETGUARD_E2E_TOOLS:?}/run"
mkdir -p "$tools"
[ -x "$tools/bin/postgres" ] && [ -x "$tools/bin/uv" ] ||
  micromamba create -q -y -p "$tools" -c conda-forge postgresql=17 uv=0.9
chmod -R a+rX "$tools"
