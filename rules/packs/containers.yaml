description: Public container registries
source: https://docs.docker.com/desktop/setup/allow-list/, and GitHub's allowlist for build tools, https://docs.github.com/copilot/reference/copilot-allowlist-reference
entries:
  - registry:docker
  - quay.io
  - cdn01.quay.io
  - cdn02.quay.io
  - cdn03.quay.io
  - registry.k8s.io
  - mcr.microsoft.com
  - public.ecr.aws
  - registry.hub.docker.com
