description: Hackage and Haskell toolchains
source: GitHub's allowlist for build tools, https://docs.github.com/copilot/reference/copilot-allowlist-reference
entries:
  - hackage.haskell.org
  - '*.hackage.haskell.org'
  - get-ghcup.haskell.org
  - service:ghcup
