# Clouds and their tools. Where only an account's settings say which endpoint is used, the result is a gap.
aws:
  handler: cloud.storage.aws
  otherUrls: text
  words: s3 ls cp
  values: --endpoint-url --endpoint --profile --region --output --query --ca-bundle --color
  options: {--version --generate-cli-skeleton: quit}
  examples:
    aws --endpoint-url https://a.example.com s3 ls s3://b.example.com: a.example.com:443
    aws sts get-caller-identity: gap
    aws configure list: nothing
gcloud gsutil bq az azcopy doctl oci ibmcloud linode-cli hcloud scw eksctl:
  default: unknown
  values: --project --account --configuration --subscription
  operands: input...
  options: {-h --help: quit}
  optionsEnd: 0
  subcommands:
    config configure version help info topic completion hash: {}
    auth account:
      default: unknown
      subcommands:
        list show configure-docker: {}
  examples:
    gcloud compute instances list: gap
    gcloud config set project a.example.com: nothing
fly flyctl heroku vercel netlify firebase wrangler railway supabase serverless sls sam cdk pulumi:
  options: {-h --help --local: quit}
  subcommands:
    ? deploy publish login up destroy preview refresh logs launch ssh secrets secret apps releases ps link pull sync
      whoami tail bootstrap remove rollback
    : {default: unknown}
  examples:
    wrangler deploy: gap
    cdk synth: nothing
s3cmd:
  handler: cloud.storage.s3cmd
  values: --host --host-bucket -c --config --access_key --secret_key --region
  options: {-h --help: quit}
  examples:
    s3cmd --host a.example.com ls s3://b.example.com: a.example.com:443
s5cmd:
  default: unknown
  options: {-h --help: quit, --endpoint-url: url}
  env: {S3_ENDPOINT_URL: url}
  examples:
    s5cmd --endpoint-url https://a.example.com ls s3://b.example.com: a.example.com:443
mc mcli:
  handler: cloud.storage.minio
  options: {-h --help: quit}
  examples:
    MC_HOST_store=https://a.example.com:9000 mc cp x.zip store/builds: a.example.com:9000
    mc alias list: nothing
rclone:
  handler: cloud.storage.rclone
  values: >-
    --config --http-url --webdav-url --s3-endpoint --sftp-host --sftp-port --ftp-host --ftp-port --smb-host --smb-port
    --include --exclude --filter --log-file --bwlimit --header --addr
  optionsEnd: 0
  options: {-h --help: quit}
  subcommands:
    config version listremotes obscure help completion: {}
  examples:
    rclone copy . :sftp,host=a.example.com,port=2022:site: a.example.com:2022
    rclone sync photos drive:photos: gap
    rclone copy a.example.com backup: nothing
terraform tofu terragrunt packer:
  style: words
  options: {-h -help --help: quit}
  subcommands:
    init get plan apply destroy refresh import login test build run-all force-unlock: {default: unknown}
  examples:
    terraform -chdir=infra plan: gap
    terraform validate: nothing
vault bao:
  otherUrls: text
  style: words
  default: 'https://127.0.0.1:8200'
  options: {-h -help: quit, -address -agent-address: url}
  env: {VAULT_ADDR BAO_ADDR VAULT_AGENT_ADDR: url, VAULT_HTTP_PROXY VAULT_PROXY_ADDR: proxy}
  proxies: true
  optionsEnd: 0
  subcommands:
    version server: {}
  examples:
    vault kv put -address=https://a.example.com:8200 secret/app url=https://b.example.com: a.example.com:8200
consul:
  otherUrls: text
  style: words
  scheme: http
  default: 'http://127.0.0.1:8500'
  options: {-h -help: quit, -http-addr: url}
  env: {CONSUL_HTTP_ADDR: url}
  optionsEnd: 0
  subcommands:
    version validate keygen: {}
  examples:
    consul kv put -http-addr=a.example.com:8500 site https://b.example.com: a.example.com:8500
nomad:
  otherUrls: text
  style: words
  default: 'http://127.0.0.1:4646'
  options: {-h -help: quit, -address: url}
  env: {NOMAD_ADDR: url}
  optionsEnd: 0
  subcommands:
    version fmt: {}
  examples:
    NOMAD_ADDR=https://a.example.com:4646 nomad job run b.example.com.hcl: a.example.com:4646
argocd:
  port: 443
  options: {-h --help --client: quit, --server: host}
  env: {ARGOCD_SERVER: host}
  subcommands:
    login: {operands: host, values: --username --password --name}
    app repo cluster proj account: {default: unknown, optionsEnd: 0, otherUrls: text}
  examples:
    argocd app create web --server a.example.com --repo https://b.example.com/ops: a.example.com:443
ollama:
  subcommands:
    pull push run: {handler: cloud.images.model}
  examples:
    ollama pull a.example.com/team/model: a.example.com:443
    ollama list: nothing
