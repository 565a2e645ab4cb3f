# Shells and interpreters.

bash sh zsh dash ksh mksh ash rbash yash posh fish csh tcsh:
  handler: shells.shell
  otherUrls: text
  optionsEnd: 1
  values: >-
    -o -O --rcfile --init-file --command --init-command --debug --debug-output --features --profile --profile-startup
  examples:
    bash -euo pipefail -c 'curl "$1"' _ https://a.example.com: a.example.com:443
    bash +x +o history -lc 'curl a.example.com': a.example.com:80
    echo 'curl "$1"' | sh -s -- a.example.com: a.example.com:80
    echo 'curl a.example.com' > a.sh; sh -x a.sh: a.example.com:80
    curl https://a.example.com | bash -: a.example.com:443 gap
    fish --command 'curl a.example.com': a.example.com:80
    bash missing.sh https://a.example.com: a.example.com:443
    bash -n -c 'curl a.example.com': nothing
    sh -c 'echo $1' _ https://a.example.com: nothing

python pypy py pythonw ipython micropython:
  handler: interpreters.python
  otherUrls: text
  optionsEnd: 1
  values: -W -X --check-hash-based-pycs
  attached: -c -m
  options: {--list --list-paths -0 -0p: quit}
  examples:
    python3 -c'import httpx; httpx.get("https://a.example.com")' -h: a.example.com:443
    python3 -VV: nothing
    python3.12 -W ignore -uc 'import requests; requests.get("https://a.example.com")': a.example.com:443
    python3 -m webbrowser -t https://a.example.com: a.example.com:443
    echo 'import requests; requests.get("https://a.example.com")' > m.py; python3 -m m: a.example.com:443
    curl https://a.example.com | python3 -: a.example.com:443 gap
    curl https://a.example.com | python3 -m json.tool: a.example.com:443
    python3 -c 'print(1)' https://a.example.com: nothing
    python3 -m http.server --bind 127.0.0.1: nothing

cProfile profile pdb trace runpy debugpy pyinstrument:
  handler: interpreters.python_tool
  otherUrls: text
  optionsEnd: 1
  values: -o -s -c --outfile --sort --listen --connect
  examples:
    python3 -m cProfile -o out -m webbrowser https://a.example.com: a.example.com:443
    python3 -m cProfile -o a.example.com job.py: nothing

coverage:
  subcommands:
    html xml json lcov report: {}
    run:
      handler: interpreters.python_tool
      optionsEnd: 1
      otherUrls: text
      values: --source --include --omit --rcfile --data-file --context --concurrency --debug
  examples:
    coverage run --source src -m webbrowser https://a.example.com: a.example.com:443
    coverage html --title https://a.example.com: nothing

timeit:
  handler: interpreters.timeit
  otherUrls: text
  values: -n -r -s -u --number --repeat --setup --unit
  examples:
    python3 -m timeit -s 'import requests' 'requests.get("https://a.example.com")': a.example.com:443
    python3 -m timeit 'len("https://a.example.com")': nothing

node nodejs tsx ts-node ts-node-esm esno vite-node jiti babel-node zx:
  handler: interpreters.node
  otherUrls: text
  optionsEnd: 1
  values: >-
    -e --eval -r --require --import --loader --experimental-loader -C --conditions --input-type --env-file
    --env-file-if-exists --run --title --watch-path --test-name-pattern --test-skip-pattern --test-reporter
    --test-reporter-destination --test-concurrency --test-timeout --disable-warning --dns-result-order
    --unhandled-rejections --inspect-port --icu-data-dir --openssl-config --redirect-warnings --cpu-prof-dir
    --diagnostic-dir --tsconfig -P --project -O --compiler-options --cwd --allow-fs-read --allow-fs-write
    --build-snapshot-config --cpu-prof-interval --cpu-prof-name --disable-proto --experimental-default-type
    --experimental-policy --experimental-sea-config --heap-prof-dir --heap-prof-interval --heap-prof-name
    --heapsnapshot-near-heap-limit --heapsnapshot-signal --debug-port --inspect-publish-uid --localstorage-file
    --max-http-header-size --max-old-space-size-percentage --network-family-autoselection-attempt-timeout
    --policy-integrity --report-directory --report-dir --report-filename --report-signal --secure-heap --secure-heap-min
    --snapshot-blob --test-shard --test-coverage-branches --test-coverage-exclude --test-coverage-functions
    --test-coverage-include --test-coverage-lines --test-global-setup --test-isolation --experimental-test-isolation
    --test-random-seed --test-rerun-failures --tls-cipher-list --tls-keylog --trace-event-categories
    --trace-event-file-pattern --trace-require-module --use-largepages --v8-pool-size --watch-kill-signal
    --experimental-config-file --experimental-test-tag-filter --max-old-space-size
  options: {-v --version -h --help -c --check --v8-options --prof-process: quit}
  examples:
    node --prof-process: nothing
    node --max-http-header-size 9000 -e 'fetch("https://a.example.com")': a.example.com:443
    node --no-warnings -e 'fetch("https://a.example.com")': a.example.com:443
    node -pe 'fetch(process.argv[1])' https://a.example.com: a.example.com:443
    echo 'fetch("https://a.example.com")' > a.js; node -r ./a -p 1: a.example.com:443
    echo 'fetch("https://a.example.com")' > a.ts; tsx watch a.ts: a.example.com:443
    echo 'fetch("https://a.example.com")' > a.js; node --check a.js: nothing
    node --test: nothing

bun:
  like: node
  handler: interpreters.bun
  options: {-c --config: skip}
  values: >-
    --preload -d --define --filter -F --port --bunfile --console-depth --cron-period --cron-title --elide-lines
    --extension-order --external --install --jsx-factory --jsx-fragment --jsx-import-source --jsx-runtime --main-fields
    --origin --platform --public-dir --server-bunfile --shell --tsconfig-override --use --user-agent
  examples:
    bun -e 'await fetch("https://a.example.com")': a.example.com:443
    echo 'fetch("https://a.example.com")' > a.ts; bun run a.ts: a.example.com:443
    bun test: nothing

deno:
  handler: interpreters.deno
  optionsEnd: 2
  values: -c --config --import-map --cert --location --seed --ext -L --log-level -o --output --target -n --name --root
  examples:
    deno eval 'await fetch("https://a.example.com")': a.example.com:443
    deno run --allow-net=b.example.com https://a.example.com/x.ts: a.example.com:443 gap
    deno cache npm:left-pad jsr:@std/path: registry:npm jsr.io:443
    deno fmt: nothing

ruby jruby irb:
  handler: interpreters.ruby
  otherUrls: text
  optionsEnd: 1
  values: -e -r -I -C -E --encoding --context-mode --prompt --prompt-mode --back-trace-limit --irb_debug -X
  attached: -i -F -x -0 -W -K
  options: {-c --version -h: quit}
  examples:
    ruby -rnet/http -e 'Net::HTTP.get(URI("https://a.example.com"))': a.example.com:443
    ruby -e 'puts ARGV' https://a.example.com: nothing
    ruby -v: nothing

perl:
  handler: interpreters.perl
  otherUrls: text
  optionsEnd: 1
  values: -e -E -I
  attached: -i -F -x -M -m -C -D -d -V
  options: {-c -v -V -h: quit}
  examples:
    perl -MLWP::Simple -le 'getprint("https://a.example.com")': a.example.com:443
    perl -0pi.bak -e 's{https://a.example.com}{https://b.example.com}' README: nothing

php:
  handler: interpreters.php
  otherUrls: text
  optionsEnd: 1
  values: -r --run -B -R -E -f --file -F -d --define -c -z -t -S --rc --re --rf --ri --rz
  options: {-l --syntax-check -v -i --info -m --modules -h -S --ini: quit}
  examples:
    php -d a=b -r 'echo file_get_contents("https://a.example.com");': a.example.com:443
    php -S a.example.com:8000: nothing

lua luajit Rscript R julia groovy elixir osascript tclsh wish raku guile racket:
  handler: interpreters.other
  otherUrls: text
  optionsEnd: 1
  values: >-
    -e -E --eval -c -l -f --file -r -L -t -p --check-bounds --compiled-modules --depwarn --handle-signals --history-file
    --home --inline --load --machine-file --math-mode --print --procs --startup-file --sysimage --sysimage-native-code
    --threads --warn-overwrite --warn-scope --cpu-target --compile --output-incremental --trace-compile
  options: {--version: quit}
  examples:
    lua -v: nothing
    Rscript -e 'download.file("https://a.example.com/x", "x")': a.example.com:443
    lua -e 'print(1)': nothing

java:
  handler: interpreters.java
  values: >-
    -add-modules -class-path -classpath -cp -describe-module -enable-native-access -module -module-path
    -upgrade-module-path
  style: words
  optionsEnd: 1
  options: {-version --version -help --help --dry-run: quit}
  examples:
    java -Dhttps.proxyHost=b.example.com -jar t.jar https://a.example.com: a.example.com:443 b.example.com:443
    java -Dapi=https://a.example.com -version: nothing
    java -cp out com.example.Main: nothing

awk gawk mawk nawk goawk:
  handler: awk.awk
  otherUrls: text
  optionsEnd: 1
  values: -F --field-separator -v --assign -f --file -e --source -i --include -l --load -W -E --exec
  examples:
    awk 'BEGIN { system("curl -s https://a.example.com") }': a.example.com:443
    awk -v h=a.example.com 'BEGIN { c = "curl " h; c | getline x }': a.example.com:80
    echo 'x a.example.com' | awk '{ system("curl " $2) }': gap
    awk '{ system("curl " $2) }' missing.txt: gap
    awk '{ print | "nc a.example.com 9" }' missing.txt: a.example.com:9
    gawk 'BEGIN { s = "/inet/tcp/0/a.example.com/80"; print "x" |& s }': a.example.com:80
    echo 'a.example.com 10.5' | awk '$2 > 5 {print $1}' | xargs -r curl: gap
    echo a.example.com | awk '{ sub(/a/, "b"); system("curl " $1) }': gap
    awk 'BEGIN { h = "a.example.com"; if (x) h = "b.example.com"; system("curl " h) }': gap
    awk '/a|b/ || $1 == "system(" { print "curl a.example.com | sh" }' missing.txt: nothing
    awk '{ print $1 | "sort -u" }' missing.txt: nothing
