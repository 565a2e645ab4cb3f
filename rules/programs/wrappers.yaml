# Programs that run another command.

sudo doas run0 gsudo:
  handler: shells.sudo
  abbreviations: true
  optionsEnd: 1
  values: >-
    -u --user -g --group -C --close-from -D --chdir -h --host -p --prompt -R --chroot -r --role -t --type -T
    --command-timeout -U --other-user -a -c --area --description --machine --nice --property --setenv --slice --unit
  options: {-l --list -v --validate -K: quit}
  examples:
    sudo -Eu deploy A=1 curl a.example.com: a.example.com:80
    sudo -i <<< 'curl a.example.com': a.example.com:80
    sudo -l curl a.example.com: nothing

su runuser newgrp:
  handler: shells.su
  otherUrls: text
  abbreviations: true
  values: -c --command --session-command -s --shell -g --group -G --supp-group -w --whitelist-environment -u --user
  examples:
    su - deploy -c 'curl a.example.com': a.example.com:80
    runuser -u deploy -- curl -s a.example.com: a.example.com:80
    su deploy -c 'echo https://a.example.com': nothing

# ast-grep is called sg too.
sg:
  like: su
  options: {-p --pattern: quit}
  subcommands: {run scan test new lsp: {}}
  optionsEnd: 0
  examples:
    sg docker 'curl a.example.com': a.example.com:80
    sg run -p 'fetch($URL)': nothing

env genv:
  handler: wrappers.env
  otherUrls: text
  abbreviations: true
  optionsEnd: 1
  values: -u --unset -C --chdir -S --split-string -a --argv0 -P
  examples:
    env -u X H=a.example.com sh -c 'curl $H': a.example.com:80
    env -S 'A=1 curl -s' a.example.com: a.example.com:80
    http_proxy=b.example.com env -i curl a.example.com: a.example.com:80
    env SITE=https://a.example.com: nothing

? nohup setsid busybox toybox chronic unbuffer catchsegv eatmydata nocache tini dumb-init
  catatonit cross-env torify winpty ifne dbus-run-session dbus-launch gamemoderun prime-run noglob nocorrect
  prlimit valgrind linux32 linux64 stderred setpgid daemonize
: operands: command
  examples:
    nohup busybox wget https://a.example.com: a.example.com:443
    cross-env H=a.example.com sh -c 'curl $H': a.example.com:80
    setsid -f echo https://a.example.com: nothing

fakeroot:
  values: -b --fd-base -i -l --lib -s --faked
  operands: command
  examples: {fakeroot -s state curl a.example.com: a.example.com:80, fakeroot -i curl ls: nothing}

caffeinate:
  values: -t -w
  operands: command
  examples: {caffeinate -t 60 curl a.example.com: a.example.com:80, caffeinate -t 60: nothing}

rlwrap:
  values: -b -C -D -e -f -g -H -l -M -O -P -q -s -S -t -w -z
  attached: -a -m -p
  operands: command
  examples: {rlwrap -H log curl a.example.com: a.example.com:80, rlwrap -C curl ls: nothing}

time gtime:
  values: -f --format -o --output
  operands: command
  examples: {/usr/bin/time -f %e curl a.example.com: a.example.com:80, /usr/bin/time -o curl ls: nothing}

timeout gtimeout:
  abbreviations: true
  values: -k --kill-after -s --signal
  optionsEnd: 1
  operands: skip command
  examples: {timeout -k 2 5s curl -s a.example.com: a.example.com:80, timeout 5 echo curl a.example.com: nothing}

taskset chrt gosu su-exec setuidgid envdir faketime setarch envchain lckdo setlock logsave:
  values: -T -P -D --sched-runtime --sched-period --sched-deadline
  options: {-p --pid: quit}
  optionsEnd: 1
  operands: skip command
  examples: {taskset -c 0 curl -s a.example.com: a.example.com:80, taskset -p 3 100: nothing}

xcrun:
  values: --sdk -sdk --toolchain -toolchain
  options: {-f --find -h --help: quit}
  operands: command
  examples:
    xcrun --sdk macosx curl a.example.com: a.example.com:80
    xcrun clang -DHOME=https://a.example.com a.c: nothing

nice ionice stdbuf gstdbuf choom:
  abbreviations: true
  values: -n --adjustment --adjust -c --class --classdata -i --input -o --output -e --error -p -P -u
  operands: command
  examples:
    nice -n 5 ionice -c 3 stdbuf -o L curl a.example.com: a.example.com:80
    nice -10 echo https://a.example.com: nothing

pkexec setpriv chpst numactl cgexec cpulimit trickle systemd-inhibit systemd-cat sandbox-exec:
  values: >-
    --user --reuid --regid --groups --inh-caps --bounding-set -u -U -g -l -d -m -N -C -p -t -f -e --limit --what --why
    --who --mode
  operands: command
  examples: {cpulimit -l 50 -- curl a.example.com: a.example.com:80, pkexec --user root ls: nothing}

xvfb-run:
  values: -e --error-file -f --auth-file -n --server-num -p --xauth-protocol -s --server-args -w --wait
  operands: command
  examples: {xvfb-run -a -s '-screen 0' curl a.example.com: a.example.com:80, xvfb-run -a ls: nothing}

ltrace:
  values: -a -A -D -e -F -l -n -o -p -s -u -w -x --align --debug --indent --library --output --where
  operands: command
  examples: {ltrace -S -o log curl a.example.com: a.example.com:80, ltrace -p 1: nothing}

strace dtruss:
  values: -a -b -e -I -o -O -p -P -s -S -u -U -X -l -n --output --trace --attach --user --summary-sort-by
  options: {-E --env: variable}
  operands: command
  examples: {strace -f -e trace=network -o log curl a.example.com: a.example.com:80, strace -p 1 -o curl: nothing}

perf:
  values: -e --event -o --output -p --pid -F --freq -r --repeat -c -C -x --call-graph
  subcommands: {stat record trace: {operands: command}}
  examples: {perf stat -r 3 curl a.example.com: a.example.com:80, perf report: nothing}

chroot:
  values: --userspec --groups
  optionsEnd: 1
  operands: skip command
  stdin: shell
  examples: {chroot /srv curl -s a.example.com: a.example.com:80, chroot /srv ls: nothing}

unshare:
  values: >-
    -R --root -S --setuid -G --setgid --map-user --map-group --map-users --map-groups --propagation --setgroups
    --boottime --monotonic
  options: {-w --wd: folder}
  operands: command
  stdin: shell
  examples: {unshare -r -w /tmp curl a.example.com: a.example.com:80, unshare -r id: nothing}

nsenter:
  values: -t --target -S --setuid -G --setgid -W --wdns
  operands: command
  stdin: shell
  examples: {nsenter -t 1 -n curl a.example.com: a.example.com:80, nsenter -t 1 -n ss: nothing}

firejail proot:
  values: -r -R -S -b -m -w -q -k -i
  operands: command
  examples: {firejail --private curl a.example.com: a.example.com:80, firejail --list: nothing}

bwrap:
  values: >-
    --proc --dev --tmpfs --dir --uid --gid --hostname --unsetenv --remount-ro --cap-add --cap-drop --seccomp --perms
    --args --argv0 --lock-file --mqueue --size --userns --pidns --info-fd --json-status-fd --overlay-src --tmp-overlay
    --ro-overlay
  pairs: >-
    --bind --ro-bind --dev-bind --bind-try --ro-bind-try --dev-bind-try --symlink --setenv --file --chmod --bind-data
    --ro-bind-data
  options: {--chdir: folder}
  operands: command
  examples: {bwrap --ro-bind / / --dev /dev curl a.example.com: a.example.com:80, bwrap --bind / / ls: nothing}

ip:
  style: words
  values: -n -netns -f -family
  subcommands:
    netns vrf: {subcommands: {exec: {optionsEnd: 1, operands: skip command}}}
  examples: {ip netns exec blue curl -s a.example.com: a.example.com:80, ip route get 192.0.2.1: nothing}

systemd-run:
  values: >-
    -u --unit -p --property --description --slice --uid --gid --nice -M --machine --on-active --on-boot --on-calendar
    --on-startup --on-unit-active --on-unit-inactive --timer-property --service-type --path-property --socket-property
  options: {-E --setenv: variable, --working-directory: folder, -H --host: host}
  port: 22
  operands: command
  examples: {systemd-run --user -u job curl a.example.com: a.example.com:80, systemd-run -u curl ls: nothing}

torsocks tsocks:
  values: -u --user -p --pass
  options: {-a --address: host, -P --port: port}
  port: 9050
  operands: command
  examples: {torsocks -i curl a.example.com: a.example.com:80, torsocks echo https://a.example.com: nothing}

proxychains:
  handler: wrappers.proxychains
  optionsEnd: 1
  values: -f
  examples:
    echo 'socks5 p.example.com 1080' > c; proxychains4 -q -f c curl a.example.com: p.example.com:1080 a.example.com:80
    proxychains -f none ls: nothing

flock:
  handler: wrappers.flock
  otherUrls: text
  abbreviations: true
  optionsEnd: 1
  values: -w --wait --timeout -E --conflict-exit-code
  examples:
    flock -w 5 lock curl -s a.example.com: a.example.com:80
    flock lock -c 'curl a.example.com': a.example.com:80
    flock -n 9: nothing

watch viddy:
  handler: wrappers.watch
  otherUrls: text
  abbreviations: true
  optionsEnd: 1
  values: -n --interval -q --equexit
  attached: -d
  examples: {watch -d -n 2 'date; curl a.example.com': a.example.com:80, watch -x echo 'a; curl a.example.com': nothing}

script:
  abbreviations: true
  values: -E --echo -B --log-io -I --log-in -O --log-out -T --log-timing -m --logging-format -o --output-limit
  options: {-c --command: shell}
  operands: skip command
  examples:
    script -q /dev/null -c 'curl a.example.com': a.example.com:80
    script -q /dev/null curl -s a.example.com: a.example.com:80
    script -qc ls a.example.com: nothing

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
  handler: runners.hyperfine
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
    activate env hook-env completion: {handler: wrappers.shell_setup}
    plugins plugin p: {subcommands: {install add update ls-remote: {default: unknown, operands: skip source}}}
    install i use u upgrade up self-update ls-remote: {default: unknown}
  examples: {mise exec node@22 -- curl a.example.com: a.example.com:80, mise install: gap, mise ls: nothing}

pyenv rbenv nodenv goenv jenv plenv asdf:
  subcommands:
    exec: {operands: command}
    init virtualenv-init: {handler: wrappers.shell_setup}
    plugin: {subcommands: {add update: {default: unknown, operands: skip source}}}
    install: {default: unknown, options: {-l --list: quit}}
  examples: {pyenv exec curl a.example.com: a.example.com:80, pyenv install 3.13: gap, 'eval "$(pyenv init -)"': nothing}

xargs gxargs:
  handler: runners.xargs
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
  handler: runners.parallel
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
