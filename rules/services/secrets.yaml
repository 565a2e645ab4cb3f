# Secret managers.
doppler:
  description: Doppler
  source: https://github.com/DopplerHQ/cli
  hosts: [api.doppler.com]
infisical:
  description: Infisical Cloud
  source: https://github.com/Infisical/cli
  hosts: [app.infisical.com, eu.infisical.com]
1password:
  description: 1Password
  source: https://support.1password.com/ports-domains/
  hosts: ['*.1password.{com,ca,eu}', '*.1passwordusercontent.{com,ca,eu}']
bitwarden:
  description: Bitwarden
  source: the default URLs in @bitwarden/cli
  hosts: ['*.bitwarden.{com,eu}']
lastpass:
  description: LastPass
  source: https://github.com/lastpass/lastpass-cli
  hosts: [lastpass.com, lastpass.eu]
