# Secret managers.
doppler:
  description: Doppler
  source: https://github.com/DopplerHQ/cli
  hosts: [api.doppler.com]
  settings: {~/.doppler/.doppler.yaml: api-host}
infisical:
  description: Infisical Cloud
  source: https://github.com/Infisical/cli
  hosts: [app.infisical.com, eu.infisical.com]
  settings: {~/.infisical/infisical-config.json: LoggedInUserDomain}
1password:
  description: 1Password
  source: https://support.1password.com/ports-domains/
  hosts: ['*.1password.{com,ca,eu}', '*.1passwordusercontent.{com,ca,eu}']
bitwarden:
  description: Bitwarden
  source: the default URLs in @bitwarden/cli
  hosts: ['*.bitwarden.{com,eu}']
  settings:
    ~/.config/Bitwarden CLI/data.json: base
    ~/Library/Application Support/Bitwarden CLI/data.json: base
    ~/.config/bws/config: server_base
    ~/.config/rbw/config.json: base_url
lastpass:
  description: LastPass
  source: https://github.com/lastpass/lastpass-cli
  hosts: [lastpass.com, lastpass.eu]
