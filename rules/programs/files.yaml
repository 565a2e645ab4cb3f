# Programs that change files. They reach nothing; what they change matters to later commands and to self-protection.
cp:
  handler: files.copy
  otherUrls: text
  values: -t --target-directory -S --suffix
  examples: {'cp a.example.com b': nothing, 'echo curl a.example.com > a; cp a b; sh b': 'a.example.com:80'}
install:
  handler: files.copy
  otherUrls: text
  values: -t --target-directory -S --suffix -m --mode -o --owner -g --group
  examples: {'install -m 755 a b': nothing, 'echo curl a.example.com > a; install -m 755 a b; ./b': 'a.example.com:80'}
mv:
  handler: files.move
  otherUrls: text
  values: -t --target-directory -S --suffix
  examples: {'mv a.example.com b': nothing, 'echo curl a.example.com > a; mv a d/; sh d/a': 'a.example.com:80'}
ln:
  handler: files.link
  otherUrls: text
  values: -t --target-directory -S --suffix
  examples: {'ln -s a.example.com b': nothing, 'echo curl a.example.com > a; ln -s a b; sh b': 'a.example.com:80'}
dd:
  handler: files.dd
  otherUrls: text
  examples: {'dd if=/dev/zero of=f': nothing, 'echo curl a.example.com | dd of=s; sh s': 'a.example.com:80'}
chmod:
  handler: files.chmod
  otherUrls: text
  examples: {'chmod +x a.example.com': nothing, 'chmod 755 $(curl a.example.com)': 'a.example.com:80'}
rm rmdir unlink shred srm trash rimraf:
  handler: files.remove
  otherUrls: text
  examples: {'rm -rf a.example.com': nothing, 'rm $(curl a.example.com)': 'a.example.com:80'}
chown chgrp chattr setfacl:
  handler: files.chown
  otherUrls: text
  examples: {'chown me a.example.com': nothing, 'chown me $(curl a.example.com)': 'a.example.com:80'}
ls:
  handler: find.ls
  otherUrls: text
  examples: {'ls https://a.example.com': nothing, 'ls $(curl a.example.com)': 'a.example.com:80'}
rg ripgrep ag ack:
  handler: grep.ripgrep
  otherUrls: text
  values: -e --regexp -g --glob -t --type
  examples: {'rg https://a.example.com src': nothing, 'rg $(curl a.example.com)': 'a.example.com:80'}
touch:
  handler: files.touch
  otherUrls: text
  values: --reference --date -t
  examples: {'touch a.example.com': nothing, 'touch $(curl a.example.com)': 'a.example.com:80'}
patch gpatch:
  handler: files.patch
  values: -i --input -d --directory -o --output -p --strip -r --reject-file -F --fuzz -B -z
  examples: {'patch -p1 a.example.com': nothing, 'patch -i $(curl a.example.com)': 'a.example.com:80'}
truncate mkfifo:
  operands: changed...
  values: -s --size -n --iterations --reference
  examples: {'truncate -s 0 a.example.com': nothing}
mkdir kill pkill killall:
  examples: {'pkill -f https://a.example.com': nothing}
netguard:
  handler: netguard_command.netguard
  otherUrls: text
  examples:
    'netguard scan "curl a.example.com"': nothing
    'netguard allow a.example.com': (tampering)
    'netguard fetch https://a.example.com': a.example.com:443
    'netguard run -- curl -o f a.example.com': a.example.com:80
split gsplit csplit gcsplit:
  handler: files.split
  otherUrls: text
  abbreviations: true
  values: >-
    -a --suffix-length --additional-suffix -b --bytes -C --line-bytes --filter -l --lines -n --number -t --separator -p
    -f --prefix --suffix-format --digits
  examples: {'split -l 5 a.example.com': nothing, 'split --filter "curl -T - a.example.com" f': 'a.example.com:80'}
dasel xq tomlq mlr crudini:
  handler: files.edit_if_asked
  otherUrls: text
  values: -f --file
  examples:
    crudini --set a.ini main url https://a.example.com: nothing
    dasel -f $(curl a.example.com): a.example.com:80
recode:
  operands: skip changed...
  examples: {'recode latin1..utf8 a.example.com': nothing}
rpl fastmod ambr:
  operands: skip skip changed...
  examples: {'rpl https://a.example.com https://b.example.com f': nothing}
