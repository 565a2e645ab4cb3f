description: GitHub's site, API, downloads, large files, packages and the logs of its jobs
source: GitHub's list for self-hosted runners, https://docs.github.com/actions/reference/runners/self-hosted-runners
entries:
  - github.com
  - www.github.com
  - api.github.com
  - codeload.github.com
  - uploads.github.com
  - raw.githubusercontent.com
  - objects.githubusercontent.com
  - release-assets.githubusercontent.com
  - ghcr.io
  - pkg-containers.githubusercontent.com
  - objects-origin.githubusercontent.com
  - github-releases.githubusercontent.com
  - github-registry-files.githubusercontent.com
  - '*.pkg.github.com'
  - lfs.github.com
  - github-cloud.githubusercontent.com
  - github-cloud.s3.amazonaws.com
  - results-receiver.actions.githubusercontent.com
  - 'productionresultssa{0..19}.blob.core.windows.net'
