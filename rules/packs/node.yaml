description: The npm registry, JSR and Node.js downloads
source: GitHub's allowlist for build tools, https://docs.github.com/copilot/reference/copilot-allowlist-reference
entries:
  - registry:npm
  - nodejs.org
  - jsr.io
  - npm.jsr.io
  - get.pnpm.io
  - bun.sh
  - deno.land
  - dl.deno.land
