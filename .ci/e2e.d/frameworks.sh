#!/usr/bin/env bash
# The four agent frameworks that tests/e2e/test_frameworks.py drives, in an environment of their own.
set -euo pipefail
tools="${NETGUARD_E2E_TOOLS:?}/frameworks"
mapfile -t needed < <(python3 -c 'import tomllib; print(*tomllib.load(open("pyproject.toml", "rb"))["project"]["dependencies"], sep="\n")')
[ -x "$tools/bin/pip" ] || python3 -m venv "$tools"
"$tools/bin/pip" install --quiet --no-compile "${needed[@]}" \
  langchain==1.5.0 openai-agents==0.24.0 pydantic-ai-slim==2.62.0 claude-agent-sdk==0.2.184
chmod -R a+rX "$tools"
