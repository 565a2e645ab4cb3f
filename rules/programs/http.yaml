# HTTP clients, downloaders, crawlers and load testers.

curl curl-impersonate:
  handler: curl.curl
  otherUrls: text
  abbreviations: true
  options: {-h --help -V --version -M --manual: quit}
  values: >-
    --abstract-unix-socket --alt-svc --aws-sigv4 --cacert --capath -E --cert --cert-type --ciphers -K --config
    --connect-timeout --connect-to -C --continue-at -b --cookie -c --cookie-jar --create-file-mode --crlfile --curves
    -d --data --data-ascii --data-binary --data-raw --data-urlencode --delegation --dns-interface --dns-ipv4-addr
    --dns-ipv6-addr --dns-servers --doh-url -D --dump-header --egd-file --engine --etag-compare --etag-save
    --expect100-timeout -F --form --form-string --ftp-account --ftp-alternative-to-user --ftp-method -P --ftp-port
    --ftp-ssl-ccc-mode --happy-eyeballs-timeout-ms -H --header --hostpubmd5 --hostpubsha256 --hsts --interface --json
    --keepalive-time --key --key-type --krb --libcurl --limit-rate --local-port --login-options --mail-auth
    --mail-from --mail-rcpt --max-filesize --max-redirs -m --max-time --netrc-file --noproxy --oauth2-bearer -o
    --output --output-dir --parallel-max --pass --pinnedpubkey --preproxy --proto --proto-default --proto-redir -x
    --proxy --proxy-cacert --proxy-capath --proxy-cert --proxy-cert-type --proxy-ciphers --proxy-crlfile
    --proxy-header --proxy-key --proxy-key-type --proxy-pass --proxy-pinnedpubkey --proxy-service-name
    --proxy-tls13-ciphers --proxy-tlsauthtype --proxy-tlspassword --proxy-tlsuser -U --proxy-user --proxy1.0 --pubkey
    -Q --quote --random-file -r --range --rate -e --referer -X --request --request-target --resolve --retry
    --retry-delay --retry-max-time --sasl-authzid --service-name --socks4 --socks4a --socks5 --socks5-gssapi-service
    --socks5-hostname -Y --speed-limit -y --speed-time --stderr -t --telnet-option --tftp-blksize -z --time-cond
    --tls-max --tls13-ciphers --tlsauthtype --tlspassword --tlsuser --trace --trace-ascii --unix-socket -T
    --upload-file --url --url-query -u --user -A --user-agent -w --write-out --ech --haproxy-clientip --ip-tos
    --ipfs-gateway --keepalive-cnt --knownhosts --parallel-max-host --sigalgs --ssl-sessions --trace-config
    --upload-flags --variable --vlan-priority --krb4 --expand-url --expand-data --expand-data-raw --expand-data-binary
    --expand-data-urlencode --expand-json --expand-header --expand-user --expand-output --expand-proxy --expand-form
    --expand-user-agent --expand-referer --expand-upload-file --expand-write-out --expand-url-query
    --expand-oauth2-bearer --expand-request --expand-cookie
  flags: >-
    --anyauth --append --basic --cert-status --compressed --compressed-ssh --create-dirs --crlf --digest --disable
    --disable-eprt --disable-epsv --disallow-username-in-url --doh-cert-status --doh-insecure --fail --fail-early
    --fail-with-body --false-start --form-escape --ftp-create-dirs --ftp-pasv --ftp-pret --ftp-skip-pasv-ip
    --ftp-ssl-ccc --ftp-ssl-control --get --globoff --haproxy-protocol --head --http0.9 --http1.0 --http1.1 --http2
    --http2-prior-knowledge --http3 --http3-only --ignore-content-length --include --insecure --ipv4 --ipv6
    --junk-session-cookies --list-only --location --location-trusted --mail-rcpt-allowfails --metalink --negotiate
    --netrc --netrc-optional --next --no-alpn --no-buffer --no-clobber --no-keepalive --no-npn --no-progress-meter
    --no-sessionid --ntlm --ntlm-wb --parallel --parallel-immediate --path-as-is --post301 --post302 --post303
    --progress-bar --proxy-anyauth --proxy-basic --proxy-digest --proxy-insecure --proxy-negotiate --proxy-ntlm
    --proxy-ssl-allow-beast --proxy-ssl-auto-client-cert --proxy-tlsv1 --proxytunnel --raw --remote-header-name
    --remote-name --remote-name-all --remote-time --remove-on-error --retry-all-errors --retry-connrefused --sasl-ir
    --show-error --silent --socks5-basic --socks5-gssapi --socks5-gssapi-nec --ssl --ssl-allow-beast
    --ssl-auto-client-cert --ssl-no-revoke --ssl-reqd --ssl-revoke-best-effort --sslv2 --sslv3 --styled-output
    --suppress-connect-headers --tcp-fastopen --tcp-nodelay --tftp-no-options --tlsv1 --tlsv1.0 --tlsv1.1 --tlsv1.2
    --tlsv1.3 --tr-encoding --trace-time --use-ascii --verbose --xattr --keepalive
  examples:
    curl --keepalive a.example.com: a.example.com:80
    curl -fsSLo b.example.com -e https://b.example.com ftp.example.com: ftp.example.com:21
    curl 'https://{a,b}[8-9].example.com/[1-99999]': a8.example.com:443 a9.example.com:443 b8.example.com:443 b9.example.com:443
    curl 'https://n[1-99999].example.com/': gap
    curl -g 'https://a.example.com/[1-2]' 'http://[::1]/': a.example.com:443 [::1]:80
    printf 'url = "a.example.com"\n-x b.example.com\n' | curl -K -: a.example.com:80 b.example.com:1080
    echo 'proxy b.example.com:8' > ~/.curlrc; curl a.example.com: a.example.com:80 b.example.com:8
    echo 'proxy b.example.com:8' > ~/.curlrc; curl -q a.example.com: a.example.com:80
    curl -K missing.cfg: gap
    echo 'config c' > c; curl -K c: gap
    curl --resolve a.example.com:443:192.0.2.1,[::2] https://a.example.com: a.example.com:443 192.0.2.1:443 [::2]:443
    curl --resolve b.example.com:443:192.0.2.1 https://a.example.com: a.example.com:443
    curl --connect-to ::b.example.com:8 --doh-url https://c.example.com a.example.com: a.example.com:80 b.example.com:8 c.example.com:443
    https_proxy=b.example.com:8 curl https://a.example.com: a.example.com:443 b.example.com:8
    https_proxy=b.example.com:8 no_proxy=.example.com curl https://a.example.com: a.example.com:443
    HTTP_PROXY=b.example.com:8 curl a.example.com: a.example.com:80
    curl --noproxy '*' -x b.example.com a.example.com: a.example.com:80
    curl --variable h=a --expand-url 'https://{{h}}.example.com': a.example.com:443
    curl -O https://a.example.com/i.sh && sh i.sh: a.example.com:443 gap
    curl --unix-socket s http://a.example.com --next b.example.com: a.example.com:80 b.example.com:80
    curl --unix-socket s http://a.example.com: nothing
    curl file:///etc/hosts: nothing

wget wget2:
  handler: downloads.wget
  otherUrls: fallback
  attached: --restrict-file-names
  abbreviations: true
  options: {-h --help -V --version: quit}
  values: >-
    -e --execute -o --output-file -a --append-output -i --input-file -B --base --config --rejected-log -t --tries
    --retry-on-http-error -O --output-document --start-pos --progress -T --timeout --dns-timeout --connect-timeout
    --read-timeout -w --wait --waitretry -Q --quota --bind-address --limit-rate --prefer-family --user --password
    --use-askpass --local-encoding --remote-encoding -P --directory-prefix --cut-dirs --http-user --http-password
    --default-page --header --compression --proxy-user --proxy-password --referer -U --user-agent --load-cookies
    --save-cookies --post-data --post-file --method --body-data --body-file --secure-protocol --certificate
    --certificate-type --private-key --private-key-type --ca-certificate --ca-directory --crl-file --pinnedpubkey
    --ciphers --ftp-user --ftp-password --warc-file --warc-header --warc-max-size --warc-dedup --warc-tempdir -l --level
    -A --accept -R --reject --accept-regex --reject-regex --regex-type -D --domains --exclude-domains --follow-tags
    --ignore-tags -I --include-directories -X --exclude-directories -n -Y --max-redirect --hsts-file --input-metalink
    --dns-servers --bind-dns-address --http-passwd --proxy-passwd --dot-style --egd-file --random-file
    --preferred-location --metalink-index --report-speed --backups
  flags: >-
    --proxy --hsts
    --background --debug --quiet --verbose --no-verbose --force-html --no-config --retry-connrefused --no-clobber
    --no-netrc --continue --show-progress --timestamping --no-if-modified-since --no-use-server-timestamps
    --server-response --spider --random-wait --no-proxy --no-dns-cache --ignore-case --inet4-only --inet6-only
    --ask-password --no-iri --unlink --xattr --no-directories --force-directories --no-host-directories
    --protocol-directories --no-cache --adjust-extension --ignore-length --save-headers --no-http-keep-alive
    --no-cookies --keep-session-cookies --content-disposition --content-on-error --auth-no-challenge --https-only
    --no-check-certificate --no-hsts --no-remove-listing --no-glob --no-passive-ftp --preserve-permissions
    --retr-symlinks --ftps-implicit --ftps-resume-ssl --ftps-clear-data-connection --ftps-fallback-to-ftp --warc-cdx
    --no-warc-compression --no-warc-digests --no-warc-keep-log --recursive --delete-after --convert-links
    --convert-file-only --backup-converted --mirror --page-requisites --strict-comments --follow-ftp --span-hosts
    --relative --trust-server-names --no-parent
  examples:
    wget --report-speed bits a.example.com: a.example.com:80
    wget -nv -qO- --ref https://b.example.com a.example.com:8/x c.example.com:pub/x: a.example.com:8 c.example.com:21
    echo https://a.example.com | wget -i -: a.example.com:443
    wget -i https://a.example.com/list: a.example.com:443 gap
    wget -e https-proxy=b.example.com:8 https://a.example.com: a.example.com:443 b.example.com:8
    http_proxy=b.example.com wget --no-proxy a.example.com: a.example.com:80
    wget -rH https://a.example.com: a.example.com:443 gap
    wget -P d https://a.example.com/i.sh; sh d/i.sh: a.example.com:443 gap
    wget --help: nothing

aria2c:
  handler: downloads.aria2
  otherUrls: fallback
  options: {-h --help -v --version -S --show-files: quit}
  values: >-
    -d --dir -o --out -i --input-file -l --log -j --max-concurrent-downloads -x --max-connection-per-server -s --split
    -k --min-split-size -t --timeout -m --max-tries -U --user-agent -u -O -T --torrent-file -M --metalink-file --referer
    --header --all-proxy --http-proxy --https-proxy --ftp-proxy --no-proxy --checksum --http-user --http-passwd
    --ftp-user --ftp-passwd --load-cookies --conf-path --file-allocation --retry-wait --log-level --all-proxy-passwd
    --all-proxy-user --ca-certificate --certificate --private-key --connect-timeout --console-log-level
    --download-result --interface --lowest-speed-limit --max-download-limit --max-overall-download-limit --netrc-path
    --save-session --save-cookies --summary-interval --seed-time --select-file --rpc-secret --rpc-listen-port
    --bt-tracker --on-download-complete --async-dns-server --auto-save-interval --bt-exclude-tracker --bt-external-ip
    --bt-lpd-interface --bt-max-open-files --bt-max-peers --bt-min-crypto-level --bt-prioritize-piece
    --bt-request-peer-speed-limit --bt-stop-timeout --bt-tracker-connect-timeout --bt-tracker-interval
    --bt-tracker-timeout --dht-file-path --dht-file-path6 --dht-listen-addr6 --dht-listen-port --dht-message-timeout
    --disk-cache --dscp --event-poll --follow-metalink --follow-torrent --ftp-proxy-passwd --ftp-proxy-user --ftp-type
    --gid --http-proxy-passwd --http-proxy-user --https-proxy-passwd --https-proxy-user --index-out --listen-port
    --max-download-result --max-file-not-found --max-mmap-limit --max-overall-upload-limit --max-resume-failure-tries
    --max-upload-limit --metalink-language --metalink-location --metalink-os --metalink-preferred-protocol
    --metalink-version --min-tls-version --multiple-interface --no-file-allocation-limit --on-bt-download-complete
    --on-download-error --on-download-pause --on-download-start --on-download-stop --peer-agent --peer-id-prefix
    --piece-length --proxy-method --rlimit-nofile --rpc-certificate --rpc-max-request-size --rpc-passwd
    --rpc-private-key --rpc-user --save-session-interval --seed-ratio --server-stat-if --server-stat-of
    --server-stat-timeout --socket-recv-buffer-size --ssh-host-key-md --stop --stop-with-process --stream-piece-selector
    --uri-selector
  examples:
    aria2c -x 8 --referer https://b.example.com --all-proxy c.example.com:8 https://a.example.com/f: a.example.com:443 c.example.com:8
    printf 'https://a.example.com/f\n  referer=https://b.example.com\n' | aria2c -i -: a.example.com:443
    aria2c 'magnet:?xt=urn:btih:0': gap

http https httpie xh xhs curlie:
  handler: downloads.httpie
  otherUrls: text
  options: {--offline --help --version --manual: quit}
  values: >-
    -a --auth -A --auth-type -o --output -p --print -P --history-print -s --style --pretty --session
    --session-read-only --proxy --timeout --max-redirects --max-headers --verify --ssl --ciphers --cert --cert-key
    --cert-key-pass --default-scheme --boundary --raw --response-charset --response-mime --format-options --bearer
    --http-version --interface -H -X
  examples:
    http -a u:p POST a.example.com/x site=https://b.example.com: a.example.com:80
    https --proxy https:http://b.example.com:8 a.example.com: a.example.com:443 b.example.com:8
    xh :3000/x: localhost:3000
    http --offline a.example.com: nothing

httpx:
  access: read
  writes: -c --content -j --json -d --data -f --files
  values: -c --content -j --json --timeout --download
  pairs: -p --params -d --data -f --files -h --headers --cookies --auth
  options: {-m --method: method, --proxy --proxies: proxy}
  operands: url
  proxies: true
  examples: {httpx -h Referer https://b.example.com https://a.example.com: a.example.com:443}

wcurl axel lwp-download lwp-mirror lwp-dump mech-dump zsync hget:
  writes: --curl-options
  access: read
  values: >-
    -n --num-connections -s --max-speed -H --header -U --user-agent -T --timeout --curl-options -i -u --max-redirect
  options: {-o -O --output: output}
  operands: url input...
  scheme: http
  proxies: true
  examples:
    axel -n 4 -H 'Referer:https://b.example.com' -o i.sh https://a.example.com/i; sh i.sh: a.example.com:443 gap

wput:
  access: write
  operands: input...
  examples: {wput b.example.com ftp://a.example.com/: a.example.com:21}

lwp-request:
  access: read
  values: -b -t -i -c -C -H -o
  options: {-p: proxy, -m: method}
  operands: url...
  scheme: http
  proxies: true
  examples: {lwp-request -m GET -H Referer:https://b.example.com a.example.com: a.example.com:80}

httrack:
  access: read
  values: -O --path -F --user-agent
  options: {-P --proxy: proxy}
  operands: url input...
  scheme: http
  examples: {httrack https://a.example.com -O b.example.com: a.example.com:443}

ab:
  writes: -p -u
  values: -A -b -B -c -C -e -E -f -g -H -m -n -p -P -s -t -T -u -v -x -y -z -Z
  options: {-X: proxy, -h: quit}
  operands: url
  scheme: http
  examples: {ab -n 2 -H Origin:https://b.example.com http://a.example.com/: a.example.com:80}

wrk wrk2 h2load nghttp weighttp:
  values: >-
    -c --connections --clients -d --duration --data -t --threads -s --script -H --header --timeout -R --rate -n
    --requests -m -D -w -W --ciphers --connect-to --log-file --max-concurrent-streams --rate-period --rps --warm-up-time
    -N -T -f -p -r
  options: {-i --input-file: urls, -B --base-uri: url}
  operands: url input...
  examples: {wrk -t2 -d 5s -H Origin:https://b.example.com https://a.example.com: a.example.com:443}

hey:
  writes: -d -D
  style: words
  values: -n -c -q -z -o -m -H -t -A -d -D -T -U -a -host -cpus
  options: {-x: proxy}
  operands: url
  examples: {hey -n 5 -host b.example.com https://a.example.com: a.example.com:443}

oha bombardier autocannon plow httpstat ali:
  writes: -D --body --body-file
  values: >-
    -n --requests -c --connections --concurrency -z -d --duration -q -p -m --method -H --header --headers -t --timeout
    -A -D -T -a --host -b --body -f --body-file -r --rate -R --rps -i -w -o --format --connect-to -X
  options: {-x --proxy: proxy}
  operands: url input...
  scheme: http
  examples: {oha -n 5 --host b.example.com https://a.example.com: a.example.com:443}

loadtest:  # it takes only a whole URL, and many projects have a program of this name
  like: oha
  scheme: ''
  examples: {loadtest -n 5 https://a.example.com: a.example.com:443, loadtest "$URL": gap, ./loadtest run: nothing}

httping:
  access: read
  values: -c --count -i --interval -t --timeout -I --user-agent -R --referer -U -P -C -o -e -L -N -n -y
  options: {-g --url -h --hostname: url, -p --port: port, -x --proxy: proxy}
  operands: url
  scheme: http
  examples: {httping -c 1 -R https://b.example.com -f a.example.com: a.example.com:80}

siege:
  values: -c --concurrent -r --reps -t --time -d --delay -H --header -A --user-agent -T --content-type -R --rc -m --mark
  options: {-f --file: urls, -C --config: quit}
  operands: url
  scheme: http
  examples: {siege -c 2 -A b.example.com a.example.com: a.example.com:80}

httperf:
  values: --uri --num-conns --num-calls --rate --timeout --server-name --add-header --method
  options: {--server: host, --port: port}
  port: 80
  examples: {httperf --server a.example.com --server-name b.example.com: a.example.com:80}

vegeta:
  style: words
  subcommands:
    attack: {handler: load_tests.vegeta, values: -targets -rate -duration -header -body -output -timeout -workers -name}
  examples:
    printf 'GET https://a.example.com\nOrigin:https://b.example.com\n' | vegeta attack -rate 5: a.example.com:443
    vegeta report results.bin: nothing

hurl:
  handler: load_tests.hurl
  values: >-
    --variable --variables-file -H --header -o --output -u --user --report-html --report-junit --retry -x --proxy
    --aws-sigv4 --cacert --cert -E --connect-timeout --connect-to --cookie -b --cookie-jar -c --curl --delay
    --error-format --file-root --from-entry --glob --jobs --key --limit-rate --max-filesize --max-redirs --max-time -m
    --netrc-file --no-proxy --noproxy --pinnedpubkey --repeat --report-json --report-tap --resolve --retry-interval
    --secret --secrets-file --to-entry --unix-socket --user-agent -A --verbosity
  examples:
    echo 'GET https://{{h}}/x' | hurl --variable h=a.example.com --variable o=b.example.com: a.example.com:443

locust:
  values: -f --locustfile -u --users -r --spawn-rate -t --run-time --web-host --csv --html
  options: {-H --host: url, --master-host: host}
  examples: {locust -H https://a.example.com --web-host b.example.com: a.example.com:443}

k6:
  subcommands:
    cloud: {default: unknown}
    run: {handler: load_tests.k6, values: -e --env -u --vus -d --duration -i --iterations -o --out -s --stage --tag}
  examples:
    echo 'import h from "k6/http"; export default () => h.get("https://a.example.com")' | k6 run -: a.example.com:443
    k6 new a.example.com.js: nothing

grpcurl grpcui ghz:
  otherUrls: text
  style: words
  values: >-
    -d -H -rpc-header -reflect-header -authority -servername -cacert -cert -key -connect-timeout -max-time -format
    -keepalive-time -max-msg-sz -import-path -proto -protoset -protoset-out -user-agent -call -n -c -z -m -port -bind
  options: {-unix: quit}
  handler: load_tests.grpc
  examples:
    grpcurl -authority b.example.com -d '{}' a.example.com:443 list: a.example.com:443
    grpcurl -proto a.proto describe a.example.com: nothing

grpc_health_probe grpc-health-probe:
  style: words
  values: -service -tls-server-name -connect-timeout -rpc-timeout
  options: {-addr: host}
  examples: {grpc_health_probe -addr=a.example.com:5 -service b.example.com: a.example.com:5}

gobuster ffuf feroxbuster sqlmap dirsearch katana:
  style: words
  values: -w -H -o -t -X -d -b -e
  options: {-u --url -target --domain: url, -x --proxy: proxy, -l -list --url-list: urls}
  scheme: http
  examples: {ffuf -w b.example.com -u https://a.example.com/FUZZ: a.example.com:443}

nikto:
  style: words
  options: {-h -host -url: host, -p -port: port, -useproxy: proxy}
  port: 80
  examples: {nikto -h a.example.com -vhost b.example.com: a.example.com:80}

dirb lighthouse pa11y linkchecker muffet blc monolith single-file readable:
  values: -o --output --output-path -a -U --user-agent -H --header --only-categories --preset --exclude -e
  operands: input
  proxies: true
  examples: {lighthouse --output-path b.example.com https://a.example.com: a.example.com:443}
