description: Go modules, toolchains and documentation
entries:
  - registry:go
  - go.dev
  - pkg.go.dev
  - golang.org
  - dl.google.com
