# Package managers whose own work takes several hosts.
macports:
  description: MacPorts and its mirrors
  source: https://github.com/macports/macports-base
  hosts: ['**.macports.org']
nix:
  description: The cache and channels of Nix
  source: https://github.com/NixOS/nix
  hosts: [cache.nixos.org, channels.nixos.org, releases.nixos.org, tarballs.nixos.org]
ghcup:
  description: Haskell toolchains
  source: GitHub's allowlist for build tools, https://docs.github.com/copilot/reference/copilot-allowlist-reference
  hosts: [downloads.haskell.org, raw.githubusercontent.com/haskell/ghcup-metadata]
mise:
  description: The lists of tools and versions that mise keeps
  source: https://github.com/jdx/mise
  hosts: [mise-versions.jdx.dev, mise-java.jdx.dev, mise.jdx.dev]
