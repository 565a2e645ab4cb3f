description: Packagist and Composer, whose packages mostly come from GitHub
source: GitHub's allowlist for build tools, https://docs.github.com/copilot/reference/copilot-allowlist-reference
entries:
  - repo.packagist.org
  - packagist.org
  - getcomposer.org
