#!/usr/bin/env bash
# Node 24 and the harnesses that tests/e2e/test_harnesses.py drives against a mock model.
set -euo pipefail
tools="${NETGUARD_E2E_TOOLS:?}/harness"
stamp="$(cksum <"$0")"
mkdir -p "$tools"
cd "$tools"
[ "$(cat installed 2>/dev/null)" = "$stamp" ] && exit 0

# For Claude Code's and Codex's sandboxes.
type bwrap socat >/dev/null 2>&1 || DEBIAN_FRONTEND=noninteractive apt-get install -y -qq bubblewrap socat >/dev/null

[ -x node/bin/node ] || micromamba create -q -y -p "$tools/node" -c conda-forge nodejs=24.16
export PATH="$tools/node/bin:$PATH"

npm install --prefix "$tools/cli" --no-audit --no-fund --loglevel error \
  pnpm@10 @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.4 @google/gemini-cli@0.72.0 @github/copilot@1.0.102

npm install --prefix "$tools/more" --no-audit --no-fund --loglevel error \
  opencode-ai@1.18.33 @qwen-code/qwen-code@0.24.4 @mariozechner/pi-coding-agent@0.73.1

# npm takes minutes to resolve dsh, and dsh does not start with the newest cordis.
mkdir -p dsh
cat >dsh/package.json <<'JSON'
{
  "private": true,
  "dependencies": {"@deepseek-ai/dsh": "0.1.0-rc.8"},
  "pnpm": {
    "overrides": {
      "@deepseek-ai/cordis": "4.0.1",
      "@deepseek-ai/cordis-plugin-hmr": "1.0.16",
      "@deepseek-ai/cordis-plugin-loader": "1.0.2",
      "@deepseek-ai/cordis-plugin-include": "1.0.6",
      "@deepseek-ai/cordis-plugin-timer": "1.1.3"
    }
  }
}
JSON
cli/node_modules/.bin/pnpm --dir dsh install --config.node-linker=hoisted --store-dir "$tools/store" --reporter append-only >dsh.log

chmod -R a+rX "$tools"
echo "$stamp" >installed
