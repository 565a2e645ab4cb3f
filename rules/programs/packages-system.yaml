# Further package managers of operating systems. Most read their mirrors from files that are not followed: a gap.

port:
  access: read
  subcommands:
    install upgrade selfupdate sync fetch archivefetch livecheck: {default: service:macports}
  examples: {port -v install jq: service:macports, port installed: nothing}

nix:
  values: -f --file --expr -I --inputs-from --extra-experimental-features --experimental-features -o --out-link
  pairs: --option --arg --argstr --override-input
  options: {--offline: quit}
  subcommands:
    build run: {handler: packages.pinned.nix, access: read}
    search bundle print-dev-env upgrade-nix: &nix {default: service:nix, access: read}
    shell develop: {default: service:nix, options: {-c --command: command}, rest: -c --command, access: read}
    profile: {subcommands: {install add upgrade: *nix}}
    flake: {subcommands: {update info metadata lock clone prefetch archive: {default: unknown}, check: *nix}}
    copy: {options: {--to --from: url}}
  examples:
    nix run nixpkgs#jq: service:nix
    nix develop -c curl a.example.com: service:nix a.example.com:80
    nix store gc: nothing

nix-build nixpkgs-review:
  default: service:nix
  access: read
  values: -A --attr -E --expr -I -o --out-link
  examples: {nix-build -A a.example.com: service:nix}

nix-shell:
  default: service:nix
  access: read
  values: -A --attr -I -i
  options: {--run --command: shell}
  examples: {nix-shell -p curl --run 'curl a.example.com': service:nix a.example.com:80, nix-shell --help: nothing}

nix-env nix-channel:
  default: service:nix
  access: read
  only: -i --install -u --upgrade --update
  values: --add
  examples: {nix-env -iA nixpkgs.jq: service:nix, nix-env -q: nothing}

nixos-rebuild darwin-rebuild home-manager devenv devbox flox:
  options: {--offline --rollback: quit, --target-host --build-host: host}
  port: 22
  subcommands:
    switch boot test build build-vm install add update upgrade search pull shell run up: {default: service:nix}
  examples: {home-manager switch: service:nix, nixos-rebuild switch --rollback: nothing}

flatpak:
  access: read
  subcommands:
    install update upgrade remote-ls remote-info search: {default: unknown}
  examples:
    flatpak remote-add corp https://a.example.com/corp.flatpakrepo: a.example.com:443
    flatpak list: nothing

? opkg eopkg pkg pkgin pkcon pamac swupd oma upt wajig lure pikman prt-get deb-get appman rpm-ostree pkgz aur
  mas fdroidcl fwupdmgr ubuntu-drivers apt-file pveam pro synopkg vso shelly sport ikaros
: access: read
  subcommands:
    ? install in add reinstall update up upgrade dist-upgrade refresh sync download fetch check-update checkupdates
      bundle-add depinst sysup daily-upgrade autoinstall rebase outdated lucky attach get-updates signin
    : {default: unknown}
  examples: {opkg install jq: gap, opkg remove jq: nothing}

guix:
  access: read
  subcommands:
    install pull upgrade build shell refresh weather: {default: unknown}
    package: {default: unknown, only: -i --install -u --upgrade}
  examples: {guix install jq: gap, guix package --list-installed: nothing}

? xbps-install urpmi urpmi.update pkg_add pacstrap debootstrap mmdebstrap do-release-upgrade unattended-upgrade topgrade
  checkupdates checkupdates-aur reflector rankmirrors netselect-apt freshclam reposync yumdownloader dget debsecan
  auracle aurvote quickget install-tl steamcmd apkeep
: default: unknown
  access: read
  options: {--dry-run --nosync --edit-config: quit}
  examples: {xbps-install -S jq: gap, checkupdates --nosync: nothing}

emerge:
  default: unknown
  access: read
  options: {-s --search -S --searchdesc -p --pretend -c --depclean -C --unmerge --deselect --info: quit}
  examples: {emerge --sync: gap, emerge --search jq: nothing}

pacaur trizen yaourt aurman aura pikaur:
  default: unknown
  access: read
  only: -S --sync -A
  examples: {trizen -Syu: gap, trizen -Qe: nothing}

softwareupdate slapt-get slapt-src pacstall pkgfile spi pactrans pacman-mirrors:
  default: unknown
  access: read
  only: >-
    --list-full-installers --install -I --update -u -U --upgrade --download --fetch-full-installer --install-rosetta --sysupgrade
    --fasttrack --geoip
  examples: {softwareupdate --install --all: gap, slapt-get --remove jq: nothing}

makepkg:
  default: unknown
  access: read
  options: {--printsrcinfo --packagelist -e --noextract -R --repackage: quit}
  examples: {makepkg -si: gap, makepkg --printsrcinfo: nothing}

apt-key:
  options: {--keyserver: host, --fetch-keys: url}
  port: 11371
  examples: {apt-key adv --keyserver a.example.com --recv-keys 0123: a.example.com:11371, apt-key list: nothing}

# Virtual machines start from images that are fetched when first needed.
vagrant:
  subcommands:
    up cloud login: &machine {default: unknown}
    box: {subcommands: {add update outdated: *machine}}
    plugin: {subcommands: {install update: {default: registry:rubygems}}}
  examples: {vagrant up: gap, vagrant status: nothing}

multipass lxc tart:
  subcommands:
    launch find pull push: {default: unknown}
  examples: {multipass launch: gap, multipass list: nothing}

nh:
  subcommands:
    search: {default: unknown}
    os home darwin: {subcommands: {switch boot test build: {default: service:nix}}}
  examples: {nh os switch: service:nix, nh clean all: nothing}

pacsync aurpublish owut synoupgrade texliveonfly depotdownloader archinstall updpkgsums pkgstats flatpak-builder:
  default: unknown
  examples: {pacsync: gap, owut --help: nothing}

emaint extrepo:
  subcommands: {sync enable update repo db: {default: unknown}}
  examples: {emaint sync --auto: gap, emaint cleanresume: nothing}

xcodebuild:
  style: words
  default: unknown
  only: -downloadComponent -downloadPlatform -downloadAllPlatforms
  examples: {xcodebuild -downloadPlatform iOS: gap, xcodebuild -scheme App test: nothing}

xcodes:
  access: read
  subcommands:
    install download update list: &apple {default: unknown}
    runtimes: {subcommands: {install download: *apple}}
  examples: {xcodes runtimes install ios: gap, xcodes installed: nothing}

# These fetch only to bring themselves or their data up to date.
? atomupd-manager updatectl bash-it omz kool maza p5 pwn ego pihole fwupdtool shiny-mirrors
: access: read
  subcommands:
    update upgrade self-update sync refresh updatePihole updateGravity: {default: unknown}
  examples: {omz update: gap, omz theme list: nothing}

rkhunter searchsploit debtap gitmoji mhwd mhwd-kernel:
  default: unknown
  access: read
  only: --update -u --install -i
  examples: {rkhunter --update: gap, rkhunter --check: nothing}

kde-builder kdesrc-build:
  default: unknown
  access: read
  options: {-S --no-src -p --pretend --run --initial-setup --generate-config: quit}
  examples: {kde-builder dolphin: gap, kde-builder --no-src dolphin: nothing}
