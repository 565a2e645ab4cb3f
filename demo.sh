#!/usr/bin/env bash
# Installs netguard into .venv, sends a tool call captured from Claude Code through the hook, and prints the report.
# Its policy and log are in a temporary folder: nothing of yours is read or changed.
set -euo pipefail
cd "$(dirname "$0")"
[ -x .venv/bin/pip ] || python3 -m venv .venv
[ -x .venv/bin/netguard ] || .venv/bin/pip install --quiet .
PATH="$PWD/.venv/bin:$PATH"
NETGUARD_HOME=$(mktemp -d)
export NETGUARD_HOME NETGUARD_RESIDENT=0
unset NETGUARD_POLICY
trap 'rm -rf "$NETGUARD_HOME"' EXIT

show() {
  printf '\n$ %s\n' "$1"
  eval "$1"
}
show 'netguard hook < docs/examples/claude-bash.json'
show 'netguard report --since 24h'
show 'netguard report --suggest'
