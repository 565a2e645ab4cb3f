# Programs that run recipes from a file.
make gmake mingw32-make:
  handler: build.make.make
  otherUrls: text
  words: (tasks)
  values: -C --directory -f --file --makefile -I --include-dir -o --old-file -W --what-if -E --eval
  attached: -j -l -O
  options: {-h --help -v --version: quit}
  examples:
    printf 'get:\n\tcurl a.example.com\nput:\n\tcurl b.example.com\n' > Makefile; make -j 4: a.example.com:80
    make -C a.example.com all: nothing
just:
  handler: build.just.just
  otherUrls: text
  words: (tasks)
  optionsEnd: 1
  values: >-
    -f --justfile -d --working-directory --shell --color --alias-style --ceiling --chooser --command -c --command-color
    --completions --cygpath --dotenv-filename --dotenv-path -E --dump-format --evaluate-format --group --indentation
    --justfile-name --list-heading --list-prefix --shell-arg --tempdir --timestamp-format --usage
  pairs: --set
  options: {-h --help -l --list -n --dry-run -s --show --summary --dump --fmt --variables --init: quit}
  examples:
    printf 'get host:\n  curl {{host}}\n' > justfile; just get a.example.com: a.example.com:80
    just --list: nothing
task go-task:
  handler: build.taskfile.task
  otherUrls: text
  words: (tasks)
  values: -d --dir -t --taskfile -o --output -C --concurrency
  options: {-h --help -l --list -a --list-all -n --dry --summary: quit}
  examples:
    ? |-
      echo 'tasks: {get: {cmds: [curl a.example.com]}, put: curl b.example.com}' > Taskfile.yml; task get
    : a.example.com:80
tox:
  handler: build.tox.run
  access: read
  values: >-
    -e -m -f -c --conf -x --override --colored --exit-and-dump-after --root --runner --workdir --devenv --installpkg
    --result-json --discover --hashseed --force-dep --skip-env
  options: {-h --help -l --listenvs -a --listenvs-all --showconfig: quit}
  words: run r run-parallel p legacy le devenv d exec e
  examples:
    printf '[testenv:get]\ncommands = curl a.example.com' > tox.ini; tox -e get: registry:pypi a.example.com:80
    tox list: nothing
cmake ninja meson:
  examples:
    cmake -B build -DHOMEPAGE=https://a.example.com: nothing
