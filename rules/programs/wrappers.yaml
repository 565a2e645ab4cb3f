# Programs that run another command.

sudo doas run0 gsudo:
  handler: shells.sudo
  abbreviations: true
  optionsEnd: 1
  values: >-
    -u --user -g --group -C --close-from -D --chdir -h --host -p --prompt -R --chroot -r --role -t --type -T
    --command-timeout -U --other-user -a -c --area --description --machine --nice --property --setenv --slice --unit
    --shell-prompt-prefix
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
    --who --mode --ambient-caps --ruid --euid --rgid --egid --securebits --selinux-label --apparmor-profile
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
  values: >-
    -a -b -e -I -o -O -p -P -s -S -u -U -X -l -n --output --trace --attach --user --summary-sort-by --detach-on
    --interruptible --trace-path --columns --string-limit --const-print-style --decode-pids --summary-columns --inject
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

# It shortens the output of the command that follows.
rtk:
  operands: command
  subcommands:
    proxy err test summary: {operands: command}
    init gain discover config read: {}
  examples: {rtk proxy curl a.example.com: a.example.com:80, rtk pnpm install: registry:npm, rtk git status: nothing}

ridk:
  subcommands: {exec: {operands: command}}
  examples: {ridk exec curl a.example.com: a.example.com:80, ridk version: nothing}
