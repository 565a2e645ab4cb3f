# Archivers. What they unpack from a download is downloaded code.

tar gtar bsdtar:
  handler: archives.tar
  otherUrls: text
  values: >-
    -f --file -C --directory -T --files-from -X --exclude-from -I --use-compress-program --to-command --exclude -b -g -H
    -K -L -N -V --transform --owner --group --mode --mtime --rsh-command --strip-components
  examples:
    curl https://a.example.com/t.tgz | tar xz && ./t/install.sh: a.example.com:443 gap
    curl -O https://a.example.com/t.tgz && tar xzf t.tgz -C t && sh t/i.sh: a.example.com:443 gap
    tar cf me@a.example.com:/backup.tar .: a.example.com:22
    tar -xf t.tar --to-command 'curl -T - a.example.com': a.example.com:80
    tar czf a.example.com.tgz --exclude https://a.example.com .: nothing

unzip 7z 7za 7zr unrar rar ar jar cpio pax zipfile tarfile:
  handler: archives.unpack
  otherUrls: text
  examples:
    curl https://a.example.com/t.cpio | cpio -i && ./t/install.sh: a.example.com:443 gap
    unzip a.example.com.zip && ./t/install.sh: nothing

zip:
  handler: archives.zip_files
  otherUrls: text
  values: -b -n -t -P
  examples:
    zip -z a.zip https://a.example.com: nothing
    zip a.zip $(curl a.example.com): a.example.com:80
