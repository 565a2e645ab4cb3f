description: Public container registries
entries:
  - registry:docker
  - quay.io
  - cdn01.quay.io
  - cdn02.quay.io
  - cdn03.quay.io
  - registry.k8s.io
  - mcr.microsoft.com
  - public.ecr.aws
