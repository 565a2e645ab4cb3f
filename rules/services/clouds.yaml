# What `service:NAME` stands for. `hosts` are policy patterns; `source` says where the vendor publishes them.
aws:
  description: Amazon Web Services
  source: botocore's endpoints.json (https://github.com/boto/botocore)
  hosts: ['**.amazonaws.com']
gcp:
  description: Google Cloud
  source: https://cloud.google.com/vpc/docs/configure-private-google-access
  hosts: ['**.googleapis.com']
azure:
  description: Microsoft Azure
  source: https://learn.microsoft.com/cli/azure/azure-cli-endpoints
  hosts: [management.azure.com, login.microsoftonline.com, graph.microsoft.com, '**.core.windows.net', '*.vault.azure.net']
