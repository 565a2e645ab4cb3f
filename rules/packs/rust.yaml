description: Crates, toolchains and documentation
entries:
  - registry:crates
  - static.rust-lang.org
  - sh.rustup.rs
  - doc.rust-lang.org
  - docs.rs
