description: Python's package registries, installers and documentation
source: GitHub's allowlist for build tools, https://docs.github.com/copilot/reference/copilot-allowlist-reference
entries:
  - registry:pypi
  - registry:conda
  - www.python.org
  - docs.python.org
  - bootstrap.pypa.io
  - download.pytorch.org
  - download-r2.pytorch.org  # where that index keeps its files, as lock files show
