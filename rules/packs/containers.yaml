description: Public container registries
source: https://docs.docker.com/desktop/setup/allow-list/, and GitHub's allowlist for build tools, https://docs.github.com/copilot/reference/copilot-allowlist-reference
entries:
  - registry:docker
  - gcr.io
  - mirror.gcr.io  # Google's copy of Docker Hub, from which trivy takes its database
  - quay.io
  - cdn01.quay.io
  - cdn02.quay.io
  - cdn03.quay.io
  - registry.k8s.io
  - mcr.microsoft.com
  - public.ecr.aws
  - registry.hub.docker.com
  - '*.data.mcr.microsoft.com'  # https://aka.ms/mcr/firewallrules
  # The layers of public.ecr.aws. The EKS Anywhere manual names the first; the second is seen in the field.
  - d2glxqk2uabbnd.cloudfront.net
  - d5l0dvt14r5h8.cloudfront.net
  # Where registry.k8s.io redirects, by https://github.com/kubernetes/registry.k8s.io, which promises no stable list.
  - cdn.registry.k8s.io
  - d1be1w964nk82h.cloudfront.net
  - d39mqg4b1dx9z1.cloudfront.net
  - '*-docker.pkg.dev'
  # Its buckets, for clients inside AWS. Each is named, as anyone could register one that a pattern matches.
  - 767373bbdcb8270361b96548387bf2a9ad0d48758c35-eu-west-2.s3.dualstack.eu-west-2.amazonaws.com
  - prod-registry-k8s-io-af-south-1.s3.dualstack.af-south-1.amazonaws.com
  - prod-registry-k8s-io-ap-east-1.s3.dualstack.ap-east-1.amazonaws.com
  - prod-registry-k8s-io-ap-northeast-1.s3.dualstack.ap-northeast-1.amazonaws.com
  - prod-registry-k8s-io-ap-northeast-2.s3.dualstack.ap-northeast-2.amazonaws.com
  - prod-registry-k8s-io-ap-northeast-3.s3.dualstack.ap-northeast-3.amazonaws.com
  - prod-registry-k8s-io-ap-south-1.s3.dualstack.ap-south-1.amazonaws.com
  - prod-registry-k8s-io-ap-south-2.s3.dualstack.ap-south-2.amazonaws.com
  - prod-registry-k8s-io-ap-southeast-1.s3.dualstack.ap-southeast-1.amazonaws.com
  - prod-registry-k8s-io-ap-southeast-2.s3.dualstack.ap-southeast-2.amazonaws.com
  - prod-registry-k8s-io-ap-southeast-3.s3.dualstack.ap-southeast-3.amazonaws.com
  - prod-registry-k8s-io-ap-southeast-4.s3.dualstack.ap-southeast-4.amazonaws.com
  - prod-registry-k8s-io-ap-southeast-5.s3.dualstack.ap-southeast-5.amazonaws.com
  - prod-registry-k8s-io-ap-southeast-6.s3.dualstack.ap-southeast-6.amazonaws.com
  - prod-registry-k8s-io-ap-southeast-7.s3.dualstack.ap-southeast-7.amazonaws.com
  - prod-registry-k8s-io-ca-central-1.s3.dualstack.ca-central-1.amazonaws.com
  - prod-registry-k8s-io-ca-west-1.s3.dualstack.ca-west-1.amazonaws.com
  - prod-registry-k8s-io-eu-central-1.s3.dualstack.eu-central-1.amazonaws.com
  - prod-registry-k8s-io-eu-central-2.s3.dualstack.eu-central-2.amazonaws.com
  - prod-registry-k8s-io-eu-north-1.s3.dualstack.eu-north-1.amazonaws.com
  - prod-registry-k8s-io-eu-south-1.s3.dualstack.eu-south-1.amazonaws.com
  - prod-registry-k8s-io-eu-south-2.s3.dualstack.eu-south-2.amazonaws.com
  - prod-registry-k8s-io-eu-west-1.s3.dualstack.eu-west-1.amazonaws.com
  - prod-registry-k8s-io-eu-west-3.s3.dualstack.eu-west-3.amazonaws.com
  - prod-registry-k8s-io-il-central-1.s3.dualstack.il-central-1.amazonaws.com
  - prod-registry-k8s-io-me-central-1.s3.dualstack.me-central-1.amazonaws.com
  - prod-registry-k8s-io-mx-central-1.s3.dualstack.mx-central-1.amazonaws.com
  - prod-registry-k8s-io-sa-east-1.s3.dualstack.sa-east-1.amazonaws.com
  - prod-registry-k8s-io-us-east-1.s3.dualstack.us-east-1.amazonaws.com
  - prod-registry-k8s-io-us-east-2.s3.dualstack.us-east-2.amazonaws.com
  - prod-registry-k8s-io-us-west-1.s3.dualstack.us-west-1.amazonaws.com
  - prod-registry-k8s-io-us-west-2.s3.dualstack.us-west-2.amazonaws.com
