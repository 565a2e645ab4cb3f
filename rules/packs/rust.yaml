description: Crates, toolchains and documentation
source: GitHub's allowlist for build tools, https://docs.github.com/copilot/reference/copilot-allowlist-reference
entries:
  - registry:crates
  - static.rust-lang.org
  - sh.rustup.rs
  - doc.rust-lang.org
  - docs.rs
