# Tools that act on the cluster that the kubeconfig names, or that make one.

kubecolor:
  like: kubectl
  examples: {'kubecolor -s https://a.example.com get pods': a.example.com:443, kubecolor config view: nothing}

kubetail kube-capacity popeye rbac-lookup kdash k8sec cmctl fluxctl mirrord telepresence cilium linkerd kn tkn argo:
  handler: cloud.kubernetes.cluster
  style: pflag
  values: --kubeconfig --context --cluster -n --namespace
  options: {-h --help: quit}
  otherUrls: text
  subcommands: {version help: {}}
  examples: {kubetail web: gap, popeye version: nothing}

kubeseal:
  handler: cloud.kubernetes.cluster
  values: --kubeconfig --context -n --namespace
  options: {-h --help: quit, --cert: quit}
  examples: {kubeseal --fetch-cert: gap, kubeseal --cert key.pem: nothing}

helmfile skaffold devspace tilt kompose vcluster loft werf:
  values: --kubeconfig --kube-context --context -n --namespace -e --environment -f --file --filename
  options: {-h --help: quit}
  writes: apply deploy sync
  subcommands:
    ? apply sync diff destroy deploy delete dev debug run up down ci converge connect create logs purge status
      start list use uninstall platform
    : {handler: cloud.kubernetes.cluster, otherUrls: text}
  examples: {helmfile -e prod apply: gap, kompose convert: nothing}

kops:
  default: unknown
  words: cluster export get validate
  writes: create delete update
  examples: {kops get cluster: gap, kops version: nothing}

kubeadm:
  subcommands:
    join:
      values: >-
        --token --discovery-token --discovery-token-ca-cert-hash --certificate-key --config --apiserver-advertise-address
        --apiserver-bind-port --cri-socket --ignore-preflight-errors --node-name --patches --skip-phases
        --tls-bootstrap-token
      operands: host
      port: 6443
    init upgrade: {default: 'https://registry.k8s.io'}
  examples: {kubeadm join --token a.b a.example.com:6443: a.example.com:6443, kubeadm reset: nothing}

# These pull the image of a node.
kind:
  values: -n --name --image --config --kubeconfig --wait
  subcommands: {create: {handler: cloud.kubernetes.create_local, access: read}}
  examples:
    kind create cluster && kubectl get pods: registry:docker 127.0.0.1
    kind create cluster --image a.example.com/node:1: a.example.com:443
    kind create cluster && kubectl --context live get pods: registry:docker gap
    kind get clusters: nothing

minikube:
  values: -p --profile
  subcommands: {start: {default: unknown}, kubectl: {like: kubectl}, docker-env podman-env: {handler: wrappers.shell_setup}}
  examples: {minikube start: gap, minikube stop: nothing, eval $(minikube -p dev docker-env): nothing}

# These run on the machines that their own settings list.
knife salt salt-ssh pyinfra:
  default: unknown
  otherUrls: text
  subcommands: {'@local configure': {}}
  examples: {knife node list: gap, pyinfra @local deploy.py: nothing}

puppet:
  subcommands:
    agent: {default: unknown, options: {--server: host, --enable --disable: quit}, port: 8140}
    module: {subcommands: {install upgrade: {default: 'https://forgeapi.puppet.com'}}}
  examples: {puppet agent --test --server a.example.com: a.example.com:8140, puppet parser validate a.pp: nothing}

grype:
  default: https://grype.anchore.io
  access: read
  subcommands:
    db: {subcommands: {update check list: {default: 'https://grype.anchore.io'}}}
  examples: {grype dir:a.example.com: grype.anchore.io:443}

act:
  default: unknown
  options: {-l --list -g --graph -n --dryrun: quit}
  examples: {act push: gap, act --list: nothing}
