description: GitLab's site and container registry
source: the default hosts of glab and of GitLab.com's container registry
entries:
  - gitlab.com
  - registry.gitlab.com
