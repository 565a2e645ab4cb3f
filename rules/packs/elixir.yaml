description: Hex, for Elixir, Erlang and Gleam
source: the defaults of Hex, https://github.com/hexpm/hex
entries:
  - repo.hex.pm
  - builds.hex.pm
  - hex.pm
