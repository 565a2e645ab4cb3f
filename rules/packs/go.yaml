description: Go modules, toolchains and documentation
source: GitHub's allowlist for build tools, https://docs.github.com/copilot/reference/copilot-allowlist-reference
entries:
  - registry:go
  - go.dev
  - pkg.go.dev
  - vuln.go.dev
  - golang.org
  - dl.google.com
  - storage.googleapis.com/proxy-golang-org-prod
