# Containers and clusters.
docker podman nerdctl buildah finch:
  handler: cloud.docker.engine
  values: >-
    -H --host --url --context -c --config -l --log-level --tlscacert --tlscert --tlskey --namespace --dns-opt
    --net-alias
  options: {--help: quit}
  subcommands:
    cp: {handler: cloud.docker.copy}
    pull from: &pull {handler: cloud.docker.pull, access: read, values: --platform --authfile --creds --arch --os}
    push: &push {handler: cloud.docker.push, access: write, values: --platform --authfile --creds --digestfile}
    tag commit: &tag {handler: cloud.docker.tag}
    search: {handler: cloud.images.first, values: --limit -f --filter --format}
    login: {handler: cloud.images.login, values: -u --username -p --password --authfile}
    import: {operands: input}
    build bud: &build
      handler: cloud.docker.build
      values: >-
        -t --tag -f --file --build-arg --target --platform --cache-from --cache-to -o --output --label --network
        --secret --ssh --progress --builder --build-context --add-host --iidfile --metadata-file --attest --allow -m
        --memory --cgroup-parent --cpu-period --cpu-quota --cpu-shares --cpuset-cpus --cpuset-mems --isolation
        --memory-swap --security-opt --shm-size --ulimit --annotation --no-cache-filter --build-arg-file
    run create: &run
      handler: cloud.docker.run
      optionsEnd: 1
      values: >-
        -e --env --env-file -v --volume --mount -p --publish -w --workdir -u --user --name --network --net --entrypoint
        --platform --pull --restart -h --hostname --label --label-file -m --memory --memory-swap --memory-reservation
        --cpus --cpu-shares --cpuset-cpus --cpu-quota --cpu-period --gpus --device --add-host --dns --dns-search
        --dns-option --cap-add --cap-drop --security-opt --ulimit --shm-size --tmpfs --volumes-from --link --expose
        --log-driver --log-opt --health-cmd --health-interval --health-retries --health-timeout --health-start-period
        --ipc --pid --uts --userns --cgroupns --cgroup-parent --runtime --stop-signal --stop-timeout --sysctl --ip --ip6
        --group-add --network-alias --mac-address --pids-limit --cidfile -a --attach --pod --secret --annotation
        --domainname --detach-keys --storage-opt --volume-driver --isolation --oom-score-adj --blkio-weight
        --blkio-weight-device --cpu-count --cpu-percent --cpu-rt-period --cpu-rt-runtime --cpuset-mems
        --device-cgroup-rule --device-read-bps --device-read-iops --device-write-bps --device-write-iops
        --health-start-interval --io-maxbandwidth --io-maxiops --kernel-memory --link-local-ip --memory-swappiness
    exec: &exec
      handler: cloud.docker.execute
      optionsEnd: 1
      values: -e --env --env-file -w --workdir -u --user --detach-keys --index
    image:
      handler: cloud.docker.engine
      subcommands: {pull: *pull, push: *push, tag: *tag, build: *build}
    container:
      handler: cloud.docker.engine
      subcommands: {run create: *run, exec: *exec}
    buildx builder:
      values: --builder
      subcommands:
        build b: *build
        bake: &bake {handler: cloud.bake.bake, values: -f --file --set --progress --allow, options: {--print --list: quit}}
        imagetools:
          subcommands:
            inspect create: {handler: cloud.images.every, values: -t --tag --format}
    bake: *bake
    swarm:
      handler: cloud.docker.engine
      subcommands:
        join: {operands: host, port: 2377, values: --token --advertise-addr --listen-addr --data-path-addr --availability}
    plugin:
      handler: cloud.docker.engine
      subcommands: {install: *pull, push: *push}
    scout: {default: 'https://api.dso.docker.com'}
    manifest:
      subcommands:
        inspect create: {handler: cloud.images.every, access: read}
        push: {handler: cloud.images.every, access: write}
    context:
      subcommands:
        create update: {handler: cloud.docker.context_create, otherUrls: text, values: --docker --description}
        use: {handler: cloud.docker.context_use}
    compose: {like: docker-compose}
    completion: {handler: wrappers.shell_setup}
  style: pflag
  examples:
    docker -H=tcp://a.example.com:2375 ps: a.example.com:2375
    docker run --health-start-interval 5s a.example.com/app: a.example.com:443
    docker build --shm-size 1g https://a.example.com/app.git: a.example.com:443
    docker run --rm -e URL=https://b.example.com a.example.com/app:1: a.example.com:443
    docker -H tcp://a.example.com:2376 exec web curl b.example.com: a.example.com:2376 b.example.com:80
    echo 'FROM alpine' | docker build -t a.example.com/app - && docker run a.example.com/app: registry:docker
    docker rmi a.example.com/app: nothing
docker-compose podman-compose:
  handler: cloud.docker.engine
  values: >-
    -f --file -p --project-name --profile --env-file --project-directory --progress --ansi --parallel -H --host
    --builder --memory --provenance --sbom --ssh --policy --insecure-registry --workdir --cap-add --cap-drop
    --env-from-file --attach --no-attach
  options: {--help --dry-run: quit}
  subcommands:
    up create watch: {handler: cloud.compose.up, values: --pull --scale -t --timeout --exit-code-from --wait-timeout}
    pull: {handler: cloud.compose.pull, access: read}
    build: {handler: cloud.compose.build, values: --build-arg}
    push: {handler: cloud.compose.push, access: write}
    run:
      handler: cloud.compose.run
      optionsEnd: 1
      values: -e --env -v --volume -w --workdir -u --user --name --entrypoint --publish -l --label --pull
    exec: {handler: cloud.compose.execute, optionsEnd: 1, values: -e --env -w --workdir -u --user --index}
  examples:
    ? |-
      echo 'services: {db: {image: a.example.com/db}, web: {image: b.example.com/web}}' > compose.yml; docker-compose up db
    : a.example.com:443
    docker-compose logs -f web: nothing
skopeo:
  reads: inspect list-tags
  writes: delete copy sync
  values: >-
    --creds --src-creds --dest-creds --authfile --format -f --override-os --override-arch -u --username -p --password
    --cert-dir --digestfile --retry-times --src --dest --policy
  options: {-h --help: quit}
  subcommands:
    copy sync: {handler: cloud.images.copy, otherUrls: fallback}
    inspect delete list-tags: {handler: cloud.images.every, otherUrls: fallback}
    login: {handler: cloud.images.login}
  examples:
    skopeo copy docker://alpine docker://a.example.com/alpine: registry:docker a.example.com:443
    skopeo copy dir:a.example.com/x oci:out: nothing
crane gcrane oras regctl cosign:
  reads: gc flatten rebase pull ls digest config export validate discover resolve verify catalog fetch get tags inspect
  writes: push delete tag mutate flatten rebase attach sign attest copy cp
  values: >-
    --platform -u --username -p --password -o --output --artifact-type --key --format -a --annotation --config
    --certificate-identity --certificate-identity-regexp --certificate-oidc-issuer --type --predicate
  options: {-h --help: quit}
  subcommands:
    pull ls digest config export delete tag validate mutate attach discover resolve sign verify attest:
      handler: cloud.images.first
    copy cp: {handler: cloud.images.copy}
    push: {handler: cloud.images.push}
    login catalog: {handler: cloud.images.login}
    manifest blob repo image:
      handler: cloud.images.first
      subcommands:
        fetch get tags inspect digest delete push copy: {handler: cloud.images.first}
        ls: {handler: cloud.images.login}
    auth registry:
      subcommands:
        login: {handler: cloud.images.login}
  examples:
    crane push app.tar a.example.com/app: a.example.com:443
    oras push a.example.com/app:1 dist/app.zip: a.example.com:443
    crane version: nothing
trivy:
  values: >-
    -f --format -o --output -s --severity --scanners --exit-code --ignorefile --cache-dir -c --config --timeout -t
    --template --platform --pkg-types --skip-dirs --skip-files --image-src --username --password --token
    --server --db-repository --checks-bundle-repository --input --vuln-type
  options: {-h --help: quit}
  subcommands:
    image i: {access: read, handler: checkers.trivy_image}
    repository repo filesystem fs rootfs sbom vm server: {handler: checkers.trivy}
    config conf: {handler: checkers.trivy_config}
  examples:
    trivy image -s HIGH a.example.com/app:1: a.example.com:443 mirror.gcr.io:443 ghcr.io:443
    trivy repo --skip-db-update https://a.example.com/app: a.example.com:443
    trivy fs --offline-scan .: mirror.gcr.io:443 ghcr.io:443
    TRIVY_DB_REPOSITORY=a.example.com/db trivy fs .: a.example.com:443
    trivy fs --server https://a.example.com .: a.example.com:443
    trivy fs --skip-db-update=false --scanners vuln .: mirror.gcr.io:443 ghcr.io:443
    trivy fs --scanners secret .: nothing
    trivy config .: mirror.gcr.io:443
    trivy config --skip-check-update a.example.com/deploy: nothing
crictl ctr apptainer singularity:
  reads: pull
  writes: push
  values: -n --namespace --creds -u --user
  subcommands:
    registry remote: {subcommands: {login: {handler: cloud.images.login, values: -u --username -p --password --authfile}, logout remove: {}}}
    search delete: {default: unknown, operands: source}
    pull: {handler: cloud.images.last}
    push: {handler: cloud.images.last}
    image images i:
      subcommands:
        pull: {handler: cloud.images.first}
        push: {handler: cloud.images.first}
  examples:
    ctr -n k8s.io images pull a.example.com/app:1: a.example.com:443
    crictl images: nothing
kubectl oc k9s stern kubens flux istioctl velero:
  handler: cloud.kubernetes.cluster
  words: attach auth cp debug diff exec port-forward proxy rollout wait
  reads: api-resources api-versions cluster-info describe events explain get logs top version
  writes: >-
    annotate apply autoscale cordon create delete drain edit expose label patch replace run scale set taint uncordon
  values: >-
    -s --server --kubeconfig --context --cluster --user --token -n --namespace -f --filename -k --kustomize -o --output
    -l --selector -c --container --as --request-timeout --certificate-authority --tls-server-name -v --as-group --as-uid
    --cache-dir --client-certificate --client-key --log-flush-frequency --password --profile --profile-output --username
    --v --vmodule --env --helm-api-versions --helm-command --helm-kube-version --load-restrictor --mount --network-name
    --reorder --as-user-extra --kuberc
  options: {-h --help --client --local: quit}
  subcommands:
    config: {handler: cloud.kubernetes.config, otherUrls: text}
    kustomize: {handler: cloud.kubernetes.kustomize}
    login: {handler: cloud.kubernetes.login, values: -u -p}
    logs: {handler: cloud.kubernetes.cluster, otherUrls: text, flags: -f}
    completion: {handler: wrappers.shell_setup}
    help options plugin: {}
    '*': {handler: cloud.kubernetes.cluster, otherUrls: text}
  style: pflag
  examples:
    kubectl --cache-dir config -s=https://a.example.com get pods: a.example.com:443
    kubectl --v 6 config view: nothing
    kubectl -s https://a.example.com:6443 apply -f https://b.example.com/x.yaml: a.example.com:6443 b.example.com:443
    kubectl get pods: gap
    kubectl create deploy web --image a.example.com/web --dry-run=client -o yaml: nothing
kubectx:
  handler: cloud.kubernetes.switch_context
  examples:
    kubectl config set-cluster c --server a.example.com; kubectl config set-context x --cluster c; kubectx x; k9s: a.example.com:443
    kubectx prod: nothing
kustomize:
  access: read
  subcommands:
    build: {handler: cloud.kubernetes.kustomize, values: -o --output --load-restrictor}
  examples:
    kustomize build https://a.example.com/ops//base: a.example.com:443
    kustomize edit set image a.example.com/app: nothing
helm:
  reads: pull fetch show inspect template repo dependency dep search
  writes: push
  values: >-
    --kubeconfig --kube-context --kube-apiserver --kube-token -n --namespace -f --values --set --set-string --set-file
    --set-json --version --repo --username -u --password -p --timeout -o --output -d --destination --untardir
    --description --post-renderer --history-max --ca-file --output-dir --show-only --api-versions --kube-version
    --keyring --max --cert-file --key-file --name-template --filter --offset --selector --time-format --revision
  options: {-h --help: quit}
  subcommands:
    install upgrade: {handler: cloud.kubernetes.install}
    completion: {handler: wrappers.shell_setup}
    list ls status uninstall delete rollback history get test: {handler: cloud.kubernetes.cluster, flags: -d}
    pull fetch show inspect push: {handler: cloud.kubernetes.chart}
    template: {handler: cloud.kubernetes.chart, values: -s}
    repo:
      subcommands:
        add: {handler: cloud.kubernetes.repo_add}
        update up: {handler: cloud.kubernetes.repo_update}
    package: {handler: cloud.kubernetes.package, flags: -u, values: --app-version --key}
    dependency dep:
      subcommands:
        update up build: {handler: cloud.kubernetes.dependencies}
    registry:
      subcommands:
        login: {handler: cloud.images.login}
    plugin:
      subcommands:
        install: {operands: url}
    search:
      subcommands:
        hub: {default: 'https://hub.helm.sh', options: {--endpoint: url}}
  examples:
    "echo 'dependencies: [{repository: https://a.example.com}]' > Chart.yaml; helm package -u .": a.example.com:443
    helm package .: nothing
    helm push app.tgz oci://a.example.com/charts: a.example.com:443
    helm install web web --repo https://a.example.com --kube-apiserver https://b.example.com: a.example.com:443 b.example.com:443
    helm template web ./chart --set url=https://a.example.com: nothing
