# ssh, and the programs that connect through it.
ssh slogin:
  handler: ssh.client.ssh
  otherUrls: text
  optionsEnd: 1
  values: -B -b -c -D -E -e -F -I -i -J -L -l -m -o -P -p -R -S -W -w
  options: {-V -G -Q -O: quit}
  examples:
    ssh -p 2222 me@a.example.com curl b.example.com: a.example.com:2222
    ssh -J b.example.com:2200 a.example.com: a.example.com:22 b.example.com:2200
    ssh -o HostName=a.example.com alias -p 23: a.example.com:23
    ssh -G a.example.com: nothing
autossh:
  like: ssh
  values: -M
  examples:
    autossh -M 0 -fN a.example.com: a.example.com:22
    autossh -V: nothing
sshpass:
  values: -p -f -d -P
  operands: command
  examples:
    sshpass -p pw ssh a.example.com: a.example.com:22
    sshpass -p a.example.com true: nothing
ssh-copy-id:
  handler: ssh.client.last_operand
  values: -p -o -F -t
  options: {-h: quit}
  examples:
    ssh-copy-id -i key.pub -p 2022 me@a.example.com: a.example.com:2022
    ssh-copy-id -h: nothing
dbclient et ssh-audit:
  handler: ssh.client.first_operand
  otherUrls: text
  optionsEnd: 1
  values: -p -i -l -L -R -c -m -W -K -I -t
  examples:
    dbclient -p 2022 a.example.com: a.example.com:2022
    dbclient -V: nothing
ssh-keyscan:
  handler: ssh.client.keyscan
  values: -f -O -p -T -t
  examples:
    ssh-keyscan -t rsa -p 7999 a.example.com: a.example.com:7999
    ssh-keyscan -t rsa: nothing
ssh-keygen ssh-add:
  examples:
    ssh-keygen -R a.example.com -C https://b.example.com: nothing
ssh-agent:
  handler: ssh.client.agent
  otherUrls: text
  optionsEnd: 1
  values: -a -E -O -P -t
  examples:
    ssh-agent ssh a.example.com: a.example.com:22
    eval "$(ssh-agent -s)": nothing
mosh:
  handler: ssh.client.mosh
  otherUrls: text
  optionsEnd: 1
  values: --ssh --server --client -p --port --predict --family --bind-server --experimental-remote-ip
  examples:
    mosh -p 60001 --ssh='ssh -p 2022' a.example.com: a.example.com:2022
    mosh --version: nothing
sshuttle:
  handler: ssh.client.sshuttle
  values: -r --remote -e --ssh-cmd -x --exclude -l --listen --python --method
  examples:
    sshuttle -r me@a.example.com:2022 10.0.0.0/8: a.example.com:2022
    sshuttle --version: nothing
scp:
  handler: ssh.copy.scp
  otherUrls: fallback
  values: -c -D -F -i -J -l -o -P -S -X
  examples:
    scp -P 2022 -p notes.txt me@a.example.com:/srv: a.example.com:2022
    scp notes.txt "$TARGET": gap
    scp a.example.com ./b:c: nothing
sftp:
  handler: ssh.copy.sftp
  otherUrls: fallback
  values: -B -b -c -D -F -i -J -l -o -P -R -S -s -X
  examples:
    sftp sftp://me@a.example.com:2022/in: a.example.com:2022
    sftp -b a.example.com: nothing
rsync:
  handler: ssh.copy.rsync
  otherUrls: fallback
  values: >-
    -e --rsh -f --filter -B --block-size -T --temp-dir -M --remote-option -@ --modify-window --address --backup-dir
    --bwlimit --checksum-choice --cc --checksum-seed --chmod --chown --compare-dest --compress-choice --zc
    --compress-level --zl --config --contimeout --copy-as --copy-dest --debug --early-input --exclude --exclude-from
    --files-from --groupmap --iconv --include --include-from --info --link-dest --log-file --log-file-format --max-alloc
    --max-delete --max-size --min-size --only-write-batch --out-format --outbuf --partial-dir --password-file --port
    --protocol --read-batch --rsync-path --skip-compress --sockopts --stderr --stop-after --stop-at --suffix --timeout
    --usermap --write-batch --compress-threads --zt --confine-root --dparam --log-format
  examples:
    rsync --log-format a.example.com:%n one two: nothing
    rsync -ae 'ssh -p 2200' . a.example.com:site: a.example.com:2200
    rsync --port 8730 a.example.com::pub .: a.example.com:8730
    rsync -a --chown www:www a.example.com/ "$BUILD/out": nothing
sshfs:
  handler: ssh.copy.sshfs
  values: -o -p -F
  examples:
    sshfs -o reconnect,port=2022 a.example.com:/srv mnt: a.example.com:2022
    sshfs -V: nothing
unison:
  handler: ssh.copy.ssh_urls
  examples:
    unison docs ssh://a.example.com//srv/docs: a.example.com:22
    unison docs a.example.com: nothing
borg:
  handler: ssh.copy.borg
  words: create extract init list prune
  otherUrls: fallback
  values: -r --repo --rsh -e --encryption --exclude -C --compression --remote-path
  examples:
    borg create me@a.example.com:repo::today src: a.example.com:22
    borg create /srv/repo::today src: nothing
restic:
  handler: ssh.copy.restic
  words: backup check forget init restore snapshots
  otherUrls: fallback
  values: >-
    -r --repo -p --password-file --tag -e --exclude -H --host -o --option --cacert --cache-dir --key-hint
    --limit-download --limit-upload --password-command --repository-file --tls-client-cert
  examples:
    restic -r rest:https://a.example.com:8000/ backup .: a.example.com:8000
    restic -r /srv/repo backup --host a.example.com .: nothing
pdsh pdcp clush:
  handler: ssh.fleet.pdsh
  otherUrls: text
  optionsEnd: 1
  values: -w -x -l -t -u -f -R -g --hostfile --machinefile
  options: {-V -h --help --version: quit}
  examples:
    pdsh -w 'n[1-2].example.com' uptime: n1.example.com:22 n2.example.com:22
    pdsh -V: nothing
pssh parallel-ssh parallel-scp parallel-rsync parallel-slurp prsync pslurp:
  handler: ssh.fleet.pssh
  otherUrls: text
  optionsEnd: 1
  values: -h --hosts -H --host -l --user -p --par -o --outdir -e --errdir -t --timeout -O -x -X
  options: {--help --version: quit}
  examples:
    pssh -H 'a.example.com b.example.com:2022' -i uptime: a.example.com:22 b.example.com:2022
    pssh --version: nothing
fab:
  handler: ssh.fleet.fabric
  values: >-
    -H --hosts -i -c --display --list-format --set --config --fabfile --hide --keepaplive --connection-attempts --port
    --sudo-password --system-known-hosts --roles --shell --show --ssh-config-path --timeout --command-timeout --user
    --exclude-hosts --pool-size -f -F -n -R -t -T -u -x -z
  options: {-l --list -h --help -V --version: quit}
  examples:
    fab -H a.example.com deploy: a.example.com:22
    fab --list: nothing
cssh:
  handler: ssh.fleet.every_operand
  values: -l -o -a -T
  options: {-h --help -v --version: quit}
  examples:
    cssh a.example.com: a.example.com:22
    cssh -v: nothing
ansible:
  handler: ssh.ansible.ad_hoc
  otherUrls: text
  values: >-
    -i --inventory --inventory-file -l --limit -m --module-name -a --args -e --extra-vars -u --user -c --connection
    -f --forks -T --timeout -t --tags --skip-tags --private-key --key-file --become-user --become-method -M
    --module-path --vault-id --vault-password-file --ssh-common-args --ssh-extra-args --start-at-task -B -P
  options: {-h --help --version --list-hosts --list-tasks --list-tags --syntax-check: quit}
  examples:
    ansible all -i a.example.com,b.example.com:2022 -m ping: a.example.com:22 b.example.com:2022
    ansible localhost -m ping: nothing
ansible-playbook:
  handler: ssh.ansible.playbook
  like: ansible
  examples:
    ansible-playbook -i a.example.com, site.yml: a.example.com:22
    ansible-playbook -i a.example.com, site.yml --syntax-check: nothing
ansible-pull:
  handler: ssh.ansible.pull
  access: read
  values: -U --url
  examples:
    ansible-pull -U https://a.example.com/ops.git: a.example.com:443 gap
    ansible-pull --version: nothing
ansible-galaxy:
  writes: publish
  access: read
  options: {-h --help --offline: quit, -s --server: url}
  subcommands:
    install search info: &galaxy {default: 'https://galaxy.ansible.com'}
    role collection:
      subcommands:
        install search info download publish: *galaxy
  examples:
    ansible-galaxy collection install -s https://a.example.com acme.tools: a.example.com:443
    ansible-galaxy collection list: nothing
