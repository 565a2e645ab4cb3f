# File transfer and shares, mail, directories, time, logging, keys and certificates.

ftp tnftp pftp inetutils-ftp:
  handler: protocols.ftp
  values: -N -o -P -q -r -s -T -u -x --netrc
  examples:
    ftp -inv a.example.com 2121 <<< 'get b.example.com': a.example.com:2121
    printf 'open a.example.com\nbye\n' | ftp -n: a.example.com:21

lftp:
  handler: protocols.ftp
  values: -e -c -f -u -p --user --password --rcfile
  examples:
    lftp -c 'pget https://a.example.com/f': a.example.com:443
    lftp -f missing.txt: gap
    lftp -u me,b.example.com -e 'ls; bye' sftp://a.example.com: a.example.com:22
    lftp -c 'set a b; open -u me,pw -p 2121 a.example.com; ls': a.example.com:2121

ftpget ftpput ncftp ncftpget ncftpput ncftpls curlftpfs ftplib:
  values: -u -p -j -d -t -r -e -o -W -X -Y -B
  options: {-P: port}
  operands: host
  scheme: ftp
  port: 21
  examples: {ncftpput -u me a.example.com /up b.example.com: a.example.com:21}

tftp atftp:
  values: -m -l -r -R -b
  pairs: -c
  operands: host port
  port: 69
  examples: {tftp a.example.com -c get b.example.com: a.example.com:69}

cadaver:
  options: {-p --proxy: proxy}
  values: -r --rcfile
  operands: url
  scheme: http
  examples: {cadaver -r b.example.com https://a.example.com/dav: a.example.com:443}

smbclient rpcclient smbget smbcacls:
  handler: protocols.smb
  values: -U --user -W --workgroup -c --command -A -D -m -n -s -d -t -T -O -o -L --list -I --ip-address -M -p --port
  examples:
    smbclient //a.example.com/share -U me@b.example.com -c ls: a.example.com:445
    smbclient -NL a.example.com: a.example.com:445

mount mount.nfs mount.nfs4 mount.cifs mount.davfs mount_smbfs mount_nfs:
  handler: protocols.mount
  values: >-
    -t --types -o --options -L -U -O --fstab --label --map-groups --map-users --namespace --options-mode
    --options-source --target-prefix --test-opts --uuid -T -N
  examples:
    mount -t nfs a.example.com:/srv /mnt: a.example.com:2049
    mount -t cifs -o domain=b.example.com //a.example.com/s /mnt: a.example.com:445
    mount /dev/sda1 /mnt: nothing

swaks:
  handler: protocols.swaks
  access: write
  otherUrls: text
  style: words
  values: -s --server -p --port -t --to -f --from --body --header --add-header --data --ehlo --helo --attach -au -ap
  options: {--dump --dump-mail --pipe --socket: quit}
  examples:
    swaks -t me@b.example.com -s a.example.com --tlsc: a.example.com:465
    swaks --to me@a.example.com --from me@b.example.com: a.example.com:25

mail mailx s-nail mutt neomutt:
  handler: protocols.mail
  access: write
  otherUrls: text
  values: -s --subject -a -A --attach -b -c -r -S -q -u -F -e -i -H
  options: {-f -p: quit}
  examples:
    mail -s https://b.example.com -r me@b.example.com me@a.example.com: a.example.com
    mailx -S smtp=smtp://a.example.com:587 me@b.example.com: a.example.com:587
    mail -s done root: nothing

sendmail msmtp ssmtp:
  handler: protocols.mail
  access: write
  otherUrls: text
  values: -f -F -r -C -a --account --from --host --port --user --file
  attached: -o -b
  examples:
    msmtp --host=a.example.com --port=587 me@b.example.com: a.example.com:587
    printf 'To:me@a.example.com\n\nhi' | sendmail -t: a.example.com

sendemail:
  access: write
  otherUrls: text
  style: words
  options: {-s: host}
  port: 25
  default: localhost
  examples: {sendemail -s a.example.com:587 -t me@b.example.com: a.example.com:587}

imapsync:
  options: {--host1 --host2: host}
  examples: {imapsync --host1 a.example.com --user1 me@b.example.com: a.example.com}

fetchmail:
  values: -u --username -p --protocol -f -m -r
  options: {-P --service: port}
  operands: host...
  default: unknown
  examples: {fetchmail -u me@b.example.com a.example.com: a.example.com}

ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami ldappasswd ldapcompare ldapmodrdn ldapexop:
  handler: protocols.ldap
  otherUrls: text
  values: -H -h -p -b -D -w -y -s -f -l -z -S -E -e -o -O -P -R -U -X -Y -d -F -T
  options: {-VV: quit}
  examples:
    ldapsearch -xH ldaps://a.example.com mail=me@b.example.com: a.example.com:636
    ldapsearch -H ldapi:///: nothing

ntpdate sntp ntpdig:
  values: -a -e -k -o -p -t -U -l -K -M -g
  operands: host...
  port: 123
  examples: {ntpdate -q -p 2 -k b.example.com a.example.com: a.example.com:123}

ntpq ntpdc:
  values: -c --command
  operands: host...
  port: 123
  default: localhost
  examples: {ntpq -p -c b.example.com a.example.com: a.example.com:123}

rdate:
  options: {-o: port}
  operands: host
  examples: {rdate -p a.example.com: a.example.com, rdate --help: nothing}

logger:
  access: write
  otherUrls: text
  abbreviations: true
  values: -t --tag -p --priority -f --file -u --socket -S --size --msgid --sd-id --sd-param
  options: {-n --server: host, -P --port: port, --no-act: quit}
  port: 514
  examples: {logger -n a.example.com done: a.example.com:514, logger https://a.example.com: nothing}

zabbix_sender:
  access: write
  otherUrls: text
  options: {-z --zabbix-server: host, -p --port: port}
  port: 10051
  examples: {zabbix_sender -z a.example.com -s b.example.com: a.example.com:10051}

lp lpstat cancel:
  otherUrls: text
  options: {-h: host}
  port: 631
  examples: {lp -h a.example.com b.example.com: a.example.com:631}

lpr:
  like: lp
  options: {-H: host}
  examples: {lpr -H a.example.com b.example.com: a.example.com:631}

gpg gpg2:
  handler: protocols.gpg
  reads: --recv-keys --receive-keys --search-keys --refresh-keys --fetch-keys
  writes: --send-keys
  abbreviations: true
  values: >-
    --keyserver --keyserver-options --homedir --keyring -o --output -r --recipient -u --local-user --passphrase
    --auto-key-locate --default-key --encrypt-to --group --log-file --options --tofu-policy
  flags: >-
    --recv-keys --receive-keys --send-keys --search-keys --refresh-keys --fetch-keys --locate-keys
    --locate-external-keys --auto-key-retrieve
  examples:
    gpg --keyserver hkps://a.example.com --recv-key 0123: a.example.com:443
    gpg --keyserver a.example.com --search me@b.example.com: a.example.com:11371
    gpg --fetch-keys https://a.example.com/k: a.example.com:443
    gpg --recv-keys 0123: gap
    gpg --keyserver a.example.com --list-keys: nothing

certbot:
  values: -d --domain -m --email -w
  default: unknown
  only: -d --domain --domains
  subcommands:
    certificates delete install plugins rollback: {}
    certonly renew run register revoke: {options: {--server: url}, default: unknown}
  examples:
    certbot certonly -d b.example.com --server https://a.example.com/dir: a.example.com:443
    certbot certificates: nothing

ntpd chronyd:
  handler: protocols.ntp_daemon
  values: -p -f -t -u -c -l -S --dvar --saveconfigquit --var
  examples:
    busybox ntpd -qp a.example.com: a.example.com:123
    chronyd -Q 'pool a.example.com iburst': a.example.com:123
    ntpd -p /run/ntpd.pid: nothing

vncviewer xtigervncviewer xvncviewer:
  handler: protocols.vnc
  style: words
  values: -passwd -geometry -encodings -quality -compresslevel
  examples: {vncviewer -passwd b.example.com a.example.com:1: a.example.com:5901}

irssi ii sic:
  values: -n -w -k
  options: {-c --connect -s -h: host, -p --port: port}
  port: 6667
  examples: {irssi -c a.example.com -n b.example.com: a.example.com:6667}

ftp-upload:
  access: write
  options: {-h --host: host}
  port: 21
  examples: {ftp-upload -h a.example.com b.example.com: a.example.com:21}

radtest:
  operands: skip skip host
  port: 1812
  examples: {radtest me@b.example.com pw a.example.com 0 s: a.example.com:1812}

iscsiadm:
  options: {-p --portal: host}
  port: 3260
  examples: {iscsiadm -m discovery -p a.example.com -T b.example.com: a.example.com:3260}

enum4linux smbmap nmblookup:
  values: -u -p -d -w
  options: {-H -U: host}
  operands: host
  port: 445
  examples: {smbmap -H a.example.com -d b.example.com: a.example.com:445}

dict:
  values: -d --database -s --strategy
  options: {-h --host: host, -p --port: port}
  port: 2628
  default: dict.org
  examples: {dict -h a.example.com b.example.com: a.example.com:2628}
