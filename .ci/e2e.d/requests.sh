#!/usr/bin/env bash
# The clients of tests/e2e/test_requests.py, and mitmproxy for benchmarks/decrypt.py.
set -euo pipefail
tools="${NETGUARD_E2E_TOOLS:?}/requests"
mkdir -p "$tools"
[ -x "$tools/conda/bin/gh" ] ||
  micromamba create -q -y -p "$tools/conda" -c conda-forge gh=2.102.0 uv=0.12.21 git-lfs=3.7.1 python=3.12
[ -x "$tools/rust/bin/cargo" ] || micromamba create -q -y -p "$tools/rust" -c conda-forge --no-deps rust=1.96.0
if [ ! -x "$tools/mitmproxy/bin/mitmdump" ]; then
  "$tools/conda/bin/python" -m venv "$tools/mitmproxy"
  "$tools/mitmproxy/bin/pip" -q install mitmproxy==12.3.1 requests==2.34.2
fi
chmod -R a+rX "$tools"
