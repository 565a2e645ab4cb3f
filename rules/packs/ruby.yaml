description: RubyGems and Ruby downloads
source: GitHub's allowlist for build tools, https://docs.github.com/copilot/reference/copilot-allowlist-reference
entries:
  - registry:rubygems
  - cache.ruby-lang.org
  - api.rubygems.org
