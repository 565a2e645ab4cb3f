# Subcommands that other packages add to git. They may not be installed, so an alias of the same name comes first.

git-mr git-paste git-fork git-release git-pull-request git-gh-pages git-rename-tag git-rscp git-scp git-ignore-io git-p4:
  default: unknown
  options: {--no-remote: quit}
  examples: {git mr 12: gap, git mr --help: nothing}

git-sync git-publish git-unpublish git-pr:
  default: unknown
  subcommands: {clean: {}}
  examples: {git pr 12: gap, git pr clean: nothing, git -c alias.sync=status sync: nothing}

git-bug git-annex git-extras:
  subcommands: {push pull sync get copy move update: {default: unknown}}
  examples: {git bug push: gap, git bug ls: nothing}

git-flow:
  subcommands:
    feature release hotfix bugfix: {subcommands: {publish pull track: {default: unknown}}}
  examples: {git flow feature publish x: gap, git flow init: nothing}
