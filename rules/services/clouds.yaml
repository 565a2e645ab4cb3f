# Clouds and storage. `hosts` are policy patterns; `source` says where their vendor gives them.
aws:
  description: Amazon Web Services
  source: partitions.json in botocore
  hosts: ['**.amazonaws.com']
gcp:
  description: Google Cloud
  source: the default universe domain of google-auth
  hosts: ['**.googleapis.com']
azure:
  description: Microsoft Azure
  source: cloud.py in azure-cli-core
  hosts:
    - management.azure.com
    - login.microsoftonline.com
    - graph.microsoft.com
    - api.loganalytics.io
    - '**.core.windows.net'
    - '*.vault.azure.net'
    - '*.azurecr.io'
alibaba:
  description: Alibaba Cloud
  source: endpoints.json in aliyun-python-sdk-core
  hosts: ['**.aliyuncs.com']
oracle:
  description: Oracle Cloud
  source: the endpoints in oci-cli
  hosts: ['**.oraclecloud.com']
ibm:
  description: IBM Cloud
  source: the default URLs in ibm-platform-services
  hosts: ['**.cloud.ibm.com']
cloudflare:
  description: Cloudflare's API and its sign-in
  source: the default URLs in wrangler
  hosts: [api.cloudflare.com, dash.cloudflare.com]
digitalocean:
  description: DigitalOcean
  source: https://github.com/digitalocean/godo
  hosts: [api.digitalocean.com]
  settings: {~/.config/doctl/config.yaml: api-url}
hetzner:
  description: Hetzner Cloud
  source: https://github.com/hetznercloud/hcloud-go
  hosts: [api.hetzner.cloud, api.hetzner.com]
  settings: {~/.config/hcloud/cli.toml: endpoint}
linode:
  description: Akamai's Linode
  source: https://github.com/linode/linode-cli
  hosts: [api.linode.com, login.linode.com]
scaleway:
  description: Scaleway
  source: https://github.com/scaleway/scaleway-sdk-go
  hosts: [api.scaleway.com]
  settings: {~/.config/scw/config.yaml: api_url}
vultr:
  description: Vultr
  source: https://github.com/vultr/govultr
  hosts: [api.vultr.com]
exoscale:
  description: Exoscale
  source: https://github.com/exoscale/egoscale
  hosts: ['api-*.exoscale.com']
backblaze:
  description: Backblaze B2
  source: the realms in b2sdk
  hosts: ['**.backblazeb2.com', '**.backblaze.com']
dropbox:
  description: Dropbox
  source: session.py in the dropbox package
  hosts: ['*.dropboxapi.com']
google-drive:
  description: Google Drive
  source: the drive backend of https://github.com/rclone/rclone
  hosts: [www.googleapis.com, oauth2.googleapis.com]
onedrive:
  description: Microsoft OneDrive
  source: the onedrive backend of https://github.com/rclone/rclone
  hosts: [graph.microsoft.com, login.microsoftonline.com, '*.sharepoint.com']
