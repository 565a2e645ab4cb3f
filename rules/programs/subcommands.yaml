# Programs of which only some subcommands or options reach the network.

amass:
  style: words
  options: {-d --domain: host, -list: quit}
  scheme: dns
  subcommands: {enum intel: {default: unknown}}
  examples: {amass intel -org acme: gap, amass enum -list: nothing}

dnsx:
  style: words
  options: {-d --domain: host, -l -list: urls}
  scheme: dns
  stdin: urls
  examples: {echo a.example.com | dnsx -a: a.example.com, dnsx -version: nothing}

waymore:
  style: words
  default: https://web.archive.org
  examples: {waymore --input a.example.com: web.archive.org:443}

nuclei wpscan:
  like: gobuster
  default: unknown
  only: --update -update -update-templates -ut -up
  examples: {wpscan --update: gap, nuclei -tl: nothing}

antibody gup u3d:
  access: read
  subcommands: {install add update upgrade bundle find check import available: {default: unknown, operands: source}}
  examples: {gup update: gap, gup list: nothing}

skills:
  like: antibody
  values: -a --agent -s --skill
  subcommands: {add: {handler: packages.repositories.named}}
  examples:
    skills add -a codex acme/skills@pdf: github.com:443
    skills add https://a.example.com/acme/skills: a.example.com:443
    skills add "$(pick)": gap
    skills find pdf: gap
    skills add . --list: nothing

arc komac:
  otherUrls: text
  subcommands: {land amend diff patch new submit sync sync-fork update remove list-versions: {default: unknown}}
  examples: {arc diff: gap, arc help: nothing}

cradle:
  subcommands:
    deploy connect: &cradle {default: unknown}
    package: {subcommands: {search install update: *cradle}}
  examples: {cradle package install x: gap, cradle package list: nothing}

middleman:
  subcommands: {deploy init: {default: unknown}}
  examples: {middleman init site: gap, middleman server: nothing}

kiterunner kr:
  subcommands:
    scan brute: &kiterunner {default: unknown, operands: source}
    wordlist: *kiterunner
    kb: {subcommands: {replay: *kiterunner}}
  examples: {kiterunner wordlist list: gap, kiterunner kb parse f: nothing}

flexget ooniprobe r2e:
  subcommands: {execute run upload: {default: unknown}, daemon: {subcommands: {start: {default: unknown}}}, add: {}}
  examples: {ooniprobe run all: gap, r2e list: nothing}

asdf:
  like: goenv
  subcommands:
    latest: &asdf {default: unknown}
    list: {subcommands: {all: *asdf}}
    plugin: {subcommands: {add update: {default: unknown, operands: skip source}, list: {subcommands: {all: *asdf}}}}
  examples: {asdf list all nodejs: gap, asdf list nodejs: nothing}

devpod:
  subcommands:
    up ssh build: &devpod {default: unknown}
    provider: {subcommands: {add update list-available: *devpod}}
  examples: {devpod provider add docker: gap, devpod list: nothing}

gita:
  subcommands: {clone fetch pull push: {default: unknown, operands: source}}
  examples: {gita fetch: gap, gita ll: nothing}

gt rbt:
  subcommands:
    submit ss sync get post land patch setup-repo: &review {default: unknown}
    stack downstack upstack branch repo: {subcommands: {submit sync: *review}}
  examples: {gt stack submit: gap, gt log short: nothing}

jbang:
  operands: input
  subcommands: {jdk: {subcommands: {install: {default: unknown}}}}
  examples: {jbang jdk install 21: gap, jbang init a.java: nothing}

nextflow:
  subcommands: {pull clone self-update: {default: unknown}, run: {default: unknown, only: -r -revision -latest}}
  style: words
  examples: {nextflow run me/flow -revision 1: gap, nextflow run main.nf: nothing}

openclaw zeroclaw:
  otherUrls: text
  subcommands:
    agent message update: &claw {default: unknown}
    channel channels: {subcommands: {login start doctor: *claw}}
    models: {subcommands: {refresh: *claw}}
    skills: {subcommands: {install: {default: unknown, operands: source}}}
  examples: {openclaw agent --message hi: gap, openclaw doctor: nothing}

tlmgr:
  access: read
  options: {--repository: input}
  subcommands:
    install update candidates: {default: unknown}
    search dump-tlpdb: {default: unknown, only: --global --remote}
    platform: {subcommands: {add list: {default: unknown}}}
    option conf repository: {}
  examples: {tlmgr search --global x: gap, tlmgr search x: nothing}

volta:
  access: read
  subcommands: {install fetch pin: {default: 'https://nodejs.org registry:npm'}}
  examples: {volta pin node@22: nodejs.org:443 registry:npm, volta list: nothing}

vue:
  like: gatsby
  subcommands: {init: {default: 'https://github.com'}}
  examples: {vue init webpack app: github.com:443, vue ui: nothing}

bootc:
  access: read
  subcommands:
    upgrade update install: {default: unknown}
    switch: {default: unknown, options: {--transport: quit}}
  examples: {bootc switch os: gap, bootc status: nothing}

mist:
  access: read
  subcommands: {list download: {default: unknown}}
  examples: {mist list firmware: gap, mist --version: nothing}

paxs:
  default: unknown
  access: read
  options: {-r --remove: quit}
  examples: {paxs --upgrade-all: gap, paxs --remove jq: nothing}

pkgctl:
  subcommands: {repo db build release search version: {default: unknown}, auth: {default: unknown}}
  examples: {pkgctl release: gap, pkgctl diff: nothing}

limactl incus:
  subcommands:
    launch create pull push: &image {default: unknown}
    image: {subcommands: {copy refresh: *image}}
  examples: {limactl create template:debian: gap, incus list: nothing}

ko:
  like: helmfile
  subcommands:
    build resolve publish: {handler: cloud.kubernetes.ko}
    apply create: {handler: cloud.kubernetes.ko_apply}
    login: {handler: cloud.images.login, values: -u --username -p --password}
  examples:
    ko build ./cmd/app: gap
    KO_DOCKER_REPO=kind.local ko build ./cmd/app: cgr.dev:443
    KO_DOCKER_REPO=a.example.com ko build ./cmd/app: cgr.dev:443 a.example.com:443
    "echo 'defaultBaseImage: a.example.com/base' > .ko.yaml; ko build --local .": a.example.com:443
    ko apply -L -f config -- --server https://a.example.com: cgr.dev:443 a.example.com:443
    ko version: nothing
