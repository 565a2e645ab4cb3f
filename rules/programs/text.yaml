# Programs that print or filter text. They reach nothing; known text is followed through them.
echo:
  handler: producers.echo
  otherUrls: text
  examples: {'echo curl https://a.example.com': nothing, 'curl $(echo -n a.example.com)': 'a.example.com:80'}
printf:
  handler: producers.printf
  otherUrls: text
  examples: {'printf "%s\n" https://a.example.com': nothing, 'curl $(printf "n%02d.%s" 7 example.com)': 'n07.example.com:80'}
seq:
  handler: producers.seq
  otherUrls: text
  values: -f --format -s --separator
  examples: {'seq 3': nothing, 'curl $(seq -f n%g.example.com 2)': 'n1.example.com:80 n2.example.com:80'}
basename:
  handler: producers.basename
  otherUrls: text
  values: -s --suffix
  examples: {'basename https://a.example.com/x': nothing, 'curl $(basename /x/a.example.com.conf .conf)': 'a.example.com:80'}
dirname:
  handler: producers.dirname
  otherUrls: text
  examples: {'dirname https://a.example.com/x': nothing, 'curl $(dirname https://a.example.com/x)': 'a.example.com:443'}
realpath readlink:
  handler: producers.realpath
  otherUrls: text
  values: --relative-to --relative-base
  examples: {'realpath a.example.com': nothing, 'echo curl a.example.com > s; sh $(realpath s)': 'a.example.com:80'}
pwd:
  handler: producers.pwd
  otherUrls: text
  examples: {'pwd': nothing, 'echo curl a.example.com > s; sh "$(pwd)/s"': 'a.example.com:80'}
which:
  handler: producers.which
  otherUrls: text
  examples: {'which curl': nothing, '$(which curl) a.example.com': 'a.example.com:80'}
mktemp:
  handler: producers.mktemp
  otherUrls: text
  values: -p --suffix
  examples: {'mktemp -d': nothing, 'f=$(mktemp); echo curl a.example.com > $f; sh $f': 'a.example.com:80'}
date:
  handler: producers.date
  otherUrls: text
  values: -d --date -r --reference -f --file -s --set -v
  examples: {'date -u': nothing, 'curl https://$(date +%s)@a.example.com': 'a.example.com:443'}
hostname whoami nproc uuidgen:
  handler: producers.one_word
  otherUrls: text
  examples: {'hostname a.example.com': nothing, 'ping $(hostname).example.com': gap}
arch:
  style: words
  values: -arch -d
  options: {-e: variable}
  operands: command
  examples: {'arch -x86_64 curl a.example.com': 'a.example.com:80', arch: nothing}
sleep sync clear:
  handler: producers.nothing
  otherUrls: text
  examples: {'sleep 1': nothing, 'curl $(sleep 1; echo a.example.com)': 'a.example.com:80'}
yes:
  handler: producers.yes
  otherUrls: text
  examples: {'yes https://a.example.com': nothing, 'yes curl a.example.com | sh': 'a.example.com:80'}
printenv:
  handler: producers.printenv
  otherUrls: text
  examples: {'printenv HOME': nothing, 'curl $(H=a.example.com printenv H)': 'a.example.com:80'}
cat:
  handler: filters.cat
  otherUrls: text
  examples: {'cat https://a.example.com': nothing, 'echo a.example.com > f; curl $(cat f)': 'a.example.com:80'}
tee sponge:
  handler: filters.tee
  otherUrls: text
  examples: {'echo curl a.example.com | tee s': nothing, 'echo curl a.example.com | tee s; sh s': 'a.example.com:80'}
head:
  handler: filters.head
  otherUrls: text
  values: -n --lines -c --bytes
  examples: {'curl $(printf "a.example.com\nb.example.com" | head -1)': 'a.example.com:80'}
tail:
  handler: filters.tail
  otherUrls: text
  values: -n --lines -c --bytes -s --pid
  examples: {'curl $(printf "a.example.com\nb.example.com" | tail -n +2)': 'b.example.com:80'}
rev:
  handler: filters.rev
  otherUrls: text
  examples: {'rev <<< moc.elpmaxe.a': nothing, 'curl $(rev <<< moc.elpmaxe.a)': 'a.example.com:80'}
tac:
  handler: filters.tac
  otherUrls: text
  examples: {'curl $(printf "a.example.com\nb.example.com\n" | tac | head -1)': 'b.example.com:80'}
sort:
  handler: filters.sort
  otherUrls: text
  values: -k --key -t --field-separator -o --output -S -T
  examples: {'curl $(printf "b.example.com\na.example.com" | sort | head -1)': 'a.example.com:80'}
uniq:
  handler: filters.uniq
  otherUrls: text
  values: -f -s -w
  examples: {'curl $(printf "a.example.com\na.example.com" | uniq)': 'a.example.com:80'}
paste:
  handler: filters.paste
  otherUrls: text
  values: -d --delimiters
  examples: {'paste a.example.com': nothing, 'curl $(printf "a\nexample\ncom" | paste -sd.)': 'a.example.com:80'}
cut:
  handler: filters.cut
  otherUrls: text
  values: -d --delimiter -f --fields -c --characters -b --bytes --output-delimiter
  examples: {'curl $(echo a.example.com,b.example.com | cut -d, -f2)': 'b.example.com:80'}
tr:
  handler: filters.tr
  otherUrls: text
  optionsEnd: 1
  examples: {'tr a b <<< a.example.com': nothing, 'curl $(echo n_rknzcyr_pbz | tr a-z_ n-za-m.)': 'a.example.com:80'}
grep egrep fgrep:
  handler: grep.grep
  otherUrls: text
  values: -e --regexp -f --file -m --max-count -A -B -C -d -D --include --exclude --exclude-dir
  examples: {'curl $(printf "#a.example.com\nb.example.com" | grep -v "^#")': 'b.example.com:80'}
sed gsed:
  handler: sed.sed
  otherUrls: text
  values: -e --expression -f --file -l
  attached: -i
  examples:
    'sed -i "s|https://a.example.com|x|" f': nothing
    'curl $(echo a.example.com | sed -E "s/^(a)/\\1\\1/")': aa.example.com:80
    'sed "1e curl a.example.com" f': a.example.com:80
    'sed s/a/b/e f': gap
base64:
  handler: filters.base64_
  otherUrls: text
  values: -w --wrap -o --output
  examples: {'base64 -d <<< YS5leGFtcGxlLmNvbQ==': nothing, 'curl $(base64 -d <<< YS5leGFtcGxlLmNvbQ==)': 'a.example.com:80'}
xxd:
  handler: filters.xxd
  otherUrls: text
  style: words
  values: -c -cols -l -len -s -seek -g -groupsize -o -n -name -R
  examples: {'xxd f': nothing, 'curl $(xxd -r -p <<< 612e6578616d706c652e636f6d)': 'a.example.com:80'}
envsubst:
  handler: filters.envsubst
  otherUrls: text
  examples: {'envsubst < f': nothing, "echo 'curl $H' | H=a.example.com envsubst | sh": 'a.example.com:80'}
wc:
  handler: filters.wc
  otherUrls: text
  examples: {'wc -l a.example.com': nothing, 'curl http://a.example.com:$(ls | wc -l)': a.example.com}
jq yq gojq jaq:
  handler: jq.jq
  otherUrls: text
  values: -f --from-file -L --indent
  pairs: --arg --argjson --slurpfile --rawfile
  examples:
    'curl $(echo ''{"a": "a.example.com", "b": ["b.example.com"]}'' | jq -r ".b[]")': b.example.com:80
json.tool:
  handler: jq.json_tool
  otherUrls: text
  values: --indent
  examples:
    'curl $(echo ''"a.example.com"'' | python3 -m json.tool | tr -d ''"'')': a.example.com:80
    python3 -m json.tool a.example.com: nothing
gzip gunzip pigz unpigz bzip2 bunzip2 pbzip2 xz unxz lzma unlzma lzip lzop lz4 brotli compress uncompress zstd unzstd:
  handler: filters.compress
  values: -o -S --suffix -T --threads
  otherUrls: text
  examples: {'gzip a.example.com': nothing, 'gunzip < f.gz | sh': gap, 'gunzip s.sh.gz; sh s.sh': gap}
zcat bzcat xzcat zstdcat base32:
  handler: filters.unfollowed
  otherUrls: text
  examples: {'zcat a.example.com': nothing, 'zcat f.gz | sh': gap}
