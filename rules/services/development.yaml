# Services that development tools report to or ask.
stripe:
  description: Stripe
  source: https://github.com/stripe/stripe-cli
  hosts: ['**.stripe.com']
sentry:
  description: Sentry
  source: https://github.com/getsentry/sentry-cli
  hosts: ['**.sentry.io']
  settings: {~/.sentryclirc: url, .sentryclirc: url, sentry.properties: defaults.url}
snyk:
  description: Snyk
  source: https://github.com/snyk/go-application-framework
  hosts: ['**.snyk.io']
  settings: {~/.config/configstore/snyk.json: endpoint}
circleci:
  description: CircleCI
  source: https://github.com/CircleCI-Public/circleci-cli
  hosts: [circleci.com, runner.circleci.com]
  settings: {~/.circleci/cli.yml: host}
codecov:
  description: Codecov, which uploads to Google's storage
  source: https://github.com/codecov/codecov-cli
  hosts: [api.codecov.io, ingest.codecov.io, storage.googleapis.com]
sigstore:
  description: Sigstore's public instance
  source: the trust root in the sigstore package
  hosts: ['*.sigstore.dev']
croc:
  description: The public relays of croc
  source: https://github.com/schollz/croc
  hosts: [croc.schollz.com, croc6.schollz.com, '*.getcroc.com']
wormhole:
  description: The public relays of Magic Wormhole
  source: https://github.com/magic-wormhole/magic-wormhole
  hosts: [relay.magic-wormhole.io, transit.magic-wormhole.io]
transifex:
  description: Transifex
  source: https://github.com/transifex/cli
  hosts: ['**.transifex.com']
  settings: {~/.transifexrc: rest_hostname}
crowdin:
  description: Crowdin
  source: https://github.com/crowdin/crowdin-cli
  hosts: ['**.crowdin.com']
  settings: {crowdin.yml: base_url}
