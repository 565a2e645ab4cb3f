# Bare connections, TLS clients, name look-ups, probes and tunnels.

nc netcat nc.openbsd nc.traditional:
  handler: sockets.netcat
  values: >-
    -e -g -G -I -i -M -m -O -o -P -p -q -s -T -V -W -w -X -x --exec --gateway --interval --local-port --output --pointer
    --source --wait
  options: {-h: quit}
  examples:
    nc -zvw 1 -p 9 a.example.com 20-21 smtp: a.example.com:20 a.example.com:21 a.example.com:25
    nc -X connect -x b.example.com a.example.com 1-1000: a.example.com b.example.com:3128
    nc -e /bin/sh a.example.com 9: a.example.com:9 gap
    nc -l a.example.com 80: nothing

ncat:
  like: nc
  abbreviations: true
  flags: --ssl --listen --unixsock
  values: >-
    -c --sh-exec --exec --lua-exec -d --delay --max-conns --output --hex-dump --idle-timeout --source-port --source
    --wait --allow --allowfile --deny --denyfile --proxy --proxy-type --proxy-auth --proxy-dns --ssl-cert --ssl-key
    --ssl-trustfile --ssl-ciphers --ssl-servername --ssl-alpn
  examples:
    ncat --ssl --ssl-servername b.example.com a.example.com: a.example.com:31337
    ncat -lk 80 -c 'ncat a.example.com 81': a.example.com:81

socat:
  handler: sockets.socat
  otherUrls: fallback
  style: words
  values: -b -t -T -L -W -lf -lp -r -R
  options: {-h -hh -hhh -V: quit}
  examples:
    socat -T 2 TCP-LISTEN:80,bind=b.example.com,fork OPENSSL:a.example.com:443,verify=0: a.example.com:443
    socat - 'udp6-sendto:[::2]:9': '[::2]:9'
    socat - PROXY:b.example.com:a.example.com:22,proxyport=8: a.example.com:22 b.example.com:8
    socat - SYSTEM:'curl a.example.com': a.example.com:80
    socat - UNIX-CONNECT:/run/a.sock: nothing

telnet inetutils-telnet telnetlib:
  values: -b -e -l -n -S -X -k --disable-auth --escape --realm --trace --user
  operands: host port
  port: 23
  examples: {telnet -l b.example.com a.example.com: a.example.com:23}

rsh rlogin rexec:
  otherUrls: text
  values: -l -e
  optionsEnd: 1
  operands: host
  examples: {rsh -l me a.example.com ping b.example.com: a.example.com}

finger:
  handler: protocols.mail
  examples: {finger me@a.example.com: a.example.com, finger me: nothing}

openssl:
  style: words
  subcommands:
    s_client s_time:
      handler: sockets.openssl_client
      options: {-help: quit}
      values: >-
        -connect -host -port -proxy -proxy_user -proxy_pass -unix -bind -servername -starttls -name -xmpphost -verify
        -verify_hostname -verify_ip -verify_email -verify_depth -cert -certform -cert_chain -key -keyform -pass -CAfile
        -CApath -CAstore -CRL -cipher -ciphersuites -curves -groups -sigalgs -alpn -nextprotoneg -sess_in -sess_out
        -keylogfile -msgfile -psk -psk_identity -min_protocol -max_protocol -nameopt -purpose -attime -time -www
        -dane_tlsa_domain -dane_tlsa_rrdata -engine -provider -rand -mtu -early_data -keymatexport -maxfraglen
        -ssl_client_engine -ssl_config -ctlogfile -requestCAfile -psk_session -serverinfo -use_srtp -srpuser -srppass
        -writerand -client_sigalgs -named_curve -record_padding -policy -verify_name -auth_level -CRLform -chainCAfile
        -chainCApath -chainCAstore -verifyCAfile -verifyCApath -verifyCAstore -xkey -xcert -xchain -xcertform -xkeyform
        -provider-path -propquery -cafile -keymatexportlen -max_send_frag -split_send_frag -max_pipelines -read_buf
    ocsp cmp: {options: {-url -server: url, -host: host, -proxy: proxy}, scheme: http, port: 80}
    x509 crl: {options: {-in: input}}
    enc base64: {handler: sockets.openssl_enc, values: -in -out -k -K -iv -pass -kfile -md -iter -S}
  examples:
    openssl s_client -chainCAfile chain.pem a.example.com:443: a.example.com:443
    openssl crl -in http://a.example.com/ca.crl: a.example.com:80
    openssl s_client -servername b.example.com -connect a.example.com:443: a.example.com:443
    openssl s_client -starttls smtp a.example.com:25: a.example.com:25
    openssl ocsp -cert c.pem -url http://a.example.com: a.example.com:80
    echo Y3VybCBhLmV4YW1wbGUuY29t | openssl base64 -d -A | sh: a.example.com:80
    openssl req -addext subjectAltName=URI:https://a.example.com: nothing

gnutls-cli gnutls-cli-debug sslscan sslyze testssl testssl.sh:
  values: >-
    --sni-hostname --verify-hostname --x509cafile --x509certfile --x509keyfile --priority --starttls-proto -d -t
    --starttls --jsonfile --htmlfile --logfile --json_out --sni
  options: {-p --port: port, -l --list: quit}
  operands: host...
  port: 443
  examples: {gnutls-cli --sni-hostname b.example.com -p 993 a.example.com: a.example.com:993}

keytool:
  style: words
  options: {-sslserver: host}
  port: 443
  examples: {keytool -printcert -sslserver a.example.com: a.example.com:443, keytool -alias a.example.com: nothing}

websocat:
  handler: sockets.websocat
  otherUrls: fallback
  values: -H --header --origin --protocol --socks5 --basic-auth -B --buffer-size --ping-interval --tls-domain
  examples:
    websocat --origin https://b.example.com - autoreconnect:wss://a.example.com: a.example.com:443
    websocat -s 8080: nothing

wscat wsdump:
  values: -H --header -o --origin -s --subprotocol -x --execute -w --wait --auth --host -t --text
  options: {-c --connect: url, --proxy: proxy, -l --listen: quit}
  operands: url
  scheme: ws
  examples: {wscat -c wss://a.example.com -o https://b.example.com: a.example.com:443}

wait-for-it wait-for-it.sh wait-for wait-for.sh wait-on:
  handler: sockets.waiter
  otherUrls: fallback
  values: -h --host -p --port -t --timeout -i --interval -d --delay
  examples:
    wait-for-it.sh a.example.com:5 -t 9 -- curl b.example.com: a.example.com:5 b.example.com:80
    wait-on tcp:3000 http-get://a.example.com: localhost:3000 a.example.com:80
    wait-on dist/a.example.com: nothing

dig kdig delv mdig:
  handler: dns.dig
  values: -b -c -f -k -p -q -t -x -y -a
  options: {-h -v: quit}
  examples:
    dig +short -p 5353 @b.example.com a.example.com IN MX: a.example.com b.example.com:5353
    dig +tls @b.example.com . NS: b.example.com:853
    dig -x 192.0.2.1: 1.2.0.192.in-addr.arpa
    dig -v: nothing

drill:
  handler: dns.dig
  values: -b -c -d -f -i -k -o -p -r -V -w -y
  examples: {drill -t -k b.example.com a.example.com TXT: a.example.com}

dog doggo:
  handler: dns.dig
  values: -b -c -k -p -y -q --query -t --type --nameserver --class
  examples: {dog -k b.example.com TXT a.example.com @192.0.2.1: a.example.com 192.0.2.1:53}

host:
  handler: dns.host
  values: -c -N -p -R -t -W -m
  examples: {host -t MX a.example.com b.example.com: a.example.com b.example.com:53, host: nothing}

nslookup:
  handler: dns.host
  style: words
  attached: -port
  examples:
    nslookup -type=mx -port=54 -domain=c.example.com a.example.com b.example.com: a.example.com b.example.com:54
    printf 'server b.example.com\nset q=mx\na.example.com\n' | nslookup: a.example.com b.example.com:53

nsupdate knsupdate:
  handler: dns.nsupdate
  access: write
  values: -k -y -t -u -r -p
  options: {-l: quit}
  examples: {printf 'server a.example.com\nupdate delete b.example.com A\n' | nsupdate: a.example.com:53}

whois jwhois:
  handler: dns.whois
  abbreviations: true
  values: -h --host -p --port -i -T -s -g -t -v -q
  examples: {whois a.example.com: a.example.com, whois -h a.example.com b.example.com: a.example.com:43}

getent:
  values: -s --service
  subcommands: {hosts ahosts ahostsv4 ahostsv6: {operands: host...}}
  examples: {getent hosts a.example.com: a.example.com, getent passwd a.example.com: nothing}

resolvectl:
  values: -t --type -c --class -i --interface -p --protocol
  subcommands: {query service: {operands: host...}}
  examples: {resolvectl query -t MX a.example.com: a.example.com, resolvectl domain eth0 a.example.com: nothing}

systemd-resolve resolveip gethostip dnstracer dnsenum ntptrace arping ndisc6 rpcinfo showmount nbtscan rup:
  values: -t --type -c -w -I -i -S -s
  operands: host
  examples: {arping -I b.example.com a.example.com: a.example.com}

ping ping4 ping6 gping prettyping oping:
  values: >-
    -c -e -F -i -I -l -m -M -N -p -Q -s -S -t -T -w -W --count --interval --timeout --awkbin --columns --last --lines
    --pingbin --rttmax --rttmin --buffer --watch-interval
  options: {-h: quit}
  operands: host...
  examples: {ping -c 1 -I b.example.com a.example.com: a.example.com}

fping:
  handler: sockets.fping
  values: >-
    -b -B -c -C -H -i -I -O -p -Q -r -S -t -f --file --backoff --count --iface --interval --period --reachable --retry
    --size --squiet --src --timeout --tos --ttl --vcount -x
  examples: {fping -c 1 -S b.example.com a.example.com: a.example.com, fping -g 192.0.2.0/24: gap}

traceroute traceroute6 tracepath tracepath6 paris-traceroute trip:
  values: >-
    -f -g -i -m -N -p -t -l -w -q -s -z -M -O -P --first --max-hops --port --wait --queries --source --interface
    --sim-queries --tos --flowlabel --sendwait --sport --fwmark --module --options --protocol
  options: {--gateway: host}
  operands: host
  examples: {traceroute -m 5 -s b.example.com a.example.com 60: a.example.com}

mtr:
  values: >-
    -c --report-cycles -s --psize -i --interval -m --max-ttl -f --first-ttl -a --address -I --interface -P --port -o
    --order -y -B -G -Q -U -L -Z -M --bitpattern --displaymode --gracetime --ipinfo --localport --mark --max-unknown
    --timeout --tos
  options: {-F --filename: urls, -h -v: quit}
  scheme: icmp
  operands: host...
  examples: {mtr -rwc 5 -a b.example.com a.example.com: a.example.com}

tcptraceroute tcping tcpping hping hping3 nping:
  values: >-
    -c --count -i --interval -I -s -a -d -t -w -q -m -f -x --delay --flags --icmp-code --icmp-type --id --seq --win
    --ttl --data-length --rate -g
  options: {-p --destport --dest-port: port}
  operands: host port
  examples: {hping3 -S -a b.example.com -p 443 a.example.com: a.example.com:443}

nmap masscan rustscan:
  handler: sockets.port_scanner
  style: words
  values: >-
    --range --batch-size --timeout --ulimit --scan-order --output-format --output-filename
    -p --ports -a --addresses -iL -iR -oN -oX -oG -oA -oS -oJ -oL -e -S -D -g -T -b --source-port --exclude
    --excludefile --exclude-ports --top-ports --script --script-args --script-args-file --script-help --dns-servers
    --proxies --host-timeout --max-retries --min-rate --max-rate --rate --scan-delay --max-scan-delay --data-length
    --data-string --ttl --mtu --version-intensity --min-parallelism --max-parallelism --max-rtt-timeout
    --initial-rtt-timeout --min-rtt-timeout --min-hostgroup --max-hostgroup --stats-every --stylesheet --datadir
    --spoof-mac --resume --script-timeout -sI --port-ratio --nsock-engine --data --ip-options --servicedb --versiondb
  options: {-h --iflist: quit}
  examples:
    nmap -sV -p 22,443 -oN b.example.com a.example.com: a.example.com:22 a.example.com:443
    nmap --iflist: nothing
    nmap -sn 192.0.2.0/24: gap

iperf3:
  values: -t -i -P -b -B -w -l -n -f
  options: {-c --client: host, -p --port: port}
  port: 5201
  examples: {iperf3 -c a.example.com: a.example.com:5201, iperf3 -s -B a.example.com: nothing}

iperf:
  like: iperf3
  port: 5001
  examples: {iperf -B b.example.com -c a.example.com: a.example.com:5001}

snmpget snmpgetnext snmpwalk snmpbulkget snmpbulkwalk snmpset snmptable snmpstatus snmpdf snmpnetstat snmptest:
  otherUrls: text
  values: -v -c -a -A -e -E -l -n -u -x -X -Z -r -t -m -M -O -I -L -C -P
  operands: host
  port: 161
  examples: {snmpwalk -v2c -c b.example.com a.example.com system: a.example.com:161}

snmptrap snmpinform:
  like: snmpget
  port: 162
  examples: {snmptrap -v 2c -c b.example.com a.example.com '' 1.3: a.example.com:162}

ipmitool:
  values: -I -U -P -f -L
  options: {-H: host, -p: port}
  port: 623
  examples: {ipmitool -I lanplus -H a.example.com power status: a.example.com:623, ipmitool sel list: nothing}

speedtest speedtest-cli fast:
  default: unknown
  examples: {speedtest-cli --simple: gap, speedtest-cli --version: nothing}

ngrok:
  subcommands: {http tcp tls start tunnel: {default: connect.ngrok-agent.com:443}}
  examples: {ngrok http 3000: connect.ngrok-agent.com:443, ngrok config check: nothing}

cloudflared:
  subcommands:
    tunnel: {default: unknown, values: --url}
    access: {options: {--hostname --app: url}, values: --url, scheme: https, operands: skip input}
  examples:
    cloudflared tunnel --url http://localhost:3000: gap
    cloudflared access tcp --hostname a.example.com --url b.example.com:9: a.example.com:443

lt localtunnel:
  values: -p --port -s --subdomain -l --local-host
  options: {-h --host: url}
  scheme: https
  default: https://localtunnel.me
  examples: {lt -p 3000: localtunnel.me:443, lt -p 3000 -s b.example.com -h https://a.example.com: a.example.com:443}

bore:
  subcommands: {local: {values: -l --local-host -p --port -s --secret, options: {-t --to: host}, port: 7835}}
  examples: {bore local 3000 --to a.example.com: a.example.com:7835, bore server: nothing}

chisel wstunnel:
  subcommands:
    client:
      values: --auth --fingerprint --header --keepalive --hostname --sni -L -R
      options: {--proxy: proxy}
      operands: url
      scheme: http
  examples: {chisel client a.example.com:8 R:9:b.example.com:9: a.example.com:8, chisel server: nothing}

proxytunnel:
  options: {-p --proxy -r --remproxy -d --dest: host}
  examples: {proxytunnel -p a.example.com:8 -d b.example.com:22 -o c.example.com: a.example.com:8 b.example.com:22}

corkscrew:
  operands: host port
  examples: {corkscrew a.example.com 8 b.example.com 22: a.example.com:8}

openconnect:
  values: -u --user --protocol --authgroup --servercert -c -k -s --script -i --config --certificate --sslkey --cafile
  options: {-P --proxy: proxy, --server: url}
  operands: url
  scheme: https
  examples: {openconnect -u me@b.example.com a.example.com: a.example.com:443}

openvpn:
  options: {--remote: host, --port --rport: port, --genkey --show-ciphers: quit}
  values: --ca --cert --key --config --dev --proto --auth-user-pass --tls-auth --log --verb --cipher
  operands: port
  port: 1194
  default: unknown
  examples: {openvpn --remote a.example.com --ca b.example.com: a.example.com:1194, openvpn --config c.ovpn: gap}

xfreerdp wlfreerdp rdesktop:
  handler: protocols.remote_desktop
  values: -u -p -d -g -k -r -a
  examples: {xfreerdp /u:me /v:a.example.com /d:b.example.com: a.example.com:3389, rdesktop a.example.com: a.example.com:3389}

adb:
  values: -s -t
  options: {-H: host}
  subcommands: {connect pair: {operands: host, port: 5555}, shell exec-out: {}}
  examples: {adb connect a.example.com: a.example.com:5555, adb shell echo https://a.example.com: nothing}

dscacheutil:
  values: -a -q
  operands: host
  examples: {dscacheutil -q host -a name a.example.com: a.example.com, dscacheutil -flushcache: nothing}

subfinder dnsrecon fierce theharvester:
  style: words
  options: {-d --domain: host, -dL -list: urls}
  scheme: dns
  examples: {dnsrecon -d a.example.com -D b.example.com: a.example.com}

netperf:
  options: {-H: host, -p: port}
  port: 12865
  examples: {netperf -H a.example.com -L b.example.com: a.example.com:12865}

pwncat cryptcat sbd netcat6 nc6 rcat:
  like: nc
  examples: {cryptcat -s b.example.com a.example.com 9: a.example.com:9}

dockerize:
  style: words
  values: -timeout -template -stdout -stderr -wait-retry-interval -wait-http-header
  options: {-wait: url}
  operands: command
  examples: {dockerize -wait tcp://a.example.com:5 echo https://b.example.com: a.example.com:5}
