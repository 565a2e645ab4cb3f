description: GitHub's site, API, downloads and container registry
entries:
  - github.com
  - api.github.com
  - codeload.github.com
  - uploads.github.com
  - raw.githubusercontent.com
  - objects.githubusercontent.com
  - release-assets.githubusercontent.com
  - ghcr.io
  - pkg-containers.githubusercontent.com
