# The package managers of other languages, and of operating systems.
cargo cross:
  handler: packages.cargo.other
  writes: publish yank owner
  access: read
  values: >-
    --config --manifest-path --registry --index --git --path --branch --tag --rev -p --package -F --features --target
    --target-dir --bin --example --test --profile -j --jobs --root --token --color -Z --base --rename --exclude
    --message-format --artifact-dir --publish-time --vers --filter-platform --format-version --add --remove --explain
    --crate-type --print --limit --charset --depth --edges --format --invert --prefix --prune --precise --sync --version
    --bench
  options: {-h --help --list: quit}
  subcommands:
    run r test t: {handler: packages.cargo.build, env: {'*': input}}
    build b check c bench doc d clippy fix rustc tree nextest package: {handler: packages.cargo.build}
    # Subcommands of other packages, which build the project or resolve its dependencies.
    hack udeps expand miri tarpaulin mutants semver-checks shear outdated docs-rs zigbuild flamegraph: &cargo {handler: packages.cargo.build}
    llvm-cov:
      handler: packages.cargo.build
      subcommands: {show-env: {handler: wrappers.shell_setup}, clean: {}}
    insta fuzz: {subcommands: {test run build: *cargo}}
    release:
      handler: packages.releases.cargo_release
      values: -c -m --metadata --push-remote --tag-prefix --tag-name --prev-tag-name --allow-branch --dependent-version
      subcommands: {config help: {}}
    audit: {handler: packages.cargo.advisories, options: {-n --no-fetch: quit}, values: -u --url}
    deny: {subcommands: {check fetch: {handler: packages.cargo.advisories}}}
    metadata: {handler: packages.cargo.build, options: {--no-deps: quit}}
    fetch update vendor generate-lockfile: {handler: packages.cargo.fetch}
    install add info binstall: {handler: packages.cargo.install}
    publish search owner yank: {handler: packages.cargo.publish}
    fmt clean new init version help remove rm uninstall locate-project pkgid login logout: {}
  examples:
    cargo +nightly install --git ssh://git@a.example.com/x.git: a.example.com:22 registry:crates
    CARGO_REGISTRIES_CORP_INDEX=sparse+https://a.example.com/ cargo publish --registry corp: a.example.com:443
    cargo fetch --offline: nothing
    echo 'dependencies.log = "1"' > Cargo.toml; cargo insta test: registry:crates
    echo 'dependencies.log = "1"' > Cargo.toml; cargo insta review: nothing
    source <(cargo llvm-cov show-env --export-prefix): nothing
    cargo audit: github.com:443
    echo 'advisories.db-urls = ["https://a.example.com/db"]' > deny.toml; cargo deny check: a.example.com:443
    cargo deny check licenses: nothing
rustup:
  access: read
  options: {-h --help: quit}
  subcommands:
    install add update up upgrade check: &rustup {default: 'https://static.rust-lang.org', env: {RUSTUP_DIST_SERVER: url}}
    toolchain target component self:
      subcommands:
        install add update up: *rustup
    default: {subcommands: {none: {}, '*': *rustup}}  # it installs a toolchain that is missing
    override: {subcommands: {set add: *rustup}}
    run: {operands: skip command}
    which: {handler: producers.which, otherUrls: text, values: --toolchain}
  examples:
    rustup default nightly: static.rust-lang.org:443
    rustup default: nothing
    $(rustup which --toolchain stable rustc) -V: nothing
    RUSTUP_DIST_SERVER=https://a.example.com rustup target add wasm32-wasip1: a.example.com:443
    rustup toolchain list: nothing
go:
  access: read
  style: words
  values: >-
    -C -o -mod -modfile -tags -ldflags -gcflags -run -bench -count -timeout -coverprofile -p -f -exec -skip -reuse
    -compat -go -benchtime -blockprofile -blockprofilerate -covermode -cpu -cpuprofile -fuzz -fuzzminimizetime -fuzztime
    -list -memprofile -memprofilerate -mutexprofile -mutexprofilefraction -outputdir -parallel -shuffle -trace -vet
    -vettool
  subcommands:
    get: {handler: packages.go.fetch}
    install build test vet list generate: {handler: packages.go.build}
    run: {handler: packages.go.run, optionsEnd: 1, env: {'*': input}}
    env: {handler: packages.go.env, otherUrls: text}
    mod work:
      subcommands:
        download tidy vendor sync: {handler: packages.go.fetch}
    tool: {handler: packages.go.tool, optionsEnd: 1}
  examples:
    go install a.example.com/tool@latest: registry:go
    GOPRIVATE=*.example.com go get a.example.com/lib: a.example.com:443
    go env -w GOPROXY=https://a.example.com,direct; go mod download: a.example.com:443
    echo 'require a.example.com/x v1.0.0' > go.mod; go tool mockgen: registry:go
    echo 'require a.example.com/x v1.0.0' > go.mod; go tool cover -html c.out: nothing
    go tool pprof http://a.example.com/profile: a.example.com:80
    "echo 'deps: [a.example.com/team/types]' > buf.yaml; go tool buf lint": a.example.com:443
    go run a.example.com/x/cmd/buf@v1 push: registry:go buf.build:443
    go mod init a.example.com/app: nothing
gem:
  writes: push yank owner signin
  access: read
  values: -s --source -v --version -i --install-dir -n --bindir -p --http-proxy --host -k --key --platform
  options: {-h --help -l --local: quit}
  subcommands:
    install i update fetch search outdated: {handler: packages.ruby.gem_install}
    list info query specification dependency: {handler: packages.ruby.gem_list}
    sources source: {handler: packages.ruby.gem_sources, values: -a --add}
    push yank owner signin: {handler: packages.ruby.gem_push}
  examples:
    gem install rake --clear-sources -s https://a.example.com: a.example.com:443
    gem list: nothing
bundle bundler:
  handler: packages.ruby.bare_bundle
  access: read
  values: --gemfile --source --git --github -j --jobs --path --without --retry
  options: {-h --help -v --local: quit}
  subcommands:
    install update add outdated lock cache package: {handler: packages.ruby.bundle_install}
    config: {handler: packages.ruby.bundle_config, otherUrls: text, flags: --local}
    exec: {operands: command}
    audit: {like: bundle-audit}
  examples:
    echo 'source "https://a.example.com"' > Gemfile; bundle: a.example.com:443
    bundle exec rspec: nothing
rake:
  handler: packages.releases.rake
  words: (tasks)
  env: {'*': input}
  options: {-h --help -n --dry-run -T --tasks -D --describe -P --prereqs: quit}
  examples:
    bundle exec rake release:rubygem_push: registry:rubygems
    rake test: nothing
bundle-audit bundler-audit:
  default: https://github.com
  only: -u --update
  access: read
  subcommands:
    check: {default: 'https://github.com', only: -u --update}
    update download: {default: 'https://github.com'}
  examples: {bundle audit check --update: github.com:443, bundle-audit update: github.com:443, bundle-audit: nothing}
appraisal:
  subcommands: {install update: {handler: packages.ruby.bundle_install, access: read}}
  examples: {appraisal install: registry:rubygems, appraisal generate: nothing}
mvn mvnw mvnd:
  handler: packages.jvm.maven
  words: clean compile deploy install package site test validate verify
  values: >-
    -D --define -f --file -s --settings -P --activate-profiles -pl --projects -T --threads -l -gs -rf --builder -b
    --encrypt-master-password -emp --encrypt-password -ep --global-settings --global-toolchains -gt --log-file
    --resume-from --toolchains -t
  flags: -am -amd -ntp -fae -ff -fn -nsu
  options: {-h --help -v --version -o --offline: quit}
  examples:
    mvn dependency:get -DremoteRepositories=https://a.example.com/m2: registry:maven a.example.com:443
    mvn -o test: nothing
gradle gradlew:
  handler: packages.jvm.gradle
  words: (tasks) assemble bootRun dependencies tasks wrapper
  values: >-
    -D -P -p --project-dir -I --init-script -b --build-file -x --exclude-task --tests --console
    --dependency-verification -F --gradle-user-home -g --max-workers --priority --project-cache-dir --project-prop
    --settings-file -c --system-prop --warning-mode
  options: {-h --help -v --version --offline --stop --status: quit}
  examples:
    echo 'repositories { maven { url "https://a.example.com/m2" } }' > build.gradle; gradle build: a.example.com:443
    gradle --offline build: nothing
sbt lein clojure clj coursier mill:
  writes: deploy publish publishSigned release
  access: read
  default: 'registry:maven'
  options: {-h --help -o --offline: quit}
  examples:
    sbt test: registry:maven
    lein -o test: nothing
dotnet:
  writes: push delete
  access: read
  style: words
  values: -s --source --configfile --add-source -c --configuration -f --framework -r --runtime -o -v -k --api-key --version
  options: {-h --help --no-restore --no-build: quit}
  subcommands:
    restore build test publish pack run format watch: &restore {handler: packages.dotnet.restore}
    add:
      subcommands:
        reference: {}
        package: {handler: packages.dotnet.restore, options: {-n: quit}}
        '*':
          subcommands:
            package: *restore
    tool workload new package:
      subcommands:
        install update restore search add: *restore
    user-secrets: {}
    list: {handler: packages.dotnet.list_packages}
    nuget:
      subcommands:
        push delete: *restore
        add:
          subcommands:
            source: {handler: packages.dotnet.add_source, otherUrls: text, values: -n --name -u --username -p --password}
  examples:
    dotnet add app.csproj package Serilog: registry:nuget
    dotnet nuget push x.nupkg -s https://a.example.com/v3/index.json: a.example.com:443
    dotnet build --no-restore: nothing
nuget:
  writes: push delete
  access: read
  style: words
  values: -Source -source -src -ConfigFile -OutputDirectory -Version -ApiKey -Name
  subcommands:
    install restore update push delete list search: {handler: packages.dotnet.restore}
    sources:
      subcommands:
        add Add: {handler: packages.dotnet.add_source, otherUrls: text}
  examples:
    nuget install Serilog -Source https://a.example.com/v3/index.json: a.example.com:443
    nuget pack: nothing
composer composer.phar:
  handler: packages.composer.script
  access: read
  values: -d --working-dir --repository --repository-url
  options: {-h --help: quit}
  subcommands:
    install i update u upgrade require create-project outdated search audit global: {handler: packages.composer.install}
    self-update selfupdate: {default: 'https://getcomposer.org'}
    config: {handler: packages.composer.config, otherUrls: text}
    run run-script: {words: (tasks), handler: packages.composer.script}
    exec: {operands: command}
  examples:
    composer config -g repo.packagist composer https://a.example.com; composer install: a.example.com:443
    composer validate: nothing
cpanm cpan:
  access: read
  default: 'https://www.cpan.org'
  operands: input...
  options: {--mirror --from -M: url, -h --help: quit}
  examples:
    cpanm --mirror https://a.example.com JSON: a.example.com:443
    cpanm --help: nothing
luarocks:
  writes: upload
  access: read
  subcommands:
    install search download upload: {default: 'https://luarocks.org', options: {--server --only-server: url}}
    path: {handler: wrappers.shell_setup}
  examples:
    eval "$(luarocks path)": nothing
    luarocks install --only-server https://a.example.com lpeg: a.example.com:443
    luarocks list: nothing
mix:
  writes: hex.publish
  access: read
  subcommands:
    deps.get deps.update: {handler: packages.pinned.mix}
    local.hex local.rebar hex.outdated: {default: 'https://repo.hex.pm', env: {HEX_MIRROR: url}}
    hex.publish hex.info hex.search: {default: 'https://hex.pm'}
  examples:
    mix deps.get: repo.hex.pm:443
    mix format: nothing
dart flutter:
  writes: publish
  access: read
  subcommands:
    test run build drive: {handler: packages.pinned.dart_build, options: {--no-pub -h --help: quit}}
    pub:
      subcommands:
        get add upgrade: {handler: packages.pinned.dart, values: --hosted-url --git-url -C --directory, options: {--offline: quit}}
        outdated publish global:
          default: 'https://pub.dev'
          options: {--offline: quit, --hosted-url --git-url: url}
          env: {PUB_HOSTED_URL: url}
  examples:
    PUB_HOSTED_URL=https://a.example.com dart pub get: a.example.com:443
    "echo 'name: a' > pubspec.yaml; flutter test": pub.dev:443
    "echo 'name: a' > pubspec.yaml; echo {} > .dart_tool/package_config.json; flutter test": nothing
    dart format .: nothing
cabal stack:
  writes: upload
  access: read
  subcommands:
    update install upload: {default: 'https://hackage.haskell.org'}
    exec: {operands: command}
  examples:
    cabal update: hackage.haskell.org:443
    cabal clean: nothing
apt apt-get aptitude nala:
  access: read
  values: >-
    -o --option -t --target-release -c --config-file --default-release -a --host-architecture -P --build-profiles
    --with-source --error-on --solver
  options: {-h --help -v -s --simulate --dry-run --just-print --print-uris --no-download: quit}
  subcommands:
    ? update install reinstall upgrade dist-upgrade full-upgrade safe-upgrade download source build-dep changelog satisfy
    : {handler: packages.system.apt}
  examples:
    apt-get --default-release stable install jq: registry:apt
    apt-get -o Acquire::http::Proxy=http://a.example.com:3142 install -y jq: registry:apt a.example.com:3142
    echo 'deb https://a.example.com stable main' > /etc/apt/sources.list.d/none.list; apt update: registry:apt a.example.com:443
    apt-get remove jq: nothing
add-apt-repository apt-add-repository:
  handler: packages.system.add_apt_repository
  access: read
  values: -U --uri -S --sourceslist -c --component
  options: {-h --help -L --list: quit}
  examples:
    add-apt-repository 'deb https://a.example.com stable main': registry:apt a.example.com:443
    add-apt-repository --list: nothing
apk:
  access: read
  values: -X --repository -t --virtual -p --root --arch --built-after --output
  options: {-h --help --no-network: quit}
  subcommands:
    add update upgrade fetch fix: {handler: packages.system.apk}
  examples:
    apk add -X https://a.example.com/main jq: a.example.com:443
    apk info: nothing
dnf yum microdnf tdnf:
  access: read
  values: >-
    --repofrompath --add-repo --enablerepo --disablerepo --repo --setopt --releasever -x --exclude --arch --destdir
    --urlprotocol --file --latest-limit
  options: {-h --help --help-cmd -C --cacheonly --installed: quit}
  subcommands:
    ? install in reinstall rei update up upgrade downgrade dg check-update check-upgrade makecache mc search se download
      groupinstall localinstall distro-sync dsync builddep provides config-manager info if repoquery rq reposync swap
      upgrade-minimal updateinfo changelog
    : &dnf {handler: packages.system.dnf}
    group groups module system-upgrade copr: {subcommands: {install upgrade update download enable: *dnf}}
  examples:
    dnf install https://a.example.com/x.rpm: a.example.com:443
    dnf remove jq: nothing
zypper:
  access: read
  subcommands:
    install in update up refresh ref dup dist-upgrade patch source-install si install-new-recommends inr: {handler: packages.system.zypper}
  examples:
    zypper -n in https://a.example.com/x.rpm: a.example.com:443
    zypper rm jq: nothing
pacman yay paru:
  handler: packages.system.pacman
  values: >-
    --builddir --completioninterval --config --editor --editorflags --gitflags --gpg --gpgflags --makepkg --makepkgconf
    --mflags --pacman --requestsplitn --searchby --sortby --sudo --sudoflags
  access: read
  examples:
    pacman -U https://a.example.com/x.pkg.tar.zst: a.example.com:443
    pacman -Qi jq: nothing
brew:
  values: >-
    --arch --bottle-tag --os --appdir --audio-unit-plugindir --bottle-arch --cc --colorpickerdir --dictionarydir
    --fontdir --input-methoddir --internet-plugindir --keyboard-layoutdir --language --mdimporterdir --prefpanedir
    --qlplugindir --screen-saverdir --servicedir --vst-plugindir --vst3-plugindir --tap
  access: read
  options: {-h --help: quit}
  subcommands:
    install instal reinstall upgrade update up fetch bundle search outdated livecheck: {handler: packages.system.brew}
    tap: {handler: packages.system.brew_tap}
    shellenv: {handler: wrappers.shell_setup}
  examples:
    brew tap acme/tools https://a.example.com/tools.git: a.example.com:443
    brew list: nothing
snap:
  access: read
  subcommands:
    install refresh find download: {default: 'https://api.snapcraft.io'}
  examples:
    snap install jq: api.snapcraft.io:443
    snap list: nothing
