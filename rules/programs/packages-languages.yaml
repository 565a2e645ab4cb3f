# Further package and toolchain managers of programming languages.

pod:
  values: --project-directory
  writes: trunk
  subcommands:
    install update: {handler: packages.pinned.pod, access: read}
    outdated search setup try: {default: 'https://cdn.cocoapods.org', access: read}
    repo: {subcommands: {update push: {default: unknown}}}
    trunk: {default: 'https://trunk.cocoapods.org'}
  examples: {pod install: cdn.cocoapods.org:443, pod init: nothing}

swift:
  subcommands:
    package: {values: --package-path, subcommands: {update resolve: {handler: packages.pinned.swift}, add-dependency config: {}}}
    build test run: {handler: packages.pinned.swift_build, values: --package-path, access: read}
  examples:
    swift package update: gap
    ? |-
      echo '{"pins": [{"location": "https://a.example.com/x.git"}]}' > Package.resolved; swift test
    : a.example.com:443
    swift build: nothing

conan:
  values: -r --remote -pr --profile -s --settings -o --options
  reads: download install
  writes: upload
  subcommands:
    install create search download: {default: 'https://center2.conan.io', options: {-nr --no-remote: quit}}
    upload: {default: unknown}
    remote: {}
  examples: {conan install .: center2.conan.io:443, conan remote list: nothing}

# These fetch each package from wherever its author keeps it.
vcpkg carthage nimble alr bpkg fisher omf zinit berks spack xrepo phive jpm:
  reads: install
  subcommands:
    install update upgrade bootstrap refresh fetch get with self-update upload: {default: unknown}
  examples: {vcpkg install zlib: gap, vcpkg list: nothing}

shards:
  access: read
  options: {--local: quit}
  subcommands: {install update: {handler: packages.repositories.shards}}
  examples:
    "echo 'dependencies: {db: {gitlab: acme/db}, ui: {path: ../ui}}' > shard.yml; shards install": gitlab.com:443
    shards install: gap
    shards list: nothing

opam:
  access: read
  subcommands:
    init install reinstall update upgrade source: {default: unknown}
    switch: {subcommands: {create: {default: unknown}}}
    exec: {operands: command}
    env: {handler: wrappers.shell_setup}
  examples: {opam install dune: gap, 'eval "$(opam env)"': nothing}

gleam rebar3:
  writes: publish
  subcommands:
    add update upgrade get-deps: &hex {default: 'https://repo.hex.pm', access: read}
    deps: {subcommands: {download update: *hex}}
    publish hex: {default: 'https://hex.pm'}
  examples: {gleam add lustre: repo.hex.pm:443, gleam format: nothing}

dub:
  subcommands: {fetch upgrade add search: {default: 'https://code.dlang.org', access: read, options: {--registry: url}}}
  examples: {dub fetch vibe-d: code.dlang.org:443, dub init: nothing}

haxelib:
  subcommands: {install update upgrade search info submit: {default: 'https://lib.haxe.org'}}
  writes: submit
  examples: {haxelib install lime: lib.haxe.org:443, haxelib list: nothing}

pecl:
  access: read
  subcommands:
    install upgrade download search update-channels channel-update remote-info: {default: 'https://pecl.php.net'}
  examples: {pecl install redis: pecl.php.net:443, pecl list: nothing}

bower:
  subcommands: {install i update search info lookup: {default: 'https://registry.bower.io', access: read}}
  examples: {bower install: registry.bower.io:443, bower list: nothing}

ni nci nup nlx npm-home:
  default: registry:npm
  access: read
  examples: {ni -D vitest: registry:npm, ni --version: nothing}

cs:
  access: read
  options: {-r --repository: input}
  subcommands: {search fetch install launch resolve setup update complete-dep bootstrap: {default: registry:maven}}
  examples: {cs fetch org.example:lib:1: registry:maven, cs list: nothing}

raco:
  subcommands: {pkg: {subcommands: {install update: {default: unknown}}}}
  examples: {raco pkg install rash: gap, raco test a.rkt: nothing}

# A mirror of CTAN is picked for each run.
ghcup:
  access: read
  subcommands: {install list tui upgrade prefetch: {default: service:ghcup, options: {-o --offline: quit}}}
  examples: {ghcup install ghc: service:ghcup, ghcup set ghc 9.8: nothing}

sdk:
  access: read
  subcommands: {install i list ls upgrade update selfupdate: {default: 'https://api.sdkman.io'}}
  examples: {sdk install java: api.sdkman.io:443, sdk current: nothing}

sdkmanager:
  default: https://dl.google.com
  access: read
  options: {--uninstall --list_installed: quit}
  examples: {sdkmanager platform-tools: dl.google.com:443, sdkmanager --uninstall x: nothing}

rvm perlbrew kerl tfenv tenv juliaup elan swiftly phpenv exenv eim circup argospm:
  access: read
  subcommands:
    install add get update upgrade available releases list-remote build-install self-upgrade: {default: unknown}
  examples: {rvm install 3.3: gap, rvm use 3.3: nothing}

fvm:
  like: rvm
  subcommands: {flutter dart: {like: dart}, exec: {operands: command}}
  examples: {fvm flutter pub get: pub.dev:443, fvm dart format .: nothing}

melos:
  subcommands: {bootstrap bs: {handler: packages.pinned.dart, access: read}}
  examples: {melos bootstrap: pub.dev:443, melos list: nothing}

bazel bazelisk:
  subcommands: {fetch sync vendor: {default: unknown, access: read}}
  examples: {bazel fetch //...: gap, bazel clean: nothing}

zig:
  values: --color --global-cache-dir --save-exact-name --save-name
  subcommands: {fetch: {operands: input}, build: {default: unknown, only: --fetch}, cc c++: {}}
  examples: {zig build --fetch: gap, zig build: nothing}

pio platformio:
  writes: publish unpublish
  subcommands:
    account access org team remote upgrade update: &platformio {default: unknown}
    pkg lib platform: {subcommands: {install update search show outdated publish unpublish: *platformio}}
  examples: {pio pkg install: gap, pio device list: nothing}

# PHP's installer of extensions finds them on Packagist, and nearly all are downloaded from GitHub.
pie:
  access: read
  subcommands:
    install download build info: {default: 'https://repo.packagist.org https://api.github.com'}
  examples: {pie install pecl/pcov: repo.packagist.org:443 api.github.com:443, pie show: nothing}

wapm pickle paci hyprpm:
  access: read
  subcommands: {install add update upgrade: {default: unknown, operands: source}, repository:remove: {}}
  examples: {wapm install cowsay: gap, wapm list: nothing}

apm:
  like: wapm
  values: --runtime --exclude --only -t --target
  subcommands: {install: {handler: packages.repositories.apm}}
  examples:
    "echo 'dependencies: {apm: [acme/x/y, a.example.com/acme/x]}' > apm.yml; apm install": github.com:443 a.example.com:443
    "echo 'dependencies: {mcp: [x]}' > apm.yml; apm install": gap
    apm install minimap: gap
    apm install ./skills: nothing

laravel laravel-zero lumen:
  subcommands: {new: {default: 'https://repo.packagist.org', access: read}}
  examples: {laravel new shop: repo.packagist.org:443, laravel list: nothing}

# Each makes a new project, and installs what it depends on.
rails:
  subcommands: {new: {default: registry:rubygems, access: read, options: {-B --skip-bundle: quit, -m --template: input}}}
  otherUrls: text
  examples: {rails new shop: registry:rubygems, rails new shop --skip-bundle: nothing}

gatsby ghost meteor truffle:
  access: read
  otherUrls: text
  subcommands: {create new install unbox add update: {default: registry:npm, operands: skip input}}
  examples: {vue create shop: registry:npm, gatsby develop: nothing}

quarkus:
  subcommands:
    create update build dev: {default: registry:maven, access: read, options: {--offline: quit}}
    deploy: {default: unknown}
  examples: {quarkus create app: registry:maven, quarkus info: nothing}

oh-my-posh:
  subcommands:
    init: {handler: wrappers.shell_setup}
    upgrade: {default: unknown}
  examples: {'eval "$(oh-my-posh init bash)"': nothing, oh-my-posh upgrade: gap}

elm:
  access: read
  writes: publish
  subcommands: {init install publish diff bump: {default: 'https://package.elm-lang.org'}}
  examples: {elm install elm/json: package.elm-lang.org:443, elm repl: nothing}

arduino-cli grafana-cli:
  access: read
  subcommands:
    update upgrade: &index {default: unknown}
    core lib plugins: {subcommands: {install update update-index upgrade download list-remote: *index}}
  examples: {arduino-cli core install avr: gap, arduino-cli compile: nothing}
