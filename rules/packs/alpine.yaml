description: Alpine's packages, which many container images install
source: GitHub's allowlist for build tools, https://docs.github.com/copilot/reference/copilot-allowlist-reference
entries:
  - dl-cdn.alpinelinux.org
