# Tools that report to a service, ask one, or talk to a tracker or a forge.

stripe:
  default: service:stripe
  values: --api-key -d --data -e --events
  options: {--api-base: url, -f --forward-to: input}
  otherUrls: text
  words: charges customers get list listen login logs prices products retrieve tail
  writes: create delete post trigger update
  subcommands: {config resources serve: {}}
  examples: {'stripe customers create -d url=https://a.example.com': service:stripe, stripe config --list: nothing}

sentry-cli:
  default: service:sentry
  options: {--url: url}
  env: {SENTRY_URL: url}
  otherUrls: text
  words: debug-files files info list login releases
  writes: finalize new send-event set-commits upload upload-dif upload-sourcemaps
  subcommands:
    sourcemaps: {default: service:sentry, otherUrls: text, subcommands: {inject resolve: {}}}
  examples: {sentry-cli releases new 1: service:sentry, sentry-cli sourcemaps inject dist: nothing}

snyk:
  default: service:snyk
  env: {SNYK_API: url}
  words: auth code container iac sbom test
  writes: monitor
  subcommands: {config ignore policy: {}}
  examples: {snyk test: service:snyk, snyk config get org: nothing}

circleci:
  default: service:circleci
  options: {--host: url}
  words: config context local orb pipeline project validate
  writes: publish
  examples: {circleci config validate: service:circleci, circleci version: nothing}

codecov codecovcli codecov-cli:
  default: service:codecov
  access: write
  options: {-u --url --enterprise-url: url, -d --dry-run: quit}
  examples: {codecov -f coverage.xml: service:codecov, codecov --dry-run: nothing}

coveralls php-coveralls:
  default: https://coveralls.io
  access: write
  env: {COVERALLS_HOST COVERALLS_ENDPOINT: url}
  options: {--dry-run: quit}
  examples: {coveralls: coveralls.io:443, coveralls --dry-run: nothing}

vsce:
  writes: publish unpublish
  subcommands:
    publish unpublish show search login verify-pat: {default: 'https://marketplace.visualstudio.com'}
    package: {}
  examples: {vsce publish patch: marketplace.visualstudio.com:443, vsce package: nothing}

code code-insiders:
  default: https://marketplace.visualstudio.com
  only: --install-extension --update-extensions
  subcommands: {tunnel: {default: unknown}}
  examples: {code --install-extension ms-python.python: marketplace.visualstudio.com:443, code a.example.com: nothing}

ovsx:
  default: https://open-vsx.org
  options: {-r --registryUrl: url}
  reads: get
  writes: publish
  examples: {ovsx publish: open-vsx.org:443, ovsx --help: nothing}

web-ext:
  subcommands: {sign: {default: 'https://addons.mozilla.org', access: write, options: {--amo-base-url: url}}}
  examples: {web-ext sign: addons.mozilla.org:443, web-ext lint: nothing}

osv-scanner:
  default: https://api.osv.dev
  access: read
  options: {--offline --experimental-offline: quit}
  examples: {osv-scanner -r .: api.osv.dev:443, osv-scanner --offline -r .: nothing}

pip-audit:
  default: registry:pypi
  access: read
  options: {--index-url --extra-index-url: input, -d --dry-run: quit}
  examples: {pip-audit -r requirements.txt: registry:pypi, pip-audit --dry-run: nothing}

govulncheck:
  default: https://vuln.go.dev
  access: read
  style: words
  options: {-db: url}
  examples: {govulncheck ./...: vuln.go.dev:443, govulncheck -version: nothing}

ncu npm-check-updates npm-check npm-name:
  default: registry:npm
  access: read
  options: {--registry: url}
  examples: {ncu -u: registry:npm, ncu --help: nothing}

eget gibo:
  default: https://api.github.com
  access: read
  operands: input
  examples: {eget acme/tool: api.github.com:443, eget --version: nothing}

ghq:
  subcommands: {get clone: {default: 'https://github.com', operands: source..., access: read}}
  examples: {ghq get acme/tool: github.com:443, ghq list: nothing}

# A tracker, forge or build service whose address is in the tool's settings.
? jira tea fj hut koji copr-cli osc travis buildkite-agent drone vela fossa sonar-scanner datadog-ci semantic-release
  chromatic percy wlc todoist exercism renovate github-label-sync gitlab codecrafters reportbug apport-bug ubuntu-bug
  nova gitlab-cli bk
: default: unknown
  options: {--dry-run --dryRun: quit}
  words: build create issue list login pr repo
  writes: push submit upload
  subcommands: {config configure init test open use: {}}
  examples: {jira issue list: gap, jira init: nothing}

b4:
  subcommands:
    submit ss sync get am mbox shazam send post land patch: {default: unknown}
  examples: {gt submit: gap, gt log: nothing}

goreleaser:
  subcommands: {release r publish: {default: unknown, access: write, options: {--snapshot: quit}}}
  examples: {goreleaser release: gap, goreleaser release --snapshot: nothing}

changeset:
  subcommands: {publish: {default: registry:npm, access: write}}
  examples: {changeset publish: registry:npm, changeset version: nothing}

release-it:
  handler: packages.releases.release_it
  values: -c --config -i --increment
  options: {-h --help -v --version: quit}
  examples: {release-it --no-git: registry:npm, release-it --no-git --no-npm: nothing}

bumpp:
  handler: packages.releases.push
  options: {-h --help --no-push: quit}
  examples: {'git init; git remote add origin https://a.example.com/x; bumpp': a.example.com:443, bumpp --no-push: nothing}

mike:
  handler: packages.releases.push_if_asked
  values: -r --remote -b --branch -m --message
  examples: {'git init; git remote add web https://a.example.com/x; mike deploy -p -r web 1': a.example.com:443, mike deploy 1: nothing}

release-plz:
  subcommands:
    release release-pr: {default: unknown}
    update: {default: registry:crates, access: read}
  examples: {release-plz release: gap, release-plz generate-schema: nothing}

tx:
  options: {-H --hostname: url}
  env: {TX_HOSTNAME: url}
  scheme: https
  otherUrls: text
  reads: pull status
  writes: push delete merge
  subcommands:
    pull push status delete merge: &transifex {default: service:transifex}
    add: {subcommands: {remote: *transifex}}
    update: {default: 'https://api.github.com'}
  examples: {tx pull -a: service:transifex, tx -H a.example.com push -s: a.example.com:443, tx init: nothing}

crowdin:
  options: {--base-url: url}
  env: {CROWDIN_BASE_URL: url}
  writes: push upload
  subcommands:
    pull download push upload status pre-translate: {default: service:crowdin}
  examples: {crowdin download: service:crowdin, crowdin config lint: nothing}

pkg-pr-new:
  subcommands: {publish: {default: 'https://pkg.pr.new', access: write}}
  examples: {pkg-pr-new publish: pkg.pr.new:443, pkg-pr-new --help: nothing}

setup-envtest:
  values: --index -p --print --bin-dir --os --arch
  access: read
  subcommands:
    use list: {handler: packages.toolchains.envtest}
  examples:
    source <(setup-envtest use -p env 1.31): raw.githubusercontent.com:443 github.com:443
    setup-envtest use --index https://a.example.com/index.yaml: a.example.com:443 github.com:443
    eval "$(setup-envtest use -i -p env)": nothing

cibuildwheel:
  default: https://quay.io registry:pypi
  access: read
  options: {--print-build-identifiers: quit}
  examples: {cibuildwheel --platform linux: quay.io:443 registry:pypi, cibuildwheel --print-build-identifiers: nothing}

dprint:
  subcommands: {fmt check: {handler: checkers.dprint, access: read}}
  values: -c --config
  examples:
    ? |-
      echo '{"plugins": ["https://a.example.com/toml.wasm"]}' > dprint.json; dprint fmt
    : a.example.com:443
    dprint fmt: nothing

buf:
  values: --template
  writes: push
  subcommands:
    generate: {handler: checkers.buf_generate}
    build lint export: {handler: checkers.buf_build}
    breaking: {handler: checkers.buf_build, values: --against}
    push: &buf {default: 'https://buf.build'}
    dep mod: {subcommands: {update prune: *buf}}
  examples:
    "echo 'plugins: [{remote: a.example.com/team/go}]' > buf.gen.yaml; buf generate": a.example.com:443
    "echo 'plugins: [{local: protoc-gen-go}]' > buf.gen.yaml; buf generate": nothing
    "echo 'deps: [a.example.com/team/types]' > buf.yaml; buf lint": a.example.com:443
    buf breaking --against a.example.com/team/api: a.example.com:443
    buf breaking --against https://a.example.com/api.git: a.example.com:443
    buf lint proto: nothing
    buf dep update: buf.build:443
    buf curl https://a.example.com/app.Api/Get: a.example.com:443

semgrep:
  handler: checkers.semgrep
  writes: publish
  values: -c -f --config -e --pattern -l --lang -o --output --metrics --include --exclude --severity
  options: {-h --help: quit}
  subcommands:
    scan ci: {handler: checkers.semgrep}
    login publish install-semgrep-pro: {default: 'https://semgrep.dev', env: {SEMGREP_URL SEMGREP_APP_URL: url}}
    logout test show: {}
  examples:
    semgrep --config auto: semgrep.dev:443
    semgrep scan src --config rules.yml --config p/python: semgrep.dev:443
    semgrep ci: semgrep.dev:443
    semgrep -c https://a.example.com/rules.yml: a.example.com:443
    semgrep scan --config rules.yml: nothing
    semgrep -e 'eval(...)' -l py src: nothing

# Link checkers connect to whatever the pages name.
lychee:
  handler: checkers.lychee
  values: -c --config -b --base-url --exclude --include --remap -H --header
  options: {-h --help --generate: quit}
  examples:
    lychee .: gap
    lychee --offline=false .: gap
    lychee --dump https://a.example.com: a.example.com:443
    lychee --offline .: nothing
    echo 'offline = true' > lychee.toml; lychee .: nothing

markdown-link-check linkinator linkspector htmlproofer htmltest:
  default: unknown
  options: {--disable-external --skip-external: quit}
  examples: {markdown-link-check README.md: gap, htmlproofer --disable-external _site: nothing}

sphinx-build sphinx sphinx.cmd.build sphinx-autobuild:
  handler: documents.sphinx
  values: >-
    -b --builder -M -c --conf-dir -d --doctree-dir -D --define -A --html-define -j --jobs -t --tag -w --warning-file
    --port --host --watch --ignore --re-ignore --pre-build --delay
  otherUrls: text
  examples: {sphinx-build -M linkcheck docs out: gap, sphinx-build -b html docs out: nothing}

gitlab-runner:
  options: {-u --url: url}
  subcommands: {register unregister run run-single verify: {default: unknown}}
  examples: {'gitlab-runner register -u https://a.example.com': a.example.com:443, gitlab-runner list: nothing}

chezmoi atuin:
  otherUrls: text
  subcommands:
    update upgrade sync login register: {default: unknown}
    init: {operands: input}
  examples: {chezmoi update: gap, chezmoi diff: nothing}

dolt:
  reads: clone fetch pull
  writes: push
  subcommands:
    push pull fetch login: {default: unknown}
    clone: {default: 'https://doltremoteapi.dolthub.com', operands: source}
    commit sql remote config: {}
  examples: {dolt push origin main: gap, 'dolt commit -m https://a.example.com': nothing}

scrapy:
  subcommands:
    crawl: {default: unknown}
    genspider startproject: {}
  examples: {scrapy crawl news: gap, 'scrapy genspider news https://a.example.com': nothing}

trufflehog:
  subcommands:
    github: {default: 'https://api.github.com', options: {--endpoint: url}}
    s3: {default: service:aws}
    gcs: {default: service:gcp}
    gitlab docker: {default: unknown}
  examples: {trufflehog s3 --bucket a.example.com: service:aws, trufflehog filesystem .: nothing}

prowler:
  options: {-l --list-checks --list-services: quit}
  subcommands:
    aws: {default: service:aws}
    azure: {default: service:azure}
    gcp: {default: service:gcp}
    kubernetes github m365: {default: unknown}
  examples: {prowler aws: service:aws, prowler aws --list-checks: nothing}

wp:
  subcommands:
    core plugin theme language cli package:
      subcommands:
        download install update check-update search verify-checksums: {default: 'https://api.wordpress.org', values: --url}
    search-replace option config post db: {}
  examples: {wp plugin install akismet: api.wordpress.org:443, 'wp option set home https://a.example.com': nothing}

reuse:
  otherUrls: text
  subcommands: {download: {default: 'https://raw.githubusercontent.com', access: read}}
  examples: {reuse download --all: raw.githubusercontent.com:443, reuse lint: nothing}

jf jfrog:
  default: unknown
  options: {--url: url}
  words: download rt search
  writes: upload
  subcommands: {config c: {}}
  examples: {jf rt search '*.zip': gap, jf config show: nothing}

yadm mr myrepos homeshick vcsh:
  subcommands:
    clone: {default: unknown, operands: source}
    pull push fetch update: {default: unknown}
    commit remote config gitconfig: {}
  writes: push
  examples: {yadm push: gap, yadm status: nothing}

repomix:
  default: https://github.com
  only: --remote
  options: {--remote: source}
  access: read
  examples: {repomix --remote acme/tool: github.com:443, repomix src: nothing}

vhs:
  subcommands: {publish: {default: unknown, access: write}}
  examples: {vhs publish a.gif: gap, vhs a.tape: nothing}

particle blackfire avo nf-core nextclade dnote packwiz:
  subcommands:
    login setup upload flash compile list call pull sync download launch dataset curseforge modrinth: {default: unknown}
  examples: {nf-core download rnaseq: gap, nf-core lint: nothing}

tod:
  subcommands: {task project: {default: 'https://api.todoist.com'}}
  examples: {tod task list: api.todoist.com:443, tod config check: nothing}

blastn blastp blastx tblastn:
  style: words
  default: https://blast.ncbi.nlm.nih.gov
  only: -remote
  flags: -remote
  examples: {blastn -query q.fa -db nt -remote: blast.ncbi.nlm.nih.gov:443, blastn -query q.fa -db nt: nothing}

toolbox distrobox:
  subcommands: {create: {default: unknown}}
  examples: {toolbox create: gap, toolbox list: nothing}

# Each has one or two subcommands that reach a server of the user's or of its vendor's.
? terminalizer valet herd tye ern propelauth mutagen nb hsw-cli wacli
  packtpub
: otherUrls: text
  subcommands:
    ? land amend share deploy undeploy publish publish-container push sync sync-fork submit send login auth execute scan
      brute download
    : {default: unknown}
  examples: {terminalizer share demo: gap, valet links: nothing}

bd:
  otherUrls: text
  reads: pull
  writes: push sync
  subcommands:
    sync: &beads {handler: vcs.other_systems.beads, options: {--flush-only --import-only --status: quit}}
    dolt: {subcommands: {push pull: *beads}}
  examples:
    bd dolt push: gap
    bd ready: nothing

packit:
  subcommands:
    build: {subcommands: {in-copr in-koji in-image-builder: &packit {default: unknown}}}
    propose-downstream create-update: *packit
  examples: {packit build in-copr: gap, packit build locally: nothing}

ohdear odpscmd:
  default: unknown
  examples: {ohdear list-monitors: gap, ohdear --help: nothing}
