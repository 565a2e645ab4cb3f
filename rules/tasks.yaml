# The usual names of makefile targets and package scripts. `words: (tasks)` lets them stand in an outline.
words: >-
  all apply assets audit bench benchmark bootstrap build bundle check checks ci clean codegen compile cover coverage
  debug default deploy deps destroy dev develop dist distclean doc docker docs down download e2e env fetch fix fmt
  format gen generate help html image images init install integration lint migrate package plan postinstall prepare
  preview prod proto publish pull push release run seed serve server setup smoke staging start stop sync test tests tidy
  tools typecheck uninstall unit up update upgrade upload validate vendor verify vet watch build:prod lint:fix test:ci
  test:e2e test:integration test:unit type-check
