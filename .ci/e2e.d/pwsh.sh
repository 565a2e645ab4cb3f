#!/usr/bin/env bash
# The real PowerShell, whose parser tests/e2e/test_pwsh_parser.py compares with ours.
set -euo pipefail
tools="${NETGUARD_E2E_TOOLS:?}/pwsh"
[ -x "$tools/bin/pwsh" ] || micromamba create -q -y -p "$tools" -c conda-forge powershell=7.6.6
chmod -R a+rX "$tools"
