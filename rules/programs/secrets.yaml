# Secret managers and sign-in tools. What is stored in them is only text, though it is often a URL.

doppler:
  default: service:doppler
  values: -p --project -c --config -t --token --scope --config-dir --fallback --mount --format
  options: {--api-host: url}
  env: {DOPPLER_API_HOST: url}
  otherUrls: text
  words: configs download environments get login me projects secrets setup
  writes: create delete set update upload
  subcommands:
    run: {default: service:doppler, options: {--command: shell}, operands: command}
    configure flags: {}
  examples:
    doppler run -p app -- curl a.example.com: service:doppler a.example.com:80
    doppler secrets set API=https://a.example.com: service:doppler
    doppler run -- ls --help: service:doppler
    doppler configure: nothing

infisical:
  default: service:infisical
  values: -e --env --path --projectId --token --format
  options: {--domain: url}
  env: {INFISICAL_API_URL: url}
  otherUrls: text
  words: export get init login secrets
  writes: delete set
  subcommands:
    run: {default: service:infisical, options: {-c --command: shell}, operands: command}
    scan vault reset: {}
  examples: {infisical run -e dev -- curl a.example.com: service:infisical a.example.com:80, infisical scan: nothing}

op:
  default: service:1password
  values: --account --config --session --format --vault --env-file
  env: {OP_CONNECT_HOST: url}
  otherUrls: text
  words: account document get inject item list read signin user vault whoami
  writes: create delete edit
  subcommands:
    run: {default: service:1password, operands: command}
  examples:
    op read op://app/db/password: service:1password
    op run --env-file e -- curl a.example.com: service:1password a.example.com:80
    op --version: nothing

bw bws rbw:
  values: --session
  options: {--server-url: url}
  words: get item list project secret
  writes: create delete edit import
  subcommands:
    login sync create delete edit import export move restore confirm send receive secret project register add:
      default: service:bitwarden
      otherUrls: text
    config generate get list: {}
  examples: {bw sync: service:bitwarden, 'bw config server https://a.example.com': nothing}

lpass:
  default: service:lastpass
  otherUrls: text
  words: login ls show sync
  writes: add edit generate import rm
  subcommands: {status: {}}
  examples: {lpass show a.example.com: service:lastpass, lpass status: nothing}

aws-vault:
  values: -d --duration --region -t --mfa-token --backend --prompt
  subcommands:
    exec: {default: service:aws, operands: skip command}
    login rotate export: {default: service:aws}
  examples: {aws-vault exec dev -- curl a.example.com: service:aws a.example.com:80, aws-vault list: nothing}

chamber:
  default: service:aws
  otherUrls: text
  words: env export list read
  writes: delete import write
  subcommands:
    exec: {default: service:aws, operands: skip command}
  examples: {chamber exec app -- curl a.example.com: service:aws a.example.com:80, chamber version: nothing}

saml2aws aws-google-auth aws-sso gimme-aws-creds keybase secrethub akeyless tsh boundary:
  default: unknown
  options: {--proxy: host}
  words: login logout ls ssh status
  subcommands: {configure config logout: {}}
  examples: {tsh login --proxy a.example.com: a.example.com, saml2aws login: gap, saml2aws configure: nothing}

# A realm's servers are in krb5.conf or in the DNS.
kinit kpasswd kvno kadmin:
  default: unknown
  examples: {kinit me@EXAMPLE.COM: gap, kinit --version: nothing}

gopass:
  subcommands: {sync: {default: unknown}, insert set generate: {}}
  examples: {gopass sync: gap, gopass show a.example.com: nothing}

acme.sh lego:
  default: unknown
  only: --issue --renew --renew-all --cron --revoke --register-account --upgrade --domains
  options: {--server: source}
  examples: {acme.sh --issue -d a.example.com: gap, acme.sh --list: nothing}

rekor-cli:
  default: service:sigstore
  options: {--rekor_server: url}
  words: get search verify
  writes: upload
  examples: {rekor-cli search --email me@a.example.com: service:sigstore}
