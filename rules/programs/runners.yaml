# Programs that run commands later, again, many times over, or with other variables.

tmux:
  handler: wrappers.tmux
  otherUrls: text
  optionsEnd: 1
  values: -c -f -L -S -T
  examples:
    tmux new -d -s job 'curl a.example.com' \; split-window -h curl b.example.com: a.example.com:80 b.example.com:80
    tmux send-keys -t job 'curl a.example.com' Enter: a.example.com:80
    tmux kill-session -t a.example.com: nothing

screen:
  handler: wrappers.screen
  otherUrls: text
  optionsEnd: 1
  values: -S -c -e -h -p -s -t -T -Logfile
  options: {-ls -list -wipe: quit}
  examples:
    screen -dmS job curl -s a.example.com: a.example.com:80
    screen -S job -X stuff 'curl a.example.com\n': a.example.com:80
    screen -r curl: nothing

at batch:
  values: -q -t
  options: {-f: script, -l -r -d -c: quit}
  stdin: shell
  examples: {echo 'curl a.example.com' | at now + 1 minute: a.example.com:80, at -l: nothing}

crontab:
  handler: wrappers.crontab
  otherUrls: text
  values: -u
  options: {-l -r -e: quit}
  examples: {echo '0 3 * * * curl a.example.com' | crontab -: a.example.com:80, crontab -l: nothing}

entr:
  handler: wrappers.entr
  optionsEnd: 1
  examples: {ls | entr -rs 'curl a.example.com': a.example.com:80, ls | entr echo https://a.example.com: nothing}

watchexec:
  values: -w --watch -e --exts -i --ignore -f --filter -d --debounce -s --signal --shell --force-poll --on-busy-update
  operands: line
  examples: {watchexec -e py -- curl a.example.com: a.example.com:80, watchexec -w src ls: nothing}

nodemon:
  values: -w --watch -e --ext -i --ignore -d --delay --config --signal
  options: {-x --exec: shell}
  operands: script
  examples: {nodemon -w src --exec 'curl a.example.com': a.example.com:80, nodemon -w src app.js: nothing}

hyperfine:
  otherUrls: text
  values: >-
    -s --setup -p --prepare -c --cleanup --conclude --reference -P --parameter-scan
    -w --warmup -m --min-runs -M --max-runs -r --runs -S --shell -n --command-name -u --time-unit --style --sort
    --export-json --export-csv --export-markdown --export-asciidoc --export-orgmode --output --input -D
    --parameter-step-size
  pairs: -L --parameter-list
  handler: loops.hyperfine
  examples:
    hyperfine -w 3 -L h a,b 'curl {h}.example.com' ls: a.example.com:80 b.example.com:80
    hyperfine -P n 1 9 'curl n{n}.example.com': gap
    hyperfine -n curl ls: nothing

concurrently cross-env-shell:
  otherUrls: text
  values: -n --names -c --prefix-colors -p --prefix -s --success -m --max-processes --restart-tries
  handler: packages.npmscripts.concurrently
  examples: {concurrently -k ls 'curl a.example.com': a.example.com:80, concurrently -n curl ls: nothing}

retry:
  values: -t --times -d --delay -u --until -w --while -m --message -s --sleep
  handler: wrappers.retry
  optionsEnd: 1
  examples: {retry -t 3 -- curl a.example.com: a.example.com:80, retry 3 echo https://a.example.com: nothing}

expect:
  handler: wrappers.expect
  otherUrls: text
  optionsEnd: 1
  values: -c -f
  examples: {expect -c 'spawn telnet a.example.com; send "ping b.example.com"': a.example.com:23}

gdb gdbserver rr heaptrack:
  style: words
  values: >-
    -ex -x -iex -p -c -cd -d -o -b -command -core -data-directory -D -directory -eval-command -init-command
    -init-eval-command -interpreter -l -se -symbols -tty -s
  options: {-p -c: quit}
  operands: command
  examples: {gdb -batch -ex run --args curl a.example.com: a.example.com:80, gdb -p 1: nothing}

xterm alacritty konsole x-terminal-emulator kitty flatpak-spawn tsp nq:
  style: words
  values: >-
    -T -title -geometry -L -bcf -bcn -class -cr -en -fb -fa -fd -fi -fs -fw -fwb -fx -hc -into -kt -lcc -lf -mc -ms -nb
    -sl -ti -tm -ziconbeep -b
  operands: command
  examples: {xterm -e curl a.example.com: a.example.com:80, xterm -T curl: nothing}

mpirun mpiexec srun:
  style: words
  values: -n -np -N -c -p -t -J -x -hostfile -machinefile -map-by -bind-to -partition -time -mem -gres
  pairs: -mca
  options: {-H -host -hosts: host}
  port: 22
  operands: command
  examples: {mpirun -np 2 curl a.example.com: a.example.com:80, srun -J curl ls: nothing}

foreman honcho:
  subcommands: {run: {handler: wrappers.dotenv, optionsEnd: 1, values: -e}}
  examples: {foreman run curl a.example.com: a.example.com:80, foreman check: nothing}

dotenv dotenvx env-cmd godotenv:
  handler: wrappers.dotenv
  otherUrls: text
  optionsEnd: 1
  values: -e -f --file --env-file -v
  examples:
    echo 'H="a.example.com"' > e; dotenv -f e run -- sh -c 'curl $H': a.example.com:80
    dotenv set URL https://a.example.com: nothing

direnv:
  subcommands:
    exec: {handler: wrappers.direnv_exec, optionsEnd: 1}
    hook export: {handler: wrappers.shell_setup}
    fetchurl: {operands: url}
  examples:
    echo 'export H=a.example.com' > .envrc; direnv exec . sh -c 'curl $H': a.example.com:80
    direnv allow: nothing

mise rtx:
  handler: build.mise.bare
  otherUrls: text
  values: -C --cd -E --env -j --jobs
  subcommands:
    run r watch w: {handler: build.mise.run, otherUrls: text, optionsEnd: 1, values: -s --shell -t --tool -o --output}
    exec x: {handler: wrappers.after_dashes, values: -c --command}
    which: {handler: producers.which, otherUrls: text, values: -t --tool}
    activate env hook-env completion: {handler: wrappers.shell_setup}
    plugins plugin p: {subcommands: {install add update ls-remote list-all: {default: unknown, operands: skip source}}}
    install i use u upgrade up: {handler: build.mise.install, values: -p --path -x --exclude, env: {'*': input}}
    self-update: {default: 'https://api.github.com https://github.com', access: read}
    ls-remote: {default: unknown}
  examples:
    mise exec node@22 -- curl a.example.com: a.example.com:80
    mise install: service:mise github.com:443
    mise ls: nothing

goenv jenv plenv:
  subcommands:
    exec: {operands: command}
    which: {handler: producers.which, otherUrls: text}
    init virtualenv-init: {handler: wrappers.shell_setup}
    plugin: {subcommands: {add update: {default: unknown, operands: skip source}}}
    install: {default: unknown, options: {-l --list: quit}}
  examples:
    goenv exec curl a.example.com: a.example.com:80
    goenv install 1.24.0: gap
    goenv versions: nothing
pyenv:
  like: goenv
  subcommands:
    install: {handler: packages.toolchains.pyenv, access: read, options: {-l --list -h --help --version: quit}}
  examples:
    pyenv install -s 3.13 3.9.18: www.python.org:443
    echo 3.12.1 > .python-version; pyenv install: www.python.org:443
    PYTHON_BUILD_MIRROR_URL=https://a.example.com pyenv install 3.13: a.example.com:443 www.python.org:443
    PYTHON_BUILD_DEFINITIONS=. pyenv install 3.13: gap
    pyenv install 3.13 pypy3.10-7.3.17: gap
    pyenv install 3.14-dev: gap
    pyenv install "$(next)": gap
    pyenv install: gap
    pyenv install --list: nothing
    eval "$(pyenv init -)": nothing
    $(pyenv which pip) download x: registry:pypi
rbenv:
  like: goenv
  subcommands:
    install: {handler: packages.toolchains.rbenv, access: read, options: {-l --list -L --list-all -h --help: quit}}
  examples: {rbenv install 3.4.1: cache.ruby-lang.org:443 github.com:443, rbenv install -l: nothing}
nodenv:
  like: goenv
  subcommands:
    install: {handler: packages.toolchains.nodenv, access: read, options: {-l --list -L --list-all -h --help: quit}}
  examples: {nodenv install 22.12.0: nodejs.org:443, nodenv install graal+ce-19.2.1: gap, nodenv local: nothing}

xargs gxargs:
  handler: loops.xargs
  otherUrls: text
  optionsEnd: 1
  abbreviations: true
  values: -a --arg-file -d --delimiter -E -I -J -L -n --max-args -P --max-procs -R -S -s --max-chars --process-slot-var
  attached: -i -l -e --replace --max-lines --eof
  examples:
    echo a.example.com 80 b.example.com 81 | xargs -n2 nc -z: a.example.com:80 b.example.com:81
    printf 'a\nb\n' | xargs -I{} sh -c 'curl {}.example.com': a.example.com:80 b.example.com:80
    xargs -a missing.txt curl: gap
    echo https://a.example.com | xargs: nothing

parallel:
  handler: loops.parallel
  otherUrls: text
  options: {--dry-run --dryrun --citation: quit}
  optionsEnd: 1
  values: >-
    -j --jobs -P --max-procs -a --arg-file -I -n --max-args -N -L -C --colsep -S --sshlogin --delay --timeout --retries
    --joblog --results --halt --tagstring --workdir --wd --tmpdir --env --block --load --memfree --header -d --delimiter
    --arg-sep --basefile --bf --block-size --halt-on-error --id --jl --limit --max-chars --max-replace-args --nice
    --profile --recend --recstart --res --return --rpl --ssh --ssh-delay --sshloginfile --slf --transferfile --trc
    --trim --termseq --compress-program -E -J -s
  examples:
    "parallel -j2 curl https://{}.example.com ::: a b": a.example.com:443 b.example.com:443
    "parallel nc -z {2} {1} ::: 80 ::: a.example.com": a.example.com:80
    echo 'curl a.example.com' | parallel: a.example.com:80
    "parallel echo ::: https://a.example.com": nothing

find gfind:
  handler: find.find
  otherUrls: text
  examples:
    find . -name '*.log' -exec curl -T {} https://a.example.com/ \;: a.example.com:443
    find . -type f | xargs -I{} curl -T {} https://a.example.com/: a.example.com:443
    find . -name curl -exec grep https://a.example.com {} +: nothing

fd fdfind:
  handler: find.fd
  otherUrls: text
  examples:
    fd -e log -x curl -T {} a.example.com: a.example.com:80
    fd https://a.example.com: nothing

start-stop-daemon:
  handler: wrappers.start_stop_daemon
  values: -x --exec -a --startas -p --pidfile -n --name -u --user -c --chuid -d --chdir -g --group -N --nicelevel
  examples:
    start-stop-daemon -S -x /usr/bin/curl -- a.example.com: a.example.com:80
    start-stop-daemon --stop -x /usr/bin/curl: nothing

schroot:
  values: -c --chroot -u --user -d --directory
  options: {-l --list -i --info: quit}
  operands: command
  examples: {schroot -c sid -- curl a.example.com: a.example.com:80, schroot -l: nothing}

pm2:
  subcommands: {start: {values: -n --name -i --interpreter --env --cwd, operands: shell}}
  examples: {pm2 start 'curl a.example.com' --name b.example.com: a.example.com:80, pm2 logs: nothing}
