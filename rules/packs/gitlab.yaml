description: GitLab's site and container registry
source: the addresses of GitLab.com and of its registry
entries:
  - gitlab.com
  - registry.gitlab.com
