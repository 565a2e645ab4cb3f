# Programs that paste, upload, share or announce.

# Each distribution gives pastebinit another default site.
pastebinit haste wgetpaste fpaste pbincli ots picgo imgur imgurbash:
  default: unknown
  access: write
  options: {-b --server: url, -l --list --list-services: quit}
  scheme: https
  examples: {pastebinit notes.txt: gap, pastebinit -b a.example.com notes.txt: a.example.com:443, pastebinit -l: nothing}

gist gist-paste:
  default: https://api.github.com
  access: write
  values: -f --filename -t --type -d --description -u --update
  env: {GITHUB_URL: url}
  reads: -l --list -r --read
  examples: {gist -d https://a.example.com notes.txt: api.github.com:443}

transfersh:
  default: https://transfer.sh
  access: write
  options: {-sn --servername: host}
  port: 443
  examples: {transfersh a.example.com: transfer.sh:443}

ffsend:
  options: {-h --host: url}
  env: {FFSEND_HOST: url}
  reads: download
  writes: upload up u
  subcommands:
    upload up u: {default: unknown}
  examples: {ffsend upload f: gap, 'ffsend download https://a.example.com/f': a.example.com:443, ffsend history: nothing}

croc:
  default: service:croc
  values: --code --pass --out --text --relay6
  options: {--relay: host, --socks5 --connect: proxy, --local: quit}
  env: {CROC_RELAY: host}
  port: 9009
  writes: send
  subcommands: {relay: {}}
  examples: {croc send f: service:croc, croc --relay a.example.com send f: a.example.com:9009, croc relay: nothing}

wormhole wormhole-william wormhole-rs:
  values: --code --text -c --code-length -o --output-file
  options: {--relay-url: url}
  writes: send tx
  subcommands:
    send tx receive rx recv ssh: {default: service:wormhole}
  examples: {wormhole send f: service:wormhole, wormhole --help: nothing}

asciinema:
  subcommands:
    upload: {default: 'https://asciinema.org', access: write, env: {ASCIINEMA_SERVER_URL ASCIINEMA_API_URL: url}}
    rec record: {options: {-c --command: shell}}
  examples: {asciinema upload a.cast: asciinema.org:443, asciinema play a.cast: nothing}

ntfy:
  writes: publish pub send trigger
  subcommands:
    publish pub send trigger subscribe sub: {default: 'https://ntfy.sh', operands: source, otherUrls: text}
  examples:
    ntfy pub alerts https://b.example.com: ntfy.sh:443
    ntfy pub https://a.example.com/alerts done: a.example.com:443
    ntfy serve: nothing

slackcat:
  default: https://slack.com
  access: write
  examples: {slackcat --channel a.example.com f: slack.com:443}

ia:
  default: https://archive.org
  words: list metadata search
  reads: download
  writes: copy delete move upload
  examples: {ia download item: archive.org:443, ia --help: nothing}

gdown:
  values: --format --speed --user-agent
  default: https://drive.google.com
  access: read
  operands: source
  options: {-O --output: output, --proxy: proxy}
  examples: {gdown -O a.example.com 1AbC: drive.google.com:443}

gdrive skicka gcalcli gyb clasp:
  default: service:google-drive
  words: files list ls
  reads: download pull
  writes: delete push update upload
  examples: {gdrive files upload f: service:google-drive, gdrive version: nothing}

dbxcli:
  default: service:dropbox
  words: get ls
  writes: put rm
  examples: {dbxcli put f: service:dropbox, dbxcli version: nothing}

b2:
  words: account authorize bucket download file list
  writes: upload upload-file upload_file rm
  subcommands:
    ? account authorize-account authorize_account bucket file key ls rm sync list-buckets list_buckets create-bucket
      create_bucket upload-file upload_file download-file download-file-by-name copy-file-by-id
    : {default: service:backblaze}
  examples: {b2 sync dist b2://site: service:backblaze, b2 toolset=gcc: nothing}

# The peers or the account's storage are not in the command.
? tarsnap filen megatools megatools-dl megadl megaput mega-put mega-get immich immich-go syncthing onionshare-cli tmate
  upterm peerflix deluge deluged qbittorrent-nox offlineimap mbsync getmail telegram-send tgsend signal-cli twurl toot
  resend tmpmail mailsy
: default: unknown
  options: {--dry-run: quit}
  words: download login ls send sync
  writes: upload
  examples: {tmate: gap, tarsnap --dry-run -c data: nothing}

ipfs:
  subcommands:
    daemon get cat ls ping name dht routing swarm: {default: unknown, options: {--offline: quit}}
  examples: {ipfs daemon: gap, ipfs add f: nothing}

duplicacy:
  subcommands: {backup restore list check prune copy: {default: unknown}}
  examples: {duplicacy backup: gap, duplicacy set: nothing}

rcp rdiff-backup:
  like: scp
  examples: {rcp f me@a.example.com:/srv: a.example.com:22, rdiff-backup backup a.example.com b: nothing}
