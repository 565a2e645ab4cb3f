# Hosting, deployment and hosted databases. A subcommand whose rule is `{}` stays on this machine.

vercel vc:
  default: service:vercel
  values: -A --local-config -Q --global-config --cwd -S --scope -t --token -T --team -e --env -b --build-env -m --meta
  options: {--api: url}
  words: alias certs dns domains env git inspect link list login logs ls project pull teams whoami
  writes: add deploy promote redeploy remove rm rollback --prod --prebuilt
  subcommands:
    build telemetry: {}
  examples: {vercel --prod: service:vercel, 'vercel -e API=https://a.example.com': service:vercel, vercel build: nothing}

netlify ntl:
  default: service:netlify
  values: --auth --filter -d --dir -s --site -m --message
  options: {--offline: quit, --http-proxy: proxy}
  otherUrls: text
  words: api env:get env:list init link login logs sites:list status watch
  writes: deploy env:set env:unset env:import sites:create sites:delete blobs:set
  subcommands:
    build dev serve functions:build functions:create functions:list functions:serve recipes unlink completion:install: {}
    dev:exec: {operands: command}
  examples: {netlify deploy --prod: service:netlify, netlify dev: nothing}

heroku:
  default: service:heroku
  values: -a --app -r --remote
  otherUrls: text
  words: addons apps config config:get domains info login logs pg:info pg:psql ps releases run whoami
  writes: >-
    addons:create apps:create apps:destroy config:set config:unset container:push container:release create ps:scale
    restart rollback
  subcommands:
    autocomplete commands which plugins: {}
    local local:start: {}
    local:run: {operands: command}
  examples: {'heroku config:set API=https://a.example.com': service:heroku, heroku local: nothing}

# Concourse's client is called fly too, and always names its target.
fly flyctl:
  default: service:fly
  values: -a --app -c --config --access-token -e --env --build-arg
  options: {--concourse-url: url}
  otherUrls: text
  words: apps auth certs console ips list login logs machine machines postgres proxy releases scale secrets ssh status volumes
  writes: create deploy destroy import launch restart set unset
  subcommands:
    docs settings targets: {}
  examples: {fly deploy: service:fly, flyctl version: nothing}

firebase:
  default: service:firebase
  values: -P --project --account --token -c --config --only --except -m --message
  words: apps:list database:get functions:list functions:log init login projects:list use
  writes: deploy database:set database:update database:push firestore:delete hosting:channel:deploy appdistribution:distribute
  subcommands:
    serve emulators:start emulators:export functions:shell login:list target target:apply experiments:enable: {}
    emulators:exec: {operands: shell, values: --import}
  examples:
    firebase deploy --only hosting: service:firebase
    firebase emulators:exec 'curl a.example.com': a.example.com:80
    firebase emulators:start: nothing

wrangler:
  values: -c --config -e --env --cwd --var --define --name --command --file
  options: {--local --dry-run: quit}
  env: {CLOUDFLARE_API_BASE_URL: url}
  words: bucket database execute get info key list migrations namespace object project
  writes: apply create delete deploy publish put rollback upload
  subcommands:
    ? deploy publish delete login whoami tail secret versions deployments rollback triggers queues vectorize hyperdrive
      workflows ai containers
    : &cloudflare {default: service:cloudflare}
    dev preview: {default: service:cloudflare, only: --remote -r}
    d1:
      default: service:cloudflare
      subcommands:
        execute export migrations: {default: service:cloudflare, only: --remote}
    kv r2 kv:key kv:namespace kv:bulk: *cloudflare
    pages:
      default: service:cloudflare
      subcommands: {dev functions: {}}
  examples:
    wrangler deploy: service:cloudflare
    wrangler d1 execute app --remote --file a.sql: service:cloudflare
    wrangler d1 migrations apply app: nothing
    wrangler dev: nothing

flarectl cli4:
  default: service:cloudflare
  otherUrls: text
  writes: create update delete --post --put --patch --delete
  examples: {flarectl dns list --zone a.example.com: service:cloudflare}

railway:
  default: service:railway
  values: -s --service -e --environment --set
  words: connect domain init link list login logs run status variables whoami
  writes: add down redeploy up
  subcommands:
    run local: {default: service:railway, operands: command}
    docs unlink logout: {}
  examples: {railway run curl a.example.com: service:railway a.example.com:80, railway docs: nothing}

render:
  subcommands:
    login whoami deploys services jobs logs psql restart ssh workspace projects environments: {default: service:render}
  words: list
  writes: create restart
  examples: {render deploys create srv-1: service:render, render a.example.com.j2: nothing}

supabase:
  values: --workdir --project-ref -o --output -f --file
  options: {--local --dry-run: quit, --db-url: url}
  words: download dump list pull types typescript
  writes: create delete deploy push set unset
  subcommands:
    ? login link projects secrets orgs branches domains sso storage snippets backups encryption inspect config
      network-bans network-restrictions postgres-config ssl-enforcement vanity-subdomains
    : &supabase {default: service:supabase, otherUrls: text}
    functions: {subcommands: {deploy list download delete: *supabase}}
    db:
      default: service:supabase
      only: --linked
      subcommands: {push pull dump: *supabase}
    migration:
      default: service:supabase
      only: --linked
      subcommands: {list repair fetch: *supabase}
    gen: {default: service:supabase, only: --linked --project-id}
  examples:
    supabase db push: service:supabase
    supabase db push --db-url postgres://a.example.com/app: a.example.com:5432
    supabase db reset: nothing
    supabase functions serve: nothing

convex:
  options: {--url: url, --local: quit}
  env: {CONVEX_SELF_HOSTED_URL: url}
  otherUrls: text
  writes: deploy dev import set
  subcommands:
    dev deploy run import export logs data env login: {default: service:convex, otherUrls: text}
  examples: {convex deploy: service:convex, convex codegen: nothing}

neonctl:
  default: service:neon
  options: {--api-host: url}
  words: auth branches connection-string databases list projects roles
  writes: create delete reset
  examples: {neonctl branches list: service:neon, neonctl --help: nothing}

pscale:
  default: service:planetscale
  options: {--api-url: url}
  words: auth branch connect database deploy-request list login password shell
  writes: create delete deploy promote
  examples: {pscale branch list app: service:planetscale, pscale version: nothing}

turso:
  default: service:turso
  words: auth db group list login shell show tokens
  writes: create destroy import
  subcommands: {dev: {}}
  examples: {turso db list: service:turso, turso dev: nothing}

eas:
  default: service:expo
  words: build:list credentials env:list env:pull init login whoami
  writes: build deploy env:create env:push secret:create submit update
  examples: {eas build -p ios: service:expo, eas --version: nothing}

expo:
  writes: publish build:android build:ios
  subcommands:
    login whoami register publish build:android build:ios: {default: service:expo}
    install: {default: service:expo registry:npm}
  examples: {expo install expo-camera: service:expo registry:npm, expo start: nothing}

surge:
  default: service:surge
  options: {-e --endpoint: host}
  words: list login whoami teardown
  examples: {surge dist a.example.com: service:surge}

modal:
  default: service:modal
  words: app get list logs secret setup token volume
  writes: create deploy put run serve shell
  subcommands: {config profile: {}}
  examples: {modal run job.py: service:modal, modal profile list: nothing}

sam:
  values: --profile --region -t --template --template-file --config-env --stack-name --parameter-overrides
  writes: deploy delete package publish sync
  subcommands:
    deploy delete package publish sync logs traces list remote pipeline: {default: service:aws}
  examples: {sam deploy --guided: service:aws, sam build: nothing}

cdk:
  values: --profile -a --app -c --context -o --output
  writes: bootstrap deploy destroy import rollback watch
  subcommands:
    bootstrap deploy destroy diff drift gc import rollback watch: {default: service:aws}
  examples: {cdk deploy --all: service:aws, cdk synth: nothing}

amplify eb sst chalice zappa:
  values: --stage --profile --region
  writes: create deploy publish push remove terminate update
  subcommands:
    create deploy publish pull push remove terminate update undeploy logs tail sandbox: {default: service:aws}
  examples: {eb deploy: service:aws, amplify codegen: nothing}

func azd:
  words: functionapp login
  writes: deploy down provision publish up
  subcommands:
    azure auth deploy down provision up: {default: service:azure}
  examples: {func azure functionapp publish app: service:azure, func start: nothing}

# What these reach depends on the providers that a project uses, or on the server that the user signed in to.
serverless sls:
  values: -s --stage -r --region -c --config
  writes: deploy remove rollback
  subcommands:
    deploy remove rollback info logs metrics login dev: {default: unknown}
    invoke: {default: unknown, subcommands: {local: {}}}
  examples: {sls deploy: gap, serverless invoke local -f a: nothing}

pulumi:
  values: -C --cwd -s --stack --color --config -m --message --default-org
  options: {--local: quit}
  words: get init ls output rm select set
  subcommands:
    up update preview pre destroy down refresh import watch cancel logs new install whoami org env stack state:
      default: unknown
    login: {default: unknown, operands: source, options: {-c --cloud-url: source}}
    config: {}
    policy: {subcommands: {ls publish enable disable rm validate-config: {default: unknown}}}
    plugin: {subcommands: {install: {default: unknown}}}
  examples: {pulumi up -y: gap, 'pulumi login https://a.example.com': a.example.com:443, pulumi about: nothing}

cdktf kamal cap:
  subcommands:
    deploy destroy diff plan redeploy rollback setup production staging: {default: unknown}
  examples: {kamal deploy: gap, cdktf synth: nothing}

cf bosh balena dokku databricks dbx snow snowsql sf sfdx twilio ngc chainctl:
  default: unknown
  words: apps list login logs
  writes: deploy push
  subcommands:
    configure config plugins autocomplete environments local: {}
    api target login: {default: unknown, options: {-a --host --instance-url: url}, operands: source}
  examples: {cf push app: gap, 'cf login -a https://a.example.com': a.example.com:443, databricks configure: nothing}

shopify zapier:
  words: list pull
  writes: deploy promote publish push upload
  subcommands:
    ? login deploy push promote upload register link logs history versions integrations users team env migrate delete
      deprecate convert
    : &hosted {default: unknown}
    app theme hydrogen: {subcommands: {deploy dev list publish pull push release share: *hosted}}
  examples: {shopify theme push: gap, shopify theme check: nothing}

fastlane:
  subcommands:
    deliver pilot supply match sigh cert pem produce beta release deploy: {default: unknown}
  examples: {fastlane pilot upload: gap, fastlane scan: nothing}

gh-pages:
  default: unknown
  access: write
  values: -d --dist -b --branch -m --message
  options: {-r --repo: url, -n --no-push: quit}
  examples: {gh-pages -d dist: gap, gh-pages -n -d dist: nothing}

mkdocs:
  otherUrls: text
  subcommands:
    build serve: {handler: documents.mkdocs, otherUrls: text, values: -f --config-file}
    gh-deploy:
      handler: vcs.other_systems.mkdocs_deploy
      otherUrls: text
      access: write
      values: -m --message -r --remote-name -b --remote-branch -f --config-file -d --site-dir
  examples:
    git init; git remote add origin https://a.example.com/x; mkdocs gh-deploy: a.example.com:443
    "git init; git remote add web https://a.example.com/x; echo 'remote_name: web' > mkdocs.yml; mkdocs gh-deploy": a.example.com:443
    mkdocs gh-deploy --force: gap
    mkdocs build: nothing
    echo '  - https://a.example.com/3/objects.inv' > mkdocs.yml; mkdocs serve: a.example.com:443

hugo jekyll zola hexo quarto docusaurus:
  otherUrls: text
  subcommands:
    deploy publish: {default: unknown, access: write}
    mod: {subcommands: {get tidy vendor: {default: registry:go, access: read}}}
  examples: {'hugo --baseURL https://a.example.com': nothing, hugo deploy: gap}

flutterfire:
  subcommands: {configure reconfigure: {default: service:firebase}}
  examples: {flutterfire configure: service:firebase, flutterfire --version: nothing}

dep envoy dagger docker-machine:
  subcommands:
    deploy rollback ssh run up call develop install update create rebuild: {default: unknown}
  examples: {dep deploy production: gap, devpod list: nothing}

sanity:
  writes: create delete deploy import undeploy
  subcommands:
    ? deploy undeploy login init dataset datasets documents backups cors hooks media projects tokens users graphql
    : {default: service:sanity, otherUrls: text}
  examples: {sanity cors add https://a.example.com: service:sanity, sanity build: nothing}

trigger.dev trigger:
  options: {-a --api-url: url}
  env: {TRIGGER_API_URL: url}
  writes: deploy promote
  subcommands: {deploy dev promote login whoami: {default: service:trigger}}
  examples: {trigger.dev deploy: service:trigger, trigger list-profiles: nothing}
