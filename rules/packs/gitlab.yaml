description: GitLab's site and container registry
entries:
  - gitlab.com
  - registry.gitlab.com
