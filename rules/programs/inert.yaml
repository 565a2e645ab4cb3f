# Programs that connect to nothing that their arguments name. A URL among those is only text.

# Search, view and compare
? ack-grep ugrep sift ast-grep pcregrep pcre2grep zgrep zegrep bzgrep xzgrep look locate
  plocate mlocate mdfind fzf sk peco less more most bat batcat zless nl od hexdump hd strings diff diff3 sdiff cmp comm
  colordiff wdiff delta difft diffstat dir vdir exa eza lsd tree stat file du df dust duf ncdu namei lsattr
  getfacl pathchk whereis whatis apropos man info tokei cloc scc sloccount
: examples: {ugrep https://a.example.com src: nothing}

# Reshape text and data
? jo jless htmlq pup xsv qsv csvcut csvgrep csvlook csvstat csvsort
  csvjoin csvjson csvformat datamash column col colrm expand unexpand fmt fold pr join tsort numfmt
  iconv ts pv pee expr bc dc factor units figlet toilet cowsay lolcat banner boxes
  basenc uuencode uudecode trurl urlencode html2text markdown cmark qrencode zbarimg json_pp jsonlint
  gettext msgfmt xgettext
: examples: {jo url=https://a.example.com: nothing, qrencode https://a.example.com: nothing}

# Edit in place
ed ex nano pico emacs micro dos2unix unix2dos:
  options: {-i --input: skip}
  operands: changed...
  examples: {nano https://a.example.com: nothing}

sd rename:
  operands: skip changed...
  examples: {sd https://a.example.com https://b.example.com README: nothing}

# Digests, keys and archives
? md5sum md5 sha1sum sha224sum sha256sum sha384sum sha512sum shasum b2sum b3sum cksum sum crc32 xxhsum htpasswd mkpasswd
  pwgen age age-keygen minisign gpgv gpgconf certtool mkcert zipinfo
  cabextract
: examples: {zipinfo a.zip https://a.example.com: nothing}

# Compile, link and inspect
? cc c++ gcc g++ clang clang++ cpp tcc gfortran as nasm yasm ld lld ld.gold mold rustc rustdoc javac javap javadoc kotlinc
  scalac swiftc ghc ocamlc ocamlopt nvcc emcc tsc vue-tsc swc babel esbuild rollup webpack terser uglifyjs sass lessc
  postcss tailwindcss protoc flatc bison yacc flex lex m4 swig cython ccache strip ranlib nm objdump objcopy readelf
  otool ldd ldconfig size addr2line c++filt patchelf pkg-config pkgconf ctags cscope gcov lcov genhtml gprof
  py_compile compileall ast dis tokenize pydoc venv site sysconfig platform doxygen dot latex pdflatex xelatex
  lualatex latexmk bibtex groff nroff asciidoctor
: examples: {gcc -DHOME=https://a.example.com a.c: nothing}

# Format and lint
? ruff black isort flake8 pylint pyflakes pycodestyle pydocstyle autopep8 yapf mypy pyright basedpyright pyre bandit
  vulture radon eslint prettier biome oxlint stylelint standard tslint jshint markdownlint markdownlint-cli2 shellcheck
  shfmt hadolint yamllint actionlint taplo gofmt goimports gofumpt golint golangci-lint staticcheck rustfmt clang-format
  clang-tidy cppcheck rubocop phpcs phpstan php-cs-fixer ktlint swiftlint swiftformat stylua luacheck sqlfluff codespell
  typos cspell aspell hunspell vale commitlint detect-secrets
: examples: {codespell -L https://a.example.com: nothing}

# Test runners. What a test suite connects to is known only when it runs.
? pytest py.test unittest doctest nose2 nosetests jest vitest mocha ava tap jasmine karma nyc c8 rspec phpunit bats prove
  ctest gotestsum
: options: {--base-url: input}
  values: -k -m -t -g --grep --testNamePattern
  env: {'*': input}
  examples:
    pytest -k https://a.example.com: nothing
    pytest --base-url https://a.example.com: a.example.com:443

# Processes, the machine and the desktop
? ps pgrep pidof pstree top htop btop free vmstat iostat mpstat uptime w who groups users last logname stty
  lscpu lsblk lsusb lspci lsmod lsb_release sw_vers getconf locale lsof fuser ss netstat ifconfig route arp
  ethtool iptables ip6tables nft ufw tcpdump tshark dmesg journalctl service launchctl sysctl nvidia-smi
  usleep reset tput cal ncal renice mknod umount xattr useradd usermod userdel groupadd
  passwd update-alternatives update-ca-certificates inotifywait fswatch wall write notify-send say espeak zenity dialog
  whiptail gum pbcopy pbpaste xclip xsel wl-copy wl-paste defaults gsettings plutil ipcalc sipcalc
: examples: {pgrep -f https://a.example.com: nothing, notify-send https://a.example.com: nothing}

# Local documents
? exiftool exiv2 pdftotext pdfinfo pdftoppm pdfgrep pdftk qpdf gs tesseract optipng pngquant jpegoptim cwebp svgo
  rsvg-convert
: examples: {exiftool -Source=https://a.example.com a.jpg: nothing}

# Servers that listen. The application that they load may be told of other servers by a variable.
http.server uvicorn gunicorn hypercorn daphne:
  env: {'*': input}
  otherUrls: text
  examples:
    uvicorn app:api --root-path https://a.example.com: nothing
    DATABASE_URL=postgres://a.example.com/app gunicorn app: a.example.com:5432

# Further tools that search, edit or show local text
? zstdgrep lzgrep zipgrep zfgrep zdiff zcmp zmore rga ucg pt agrep grepcidr comby srgn sad ambs
  augtool toml xml2 hxselect hxnormalize tidy xmlwf jp jsonnet cue dhall mustache jinja2 j2 gomplate
  erb csvtk csvtool in2csv csvsql pspg highlight pygmentize source-highlight mdcat mdformat fx jid hexyl
  rdfind fdupes jdupes sqlformat pg_format sqldiff goaccess multitail ccze grc ssdeep binwalk
  idn idn2 psl tldextract uni2ascii rot13 sleepenh termdown chafa
: examples: {jinja2 page.j2 -D https://a.example.com: nothing}

# Site and document generators, whose URL options only go into their output
? sphinx-apidoc pdoc typedoc jsdoc mdbook eleventy pelican vite next nuxt astro
  storybook git-cliff conventional-changelog towncrier license-checker
: examples: {vite build --base https://a.example.com: nothing}

# These write a URL into a file's tags, attributes or package metadata
? setfattr getfattr attr mid3v2 id3v2 id3tag eyeD3 metaflac vorbiscomment opustags AtomicParsley mkvpropedit kid3-cli
  PlistBuddy xmp jhead dpkg-deb nfpm dh_make checkinstall makeself desktop-file-edit genisoimage mkisofs pkgbuild
  productbuild jpackage rcedit help2man scdoc jupytext nbstripout jupyter-nbconvert zint dmtxwrite barcode dconf
  kwriteconfig5 kwriteconfig6 xfconf-query terminal-notifier dunstify transmission-create transmission-edit mktorrent
  dockutil
: examples: {metaflac --set-tag=WWW=https://a.example.com a.flac: nothing}

fpm:
  values: -s -t -n -v -p -C -a -d -m --url --description --vendor --license --maintainer
  options: {--npm-registry --python-pypi --cpan-mirror --gem-git-repo: url}
  operands: input...
  examples:
    fpm -s dir -t deb --url https://a.example.com out: nothing
    fpm -s gem -t deb --gem-git-repo https://a.example.com/x.git x: a.example.com:443

jupyter:
  options: {--gateway-url --GatewayClient.url: url}
  otherUrls: text
  operands: input...
  examples:
    jupyter lab --ServerApp.allow_origin=https://a.example.com: nothing
    jupyter lab --gateway-url https://a.example.com: a.example.com:443

# These print shell code that sets variables, prompts or completions, for `eval`
dircolors thefuck lesspipe starship zoxide register-python-argcomplete path_helper resize:
  handler: wrappers.shell_setup
  otherUrls: text
  examples:
    eval "$(dircolors -b)": nothing
    eval "$(zoxide init bash)"; curl a.example.com: a.example.com:80

uname:
  handler: producers.uname
  otherUrls: text
  examples: {curl https://$(uname -m)@a.example.com: a.example.com:443, uname a.example.com: nothing}

tty:
  handler: producers.tty
  otherUrls: text
  examples: {docker run $(tty -s && echo -t) alpine: registry:docker, tty: nothing}

id:
  handler: producers.one_word
  otherUrls: text
  examples: {curl https://$(id -u)@a.example.com: a.example.com:443, id me@a.example.com: nothing}

shuf gshuf:
  handler: loops.shuf
  otherUrls: text
  values: -i --input-range -n --head-count -o --output --random-source
  examples:
    curl $(shuf -n 1 -e a.example.com b.example.com): a.example.com:80 b.example.com:80
    curl http://a.example.com:$(shuf -i 1-9 -n 1): a.example.com
    shuf -e https://a.example.com: nothing
