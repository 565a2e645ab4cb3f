# Programs whose whole job is on the network: look-ups, scanners, downloaders and tunnels.

? adig dnsmap dnstwist gau is-up stun pystun3 netselect rusers rwho ping.py
  getArch.py
: values: -p -t -c -s -w -r -i -T -U --o --providers --from --to --threads
  operands: host
  examples: {dnsmap a.example.com -w b.example.com: a.example.com}

naabu tlsx sublist3r arjun dalfox cewl evil-winrm gnmic talosctl:
  style: words
  options: {-host -u -d -domain -i -ip -address -nodes: host, -l -list: urls}
  scheme: https
  examples: {naabu -host a.example.com -o b.example.com: a.example.com}

nxc netexec crackmapexec:
  values: -u --username -p --password -H --hash -d --domain -x -X -M --module --port
  operands: skip host...
  examples: {nxc smb a.example.com -d b.example.com: a.example.com}

# Their targets are ranges, lists, or many sites at once.
? hydra patator ncrack zmap massdns autorecon scamper arp-scan netdiscover sherlock maigret holehe asnmap shodan
  censys ipinfo vt esearch efetch einfo tookie-osint onionsearch nettacker vinmap bloodhound-python httprobe
  cariddi spfquery wakeonlan upnpc
: default: unknown
  options: {--dry-run --show-all-modules -examples: quit}
  subcommands: {init config grepip list: {}}
  examples: {sherlock someone: gap, shodan init key: nothing}

? ddgr googler surfraw trans wikit ansiweather hn newsboat ani-cli animdl ytfzf ytmdl spotdl instaloader get_iplayer
  bdfr subliminal deemix youtube-viewer speed-test speedtest-rs librespeed-cli networkQuality tuxi tuir rtv
  rainbowstream hangups gitsome eol archwiki-rs howdoi tuitube
: default: unknown
  options: {-elvi -local-help -print --import-from-opml --export-to-opml: quit}
  style: words
  examples: {ddgr a.example.com: gap}

tor openfortivpn vpnc wireguard-go frpc sshx pagekite:
  default: unknown
  options: {--verify-config --hash-password --list-torrc-options --list-fingerprint --dump-config: quit}
  subcommands: {verify: {}}
  examples: {frpc -c frpc.toml: gap, frpc verify: nothing}

wg-quick zrok nordvpn mullvad protonvpn ivpn piactl warp-cli mozillavpn zerotier-cli netbird devtunnel:
  subcommands:
    up connect c login signin join activate enable share access invite reserve host register registration: {default: unknown}
  examples: {wg-quick up wg0: gap, mullvad status: nothing}

tailscale:
  values: --socket --name --update-interval --c
  subcommands:
    up login funnel netcheck cert update bugreport: {default: unknown, options: {--login-server: url}}
    ssh: {operands: host, optionsEnd: 1, port: 22, otherUrls: text}
    ping: {operands: host, values: -c --timeout --size}
    nc: {operands: host port}
    file: {subcommands: {cp: {like: scp}}}
  examples:
    tailscale ssh me@a.example.com uptime: a.example.com:22
    tailscale up: gap
    tailscale status: nothing

xxh mssh csshx:
  operands: host
  port: 22
  examples: {xxh a.example.com +s b.example.com: a.example.com:22}

# Each has an option that runs it on another machine over ssh.
systemctl hostnamectl timedatectl localectl loginctl machinectl busctl portablectl homectl systemd-analyze:
  values: -t --type -p --property -M --machine -n --lines -o --output -s --signal --state
  options: {-H --host: host}
  port: 22
  otherUrls: text
  subcommands: {pull-tar pull-raw: {operands: url}}
  examples: {systemctl -H me@a.example.com status: a.example.com:22, systemctl status a.example.com: nothing}

vd visidata lnav jp2a:
  values: -f --filetype -o --output -p --play -d --delimiter
  operands: input...
  examples: {vd https://a.example.com/t.csv: a.example.com:443, vd t.csv: nothing}

# It fetches a document that is named by a URL, and with `--net` its entities too.
xmlstarlet:
  values: -v --value-of -m --match -c --copy-of -o --output -N -u --update -n --name -i --if -x --expr -d --delete
  operands: input...
  examples:
    xmlstarlet sel --net -t -v //title https://a.example.com/f.xml: a.example.com:443
    xmlstarlet sel -N x=https://a.example.com -t -v //x:a f.xml: nothing

glances:
  options: {-c --client: host, -p --port: port}
  port: 61209
  examples: {glances -c a.example.com: a.example.com:61209, glances -s: nothing}

krdc transmission-remote vinagre:
  values: >-
    -a --add -n --auth -t --torrent -w --download-dir -N --netrc -d --downlimit -u --uplimit -p --port -c
    --incomplete-dir
  operands: host
  examples: {transmission-remote a.example.com -w b.example.com: a.example.com}

waypipe wezterm:
  subcommands: {ssh: {like: ssh}}
  examples: {waypipe ssh me@a.example.com app: a.example.com:22, wezterm ls-fonts: nothing}

whatweb wafw00f:
  values: -a --aggression -U --user-agent -H --header --headers -o --output -t --max-threads -p --plugins
  options: {-i --input-file --input: urls, --proxy: proxy, -l --list --list-plugins -I --info-plugins: quit}
  operands: url...
  scheme: http
  examples: {whatweb -U b.example.com a.example.com: a.example.com:80}

longbridge nhentai llvd isisdl peludna-prognoza tgcloud astronomer protector:
  default: unknown
  examples: {longbridge portfolio: gap, isisdl --help: nothing}

? mssqlclient.py smbclient.py psexec.py wmiexec.py secretsdump.py rpcdump.py reg.py mqtt_check.py DumpNTLMInfo.py
  sambaPipe.py getST.py getTGT.py GetNPUsers.py GetUserSPNs.py GetADUsers.py addcomputer.py rdp_check.py rpcmap.py
: style: words
  values: -port -hashes -db -path -so -aesKey -outputfile -client-id
  options: {-target-ip -dc-ip: host}
  default: unknown
  examples: {psexec.py -target-ip a.example.com corp/me@b.example.com: a.example.com}

openvpn3:
  subcommands: {session-start: {default: unknown}}
  examples: {openvpn3 session-start --config a.ovpn: gap, openvpn3 configs-list: nothing}

geth bitcoind:
  default: unknown
  options: {--dev -regtest: quit}
  style: words
  subcommands: {account init dumpconfig console attach: {}}
  examples: {geth --syncmode snap: gap, geth --dev: nothing}

sui octez-client:
  subcommands:
    client transfer originate get: {default: unknown, options: {--endpoint -E: url}}
  examples: {sui client gas: gap, sui move build: nothing}

trafilatura:
  options: {-i --input-file: urls}
  operands: input...
  examples: {trafilatura -u https://a.example.com: a.example.com:443, trafilatura --input-dir pages: nothing}

cfssl:
  style: words
  subcommands:
    certinfo: {options: {-domain: host}, port: 443}
    scan: {operands: host..., port: 443}
  examples: {cfssl certinfo -domain a.example.com: a.example.com:443, cfssl certinfo -cert a.example.com: nothing}

expose:
  subcommands: {share share-cwd: {default: unknown}}
  examples: {expose share localhost: gap, expose token x: nothing}

mpc rmpc ncmpcpp:
  options: {-h --host -a --address: host, -p --port: port}
  port: 6600
  otherUrls: text
  examples: {mpc -h a.example.com add https://b.example.com: a.example.com:6600, mpc status: nothing}

dlv:
  subcommands: {connect: {operands: host}}
  examples: {dlv connect a.example.com:40000: a.example.com:40000, dlv debug: nothing}

dnswalk knock htpdate ahost acountry ipscan:
  operands: host
  examples: {dnswalk -r a.example.com b.example.com: a.example.com}
