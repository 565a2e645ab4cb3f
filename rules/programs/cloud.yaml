# Clouds and their tools. A subcommand whose rule is `{}` stays on this machine.
aws:
  handler: cloud.storage.aws
  words: >-
    acm apigateway assume-role athena autoscaling batch bedrock bedrock-runtime cloudformation cloudfront cloudwatch
    codeartifact codebuild cognito-idp cp describe-instances describe-stacks describe-tasks dynamodb ec2 ecr ecs efs eks
    elbv2 events get-caller-identity get-item get-login-password get-parameter get-secret-value glue iam kinesis kms
    lambda list-functions list-users login logs mv organizations query rds redshift route53 s3 s3api sagemaker scan
    secretsmanager ses sns sqs ssm sso start-session stepfunctions sts sync tail update-kubeconfig
  reads: get-object head-object list-buckets list-objects list-objects-v2 ls
  writes: >-
    create-invalidation create-secret create-stack delete-object delete-stack deploy invoke mb publish put-item
    put-object put-parameter put-secret-value rb rm run-instances send-email send-message terminate-instances
    update-function-code update-service update-stack
  otherUrls: text
  values: --endpoint-url --endpoint --profile --region --output --query --ca-bundle --color
  options: {--version --generate-cli-skeleton: quit}
  examples:
    aws --endpoint-url https://a.example.com s3 ls s3://b.example.com: a.example.com:443
    aws sts get-caller-identity: service:aws
    aws configure list: nothing
gcloud:
  default: service:gcp
  values: --project --account --configuration --format --filter --impersonate-service-account --verbosity --region --zone
  otherUrls: text
  words: >-
    access addresses alpha app artifacts beta buckets builds clusters compute container cp dataflow disks dns docker
    firestore firewall-rules functions get-credentials iam images instances jobs kms logging login logs ls networks
    print-access-token projects pubsub read repositories revisions run scheduler scp secrets service-accounts services
    sql ssh storage topics versions application-default
  reads: describe list
  writes: add add-iam-policy-binding create delete deploy enable execute publish rm start stop submit update
  subcommands:
    config topic info cheat-sheet emulators: {}
    auth:
      default: service:gcp
      subcommands: {list configure-docker: {}}
    compute:
      default: service:gcp
      otherUrls: text
      subcommands: {ssh scp: {default: service:gcp unknown, otherUrls: text}}
    components: {subcommands: {install update list: {default: 'https://dl.google.com'}}}
  examples:
    gcloud compute instances list: service:gcp
    gcloud compute ssh web: service:gcp gap
    gcloud config set project a.example.com: nothing
gsutil bq cbt gcpdiag cloud-sql-proxy cloud_sql_proxy:
  default: service:gcp
  otherUrls: text
  words: cp extract mv query rsync
  reads: cat du ls show stat
  writes: load mb mk rb rm
  subcommands: {hash config: {}}
  examples: {gsutil cp f gs://a.example.com: service:gcp, gsutil hash f: nothing}
az:
  options: {--blob-url --blob-endpoint --file-endpoint --queue-endpoint --table-endpoint: source, --id: input}
  default: service:azure
  values: --subscription -g --resource-group -o --output --query -n --name
  otherUrls: text
  words: >-
    acr ad aks app blob container containerapp cosmosdb deployment download functionapp get-access-token get-credentials
    group keyvault list login monitor network role secret show sp sql storage vm webapp
  writes: build create delete deploy restart set start stop up update upload upload-batch
  subcommands:
    config configure cloud logout: {}
    account:
      default: service:azure
      subcommands: {list show set clear: {}}
    rest: {default: service:azure, options: {-u --url --uri: source, -m --method: method}, values: -b --body --resource}
    ssh: {default: service:azure unknown}
    bicep: {subcommands: {install upgrade publish restore: {default: unknown}}}
    devops repos pipelines boards artifacts:
      default: https://dev.azure.com
      options: {--org --organization: url}
      subcommands: {configure: {}}
  examples: {az vm list: service:azure, az account show: nothing}
azcopy:
  subcommands: {login: {default: service:azure}}
  words: copy cp list sync
  examples: {'azcopy copy f https://a.example.com/c': a.example.com:443, azcopy env: nothing}
eksctl awslogs cli53 sqsc ecs-cli:
  default: service:aws
  words: cluster get nodegroup
  writes: create delete scale upgrade
  examples: {eksctl get cluster: service:aws, eksctl version: nothing}
doctl:
  default: service:digitalocean
  otherUrls: text
  words: >-
    account apps cluster compute database databases dns domain droplet firewall get image instance kubernetes list login
    network registry server show ssh ssh-key volume
  writes: create delete update upload
  subcommands:
    config configure context setup info logout: {}
  examples: {doctl compute droplet list: service:digitalocean, doctl version: nothing}
hcloud:
  like: doctl
  default: service:hetzner
  examples: {hcloud server list: service:hetzner, hcloud config list: nothing}
linode-cli:
  like: doctl
  default: service:linode
  examples: {linode-cli server list: service:linode, linode-cli config list: nothing}
scw:
  like: doctl
  default: service:scaleway
  examples: {scw server list: service:scaleway, scw config list: nothing}
vultr-cli:
  like: doctl
  default: service:vultr
  examples: {vultr-cli server list: service:vultr, vultr-cli config list: nothing}
exo:
  like: doctl
  default: service:exoscale
  examples: {exo server list: service:exoscale, exo config list: nothing}
oci:
  like: doctl
  default: service:oracle
  examples: {oci server list: service:oracle, oci config list: nothing}
ibmcloud:
  like: doctl
  default: service:ibm
  examples: {ibmcloud server list: service:ibm, ibmcloud config list: nothing}
aliyun:
  like: doctl
  default: service:alibaba
  examples: {aliyun server list: service:alibaba, aliyun config list: nothing}
openstack civo upctl yc:
  like: doctl
  default: unknown
  examples: {openstack server list: gap, openstack config list: nothing}
s3cmd:
  handler: cloud.storage.s3cmd
  words: sync cp
  reads: get ls du info
  writes: put del rm mb rb
  values: --host --host-bucket -c --config --access_key --secret_key --region
  options: {-h --help: quit}
  examples:
    s3cmd --host a.example.com ls s3://b.example.com: a.example.com:443
s5cmd:
  default: service:aws
  words: cp mv sync
  reads: cat du ls
  writes: mb pipe rb rm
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
    config version listremotes obscure help completion gendocs: {}
    backend: {handler: cloud.storage.rclone, subcommands: {help: {}}}
  examples:
    rclone copy . :sftp,host=a.example.com,port=2022:site: a.example.com:2022
    rclone backend help "$name": nothing
    "rclone backend stats drive:": gap
    rclone sync photos drive:photos: gap
    rclone copy a.example.com backup: nothing
terraform tofu terragrunt packer:
  style: words
  values: -var -var-file -backend-config -target -out
  options: {-h -help --help: quit}
  subcommands:
    init get plan apply destroy refresh import login test build run-all force-unlock: {default: unknown}
  examples:
    terraform -chdir=infra plan: gap
    terraform validate: nothing
vault bao:
  words: kv get list login read secrets status token
  writes: delete patch put write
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
  words: kv get members catalog
  writes: delete put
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
  words: job status alloc logs
  writes: run stop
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
