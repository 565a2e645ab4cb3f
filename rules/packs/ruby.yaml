description: RubyGems and Ruby downloads
entries:
  - registry:rubygems
  - cache.ruby-lang.org
