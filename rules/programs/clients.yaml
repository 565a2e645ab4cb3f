# Further clients of one server or service. A name that is also an ordinary word counts only with its own subcommands.

# The server is in their settings, or is found on the local network.
? airpaste airshare bing-rewards carbon-now ncspot spotify_player goobook tginfo tgutil tarsnap-keygen rgpt dexter
  k8s-unused-secret-detector stolonctl stormlock kcadm.sh salt-run gpupdate hw-probe debuginfod-find mate-dictionary
  zerotier-one smbnetfs dhcpig dhcpwn makebuildserver steamos-update distrobox-upgrade rustup-init.sh rustup-init telegram-desktop findpod
  describepod execpod pfpod tailpod calcurse-caldav
: default: unknown
  subcommands: {info: {}}
  options: {--server --store-endpoints: source}
  examples: {tginfo --name me: gap, airpaste --help: nothing}

? kdeconnect-cli f5fpc fastd nicotine frida noseyparker pg_createsubscriber josm zizmor wami
  xcode-select pacman-key arduino xbps-query llama-cli llama-server lxc-create
: default: unknown
  only: >-
    --pair --ring --share --send-sms --send-keys --ping --start --headless --codeshare --github-organization
    --github-user --publisher-server --download --downloadgps --gh-token --github --install --recv-keys --refresh-keys
    --install-boards --install-library --repository --hf-repo -hf
  style: words
  examples: {pacman-key --recv-keys 0123: gap, pacman-key --init: nothing}

? bob cephadm cointop drush fdroid grafana importctl informant kopia maestral mpremote nrm octo ostree pipwin
  pvesubscription pyats resticprofile sfdk waydroid abroot bluebuild apt-clone satis security-checker
  gpclient cmusfm
: otherUrls: count
  subcommands:
    ? bootstrap pull pull-tar pull-raw download search self-update upgrade update login authenticate link mip push
      create-release deploy-release security:check price holdings connect
    : {default: unknown, operands: source}
    cli: {subcommands: {plugins: &plugins {subcommands: {install update update-all list-remote: {default: 'https://grafana.com'}}}}}
    plugins: *plugins
    remote: {}
  examples: {ostree pull origin main: gap, ostree log main: nothing, grafana cli plugins install x: grafana.com:443}

charm:
  subcommands: {id keys backup-keys link fs kv: {default: unknown}}
  examples: {charm keys: gap, charm where: nothing}

pop:
  default: unknown
  access: write
  only: --to --subject
  otherUrls: text
  examples: {pop --to me@example.com: gap, pop: nothing}

vibe fabric:
  default: unknown
  only: --prompt --pattern
  otherUrls: fallback
  examples: {vibe --prompt hi: gap, fabric --listpatterns: nothing}

salt-call:
  default: unknown
  options: {--local: quit, --master: host}
  examples: {salt-call state.highstate: gap, salt-call --local grains.items: nothing}

bru newman:
  subcommands: {run: {default: unknown}}
  examples: {newman run api.json: gap, bru --version: nothing}

unity:
  subcommands: {install install-modules auth: {default: unknown}}
  examples: {unity install 6000.0: gap, unity open app: nothing}

now:
  writes: deploy
  subcommands: {deploy login: {default: service:vercel}}
  examples: {now login: service:vercel, now: nothing}

ss-local ss-redir ss-tunnel sslocal:
  options: {-s: host, -p: port}
  default: unknown
  examples: {ss-local -s a.example.com -p 8388 -k b.example.com: a.example.com:8388}

kodi-send lxi usbip medusa mytop rspamc fs_cli:
  options: {-h --host -a --address -r --remote: host}
  examples: {usbip attach --remote a.example.com --busid 1: a.example.com, usbip list --local: nothing}

ldapdomaindump:
  values: -u --user -p --password -o --outdir -at --authtype -n --dns-server
  operands: host
  port: 389
  examples: {ldapdomaindump -u b.example.com a.example.com: a.example.com:389}

ping6.py:
  operands: skip host
  examples: {ping6.py b.example.com a.example.com: a.example.com}

pvecm:
  subcommands: {add: {operands: host}}
  examples: {pvecm add a.example.com: a.example.com, pvecm status: nothing}

wait4x:
  values: -t --timeout -i --interval
  subcommands:
    tcp: {operands: host...}
  examples: {wait4x tcp db:5432 -t 5s: db:5432, wait4x version: nothing}

http-prompt wfuzz:
  values: -w -z -H -d -b -X -t -e -f -o -p --hc --hl --hw --hh --sc --auth --basic --spec --env
  operands: url
  scheme: http
  examples: {wfuzz -w b.example.com a.example.com/FUZZ: a.example.com:80}

http_load:
  style: words
  values: -rate -seconds -parallel -fetches -timeout
  operands: urls
  examples: {http_load -rate 2 missing.txt: gap, http_load --help: nothing}

fpsync:
  like: rsync
  values: -n -f -s -o -O -w -d
  examples: {fpsync -n 2 a.example.com/ me@b.example.com:x: b.example.com:22}

lsyncd:
  style: words
  default: unknown
  only: -rsync -rsyncssh
  examples: {lsyncd -rsyncssh site a.example.com www: gap, lsyncd -direct site copy: nothing}

gitwatch:
  default: unknown
  access: write
  only: -r
  examples: {gitwatch -r origin notes: gap, gitwatch notes: nothing}

oniux:
  operands: command
  default: unknown
  examples: {oniux curl a.example.com: gap a.example.com:80, oniux --help: nothing}

pass passage etckeeper:
  otherUrls: text
  subcommands:
    git vcs: {subcommands: {push pull fetch: {default: unknown}}}
  examples: {pass git push: gap, pass insert https://a.example.com: nothing}

espanso betterdiscordctl:
  subcommands: {install: {default: unknown, access: read}}
  examples: {espanso install emoji: gap, espanso status: nothing}

# Scaffolders install the new project's packages.
nest ionic react-native sails ignite:
  access: read
  otherUrls: text
  options: {--skip-install --dry-run --no-deps: quit}
  subcommands: {new n add: {default: registry:npm}}
  examples: {nest new app: registry:npm, nest build: nothing}

symfony lambo:
  access: read
  subcommands: {new: {default: 'https://repo.packagist.org'}, security:check check:security: {default: unknown}}
  examples: {symfony new app: repo.packagist.org:443, symfony serve: nothing}

xcaddy:
  subcommands: {build: {default: registry:go, access: read}}
  examples: {xcaddy build: registry:go, xcaddy version: nothing}

dbt:
  subcommands: {deps: {default: 'https://hub.getdbt.com https://codeload.github.com', access: read}}
  examples: {dbt deps: hub.getdbt.com:443 codeload.github.com:443, dbt clean: nothing}

ya:
  subcommands: {pkg: {subcommands: {add install upgrade: {default: 'https://github.com', access: read}}}}
  examples: {ya pkg add me/plugin: github.com:443, ya pkg list: nothing}

# These start containers from public images.
ddev lando takeout minifab:
  access: read
  subcommands: {start rebuild enable up: {default: registry:docker}}
  examples: {ddev start: registry:docker, ddev logs: nothing}

k3d:
  subcommands:
    node registry: {subcommands: {create: {default: 'registry:docker https://ghcr.io', access: read}}}
    cluster:
      subcommands:
        create:
          handler: cloud.kubernetes.create_k3d
          access: read
          values: >-
            -a --agents --api-port -c --config -e --env -i --image --k3s-arg --network -p --port --registry-config
            --registry-use -s --servers --timeout --token -v --volume
  examples:
    k3d cluster create dev && kubectl --context k3d-dev get pods: registry:docker ghcr.io:443 127.0.0.1
    k3d cluster create -c k3d.yaml && kubectl get pods: registry:docker ghcr.io:443 gap
    k3d cluster create --image a.example.com/k3s: a.example.com:443 ghcr.io:443
    k3d cluster list: nothing

devcontainer:
  subcommands: {up build templates features outdated upgrade: {default: unknown}}
  examples: {devcontainer up: gap, devcontainer read-configuration: nothing}

krunvm:
  values: --cpus --mem --name -v --volume -p --port
  subcommands: {create: {handler: cloud.images.first, access: read}}
  examples: {krunvm create a.example.com/os: a.example.com:443, krunvm list: nothing}

k3s microk8s k0s:
  subcommands: {kubectl: {like: kubectl}}
  examples: {k3s kubectl get pods: gap, k3s token list: nothing}

orb orbctl:
  subcommands: {create: {default: unknown}}
  examples: {orb create debian: gap, orb list: nothing}
