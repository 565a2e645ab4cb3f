# JavaScript's package managers, and the programs that run the scripts of package.json.
npm cnpm:
  reads: >-
    install i in ins inst insta instal isnt isnta isntal isntall add ci ic clean-install install-clean isntall-clean
    update u up upgrade udpate install-test it install-ci-test cit sit dedupe ddp view v info show search s se find
    outdated audit ping whoami docs repo bugs doctor diff home issues pack init create innit exec x
  writes: publish unpublish deprecate undeprecate star unstar login adduser add-user logout
  style: words
  values: >-
    --registry --prefix -C -w --workspace --userconfig --globalconfig --cache --proxy --https-proxy --tag --access --otp
    --scope --omit --include --loglevel --depth --location -L --save-prefix --before --script-shell --install-strategy
    --audit-level --cpu --os --only --auth-type --pack-destination -m --message --preid --cafile --_auth --allow-git
    --also --ca --cache-max --cache-min --call --cert --cidr --diff --diff-dst-prefix --diff-src-prefix --diff-unified
    --editor --expect-result-count --expires --fetch-retries --fetch-retry-factor --fetch-retry-maxtimeout
    --fetch-retry-mintimeout --fetch-timeout --git --heading --init-author-email --init-author-name --init-author-url
    --init-license --init-module --init-type --init-version --key --libc --local-address --lockfile-version --logs-dir
    --logs-max --name --maxsockets --min-release-age --node-gyp --node-options --noproxy --orgs --package --packages
    --provenance-file --replace-registry-host --sbom-format --sbom-type --scopes --password --searchexclude
    --searchlimit --searchopts --searchstaleness --shell --tag-version-prefix --umask --user-agent --viewer --which
    --enjoy-by -c --diff-dest-prefix --prerelease-id
  options: {-h --help -v: quit}
  subcommands:
    ? install i in ins inst insta instal isnt isnta isntal isntall add ci ic clean-install install-clean isntall-clean
      update u up upgrade udpate install-test it install-ci-test cit sit dedupe ddp find-dupes
    : {handler: packages.npm.install}
    ? view v info show search outdated audit ping whoami login adduser logout deprecate
      unpublish star docs repo bugs doctor diff s se find home issues add-user stars
      unstar undeprecate trust
    : {handler: packages.npm.query}
    owner author access dist-tag dist-tags token team org ogr profile hook:
      handler: packages.npm.query
      reads: get list ls
      writes: add create destroy grant remove revoke rm set
    publish: {handler: packages.npm.publish}
    stage: {handler: packages.npm.query, subcommands: {publish: {handler: packages.npm.publish}}}
    cache:
      subcommands:
        add: {handler: packages.npm.pack}
    pack: {handler: packages.npm.pack}
    version verison: {handler: packages.npm.version}
    init create innit: {handler: packages.npm.create}
    exec x: {like: npx}
    config c set: {handler: packages.npm.config, otherUrls: text}
    run run-script rum urn:
      handler: packages.npmscripts.run
      words: (tasks)
    test t tst: {handler: packages.npmscripts.test}
    start: {handler: packages.npmscripts.start}
    stop: {handler: packages.npmscripts.stop}
    restart: {handler: packages.npmscripts.restart}
    pkg: {}
    completion: {handler: wrappers.shell_setup}
  abbreviations: true
  flags: --all --audit --global --local --no --provenance --save --d --s
  examples:
    npm --fetch-retries 5 ic: registry:npm
    npm install --save --global --reg=https://a.example.com x: a.example.com:443
    npm i -D vitest team/lib: registry:npm github.com:443
    npm view @acme/ui --@acme:registry=https://a.example.com: a.example.com:443
    npm pkg set homepage=https://a.example.com: nothing
npx bunx pnpx:
  handler: packages.npm.execute
  access: read
  style: words
  optionsEnd: 1
  values: >-
    -p --package -c --call --registry -w --workspace --userconfig --cache --loglevel --prefix --proxy --https-proxy
    --noproxy --cafile --globalconfig --node-options --script-shell --shell --fetch-retries --fetch-timeout --before
    --omit --include
  examples:
    npx --proxy http://a.example.com:3128 cowsay: registry:npm a.example.com:3128
    npx --registry https://a.example.com cowsay hi: a.example.com:443
    npx --no-install tsc: nothing
pnpm:
  words: (tasks)
  reads: install i add update up upgrade fetch dedupe view info outdated audit search whoami ping self-update create dlx
  writes: publish login
  style: words
  handler: packages.npmscripts.script_or_program
  values: >-
    --registry -C --dir -F --filter --reporter --loglevel --store-dir --tag --access --otp --workspace-concurrency
    --allow-build --changed-files-ignore-pattern --cpu --filter-prod --libc --os --save-catalog-name --test-pattern
    --virtual-store-dir --audit-level --child-concurrency --hoist-pattern --lockfile-dir --modules-dir
    --network-concurrency --package-import-method --public-hoist-pattern --format --sort-by --out --pack-destination
    --pack-gzip-level --publish-branch --depth
  options: {-h --help -v: quit}
  subcommands:
    install i add update up upgrade fetch dedupe: {handler: packages.npm.install}
    view info outdated audit search login whoami ping dist-tag self-update: {handler: packages.npm.query}
    publish: {handler: packages.npm.publish}
    pack: {handler: packages.npm.pack}
    create: {handler: packages.npm.create}
    dlx: {like: npx}
    exec: {operands: command}
    config c set: {handler: packages.npm.config, otherUrls: text}
    run run-script: {handler: packages.npmscripts.run, optionsEnd: 1}
    t: {handler: packages.npmscripts.test}
    ? list ls why remove rm un uninstall link ln unlink prune store root bin init env licenses patch rebuild rb pkg
      setup
    : {}
  examples:
    pnpm add zod --registry=https://a.example.com: a.example.com:443
    pnpm why zod: nothing
yarn yarnpkg:
  words: (tasks)
  access: read
  writes: publish login
  style: words
  handler: packages.npm.bare_yarn
  values: >-
    --registry --cwd --cache-folder --modules-folder --network-timeout --proxy --https-proxy --tag --mutex --mode
    --strategy --extra --environment --exclude --ignore --severity --fields --scope --access --otp --out --from
    --include --jobs
  options: {-h --help -v: quit}
  subcommands:
    install add upgrade up upgrade-interactive dedupe: {handler: packages.npm.install}
    info outdated audit login: {handler: packages.npm.query}
    owner tag: {handler: packages.npm.query, writes: add remove rm}
    publish: {handler: packages.npm.publish}
    pack: {handler: packages.npm.pack}
    create: {handler: packages.npm.create}
    dlx: {like: npx}
    exec: {operands: line}
    config: {handler: packages.npm.config, otherUrls: text}
    run: {handler: packages.npmscripts.script_or_program, optionsEnd: 1}
    workspace: {handler: packages.npmscripts.yarn_workspace, optionsEnd: 1}
    workspaces:
      subcommands:
        run foreach: {handler: packages.npmscripts.in_every_workspace}
        focus: {handler: packages.npm.query}
    global:
      subcommands:
        add upgrade: {handler: packages.npm.install}
    npm:
      subcommands:
        publish: {handler: packages.npm.publish}
        info audit login whoami: {handler: packages.npm.query}
        tag: {handler: packages.npm.query, writes: add remove}
    list why remove link unlink cache bin init licenses check version versions: {}
  examples:
    yarn: registry:npm
    yarn config set registry https://a.example.com && yarn add zod: a.example.com:443
    yarn why zod: nothing
vp:
  like: pnpm
  subcommands: {dev build preview check lint fmt test: {}}
  examples: {vp install: registry:npm, vp check: nothing}
nr:
  handler: packages.npmscripts.run
  words: (tasks)
  optionsEnd: 1
  values: -C
  examples:
    ? |-
      echo '{"scripts": {"get": "curl a.example.com", "put": "curl b.example.com"}}' > package.json; nr get
    : a.example.com:80
bun-pm:
  like: npm
  reads: a
  values: --cwd --filter
  subcommands:
    a: {handler: packages.npm.install}
  examples:
    bun-pm add zod: registry:npm
    bun-pm pm ls: nothing
corepack:
  access: read
  env: {COREPACK_NPM_REGISTRY: url}
  subcommands:
    prepare install use up pack: {default: 'registry:npm'}
  examples:
    corepack use pnpm@9: registry:npm
    corepack enable: nothing
npm-run-all npm-run-all2 run-s run-p:
  handler: packages.npmscripts.run_all
  words: (tasks)
  values: --max-parallel --npm-path
  examples:
    ? |-
      echo '{"scripts": {"get:a": "curl a.example.com", "put": "curl b.example.com"}}' > package.json; run-s 'get:*'
    : a.example.com:80
turbo lerna:
  handler: packages.npmscripts.in_every_workspace
  words: (tasks)
  writes: publish
  values: >-
    -F --filter --scope --concurrency --cache-dir --registry --cpuprofile --cwd --heap --team --token --trace
    --verbosity
  optionsEnd: 0
  subcommands:
    bootstrap: {handler: packages.npm.install}
    exec: {handler: wrappers.after_dashes}
    login link: {default: service:vercel}
    publish: {handler: packages.npm.query}
  examples:
    lerna publish --registry https://a.example.com: a.example.com:443
    lerna exec -- curl a.example.com: a.example.com:80
    turbo run build: nothing
    ? |-
      echo '{"scripts": {"run": "curl a.example.com", "lint": "curl b.example.com"}}' > package.json; turbo run lint
    : b.example.com:80
nx:
  like: ng
  handler: packages.npmscripts.nx
  optionsEnd: 0
  words: (tasks)
  values: -t --target --targets -p --projects -c --configuration --exclude --base --head
  subcommands:
    exec: {handler: wrappers.after_dashes}
  examples:
    ? |-
      echo '{"scripts": {"get": "curl a.example.com", "put": "curl b.example.com"}}' > package.json; nx get
    : a.example.com:80
    nx graph: nothing
nvm fnm n:
  values: --shell --using
  access: read
  options: {-h --help: quit}
  subcommands:
    install i install-latest-npm ls-remote list-remote:
      default: 'https://nodejs.org'
      env: {NVM_NODEJS_ORG_MIRROR FNM_NODE_DIST_MIRROR N_NODE_MIRROR: url}
    exec: {operands: skip command}
    env: {handler: wrappers.shell_setup}
  examples:
    NVM_NODEJS_ORG_MIRROR=https://a.example.com nvm install 22: a.example.com:443
    nvm use 22: nothing
ng ember:
  access: read
  otherUrls: text
  options: {--skip-install --dry-run -d: quit}
  subcommands:
    new add update install migrate: {default: registry:npm}
  examples:
    ng add @angular/material: registry:npm
    ng build --base-href https://a.example.com: nothing
cordova:
  access: read
  subcommands:
    platform plugin: {subcommands: {add update: {default: registry:npm, operands: source}}}
  examples:
    cordova platform add ios: registry:npm
    cordova build: nothing
