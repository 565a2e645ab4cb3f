# Browsers, players, converters and other programs that open a file or a URL alike.

lynx links links2 elinks w3m browsh:
  style: words
  values: >-
    -useragent -width -cols -cfg -auth -pauth -display_charset -assume_charset -cmd_script -cookie_file -T -I -O -o
    -header -post -config -codepage -connect_timeout -dump-width -dump-charset -t -l -http-proxy -https-proxy
    -socks-proxy -bookmark -ppc -ppl
  handler: downloads.browser
  examples:
    lynx -dump -useragent https://b.example.com a.example.com: a.example.com:80
    w3m -dump https://a.example.com: a.example.com:443
    w3m -dump page.html: nothing

? chromium chromium-browser chrome google-chrome google-chrome-stable msedge microsoft-edge brave brave-browser firefox
  firefox-esr chrome-headless-shell epiphany opera vivaldi
: style: words
  handler: downloads.browser
  values: >-
    --user-agent -P -profile -window-size -remote-debugging-port --display --search --start-debugger-server
    --enable-features --ozone-platform --password-store --user-data-dir
  attached: --proxy-server --app --proxy-pac-url
  examples:
    chromium --headless --user-agent=https://b.example.com --dump-dom https://a.example.com: a.example.com:443
    firefox --headless --screenshot page.html: nothing

xdg-open open gnome-open kde-open wslview sensible-browser x-www-browser www-browser webbrowser gio:
  values: -a -b
  operands: input...
  examples: {xdg-open https://a.example.com: a.example.com:443, open "$REPORT": nothing}

playwright:
  subcommands:
    open codegen screenshot pdf cr ff wk:
      values: -b --browser --device --viewport-size --wait-for-timeout --wait-for-selector -o --output --target --user-agent
      options: {--proxy-server: proxy}
      operands: url
      scheme: http
    install: {default: https://cdn.playwright.dev, env: {PLAYWRIGHT_DOWNLOAD_HOST: url}, options: {--dry-run --list: quit}}
  examples: {playwright install --list: nothing, playwright screenshot a.example.com b.example.com.png: a.example.com:80, playwright test: nothing}

puppeteer:
  subcommands:
    browsers:
      subcommands:
        install:
          default: https://storage.googleapis.com/chrome-for-testing-public/
          access: read
          options: {--base-url: url}
          env: {PUPPETEER_CHROME_DOWNLOAD_BASE_URL: url}
  examples: {puppeteer browsers install chrome: storage.googleapis.com:443, puppeteer browsers list: nothing}

cypress:
  env: {'*': input}
  subcommands:
    install: {default: 'https://download.cypress.io', access: read, env: {CYPRESS_DOWNLOAD_MIRROR: url}}
  examples: {cypress install: download.cypress.io:443, cypress run: nothing}

ffmpeg ffprobe ffplay avconv:
  style: words
  values: -metadata -headers -user_agent -referer -vf -af -filter_complex -cookies -f
  options: {-i: input, -http_proxy: proxy}
  operands: input...
  examples:
    ffmpeg -referer https://c.example.com -i rtsp://a.example.com/s -f flv rtmp://b.example.com/s: a.example.com:554 b.example.com:1935
    ffmpeg -i "$IN" -metadata comment=https://a.example.com out.mp4: nothing

mpv vlc cvlc weasyprint prince mplayer mpg123 ogg123 gst-play-1.0 mediainfo feh sox play:
  values: -referrer -user-agent
  style: words
  operands: input...
  examples: {mpv --referrer=https://b.example.com https://a.example.com/v: a.example.com:443}

yt-dlp youtube-dl gallery-dl you-get streamlink:
  pairs: --alias --print-to-file
  values: >-
    --destination --directory --output-dir --output-filename
    -f --format -o --output -P --paths -S --format-sort -r --limit-rate -R --retries -N -I -u --username -p --password
    --referer --user-agent --add-header --add-headers --cookies --cookies-from-browser --audio-format --audio-quality
    --merge-output-format --remux-video --recode-video --sub-lang --sub-langs --sub-format --convert-subs -O --print
    --download-archive --download-sections --playlist-items --playlist-start --playlist-end --match-filter
    --match-filters --extractor-args --postprocessor-args --ppa --ffmpeg-location --downloader --downloader-args
    --external-downloader --date --dateafter --datebefore --max-downloads --max-filesize --sleep-interval
    --socket-timeout --config-location --parse-metadata --sponsorblock-remove --impersonate -d -D -t --range --age-limit
    --ap-password --ap-username --buffer-size --cache-dir --compat-options --concurrent-fragments --config-locations
    --convert-thumbnails --default-search --encoding --extractor-retries --fixup --fragment-retries --geo-bypass-country
    --http-chunk-size --load-info-json --max-sleep-interval --min-filesize --netrc-location --remove-chapters
    --sleep-requests --sleep-subtitles --source-address --sponsorblock-mark --throttled-rate --trim-filenames
    --twofactor --video-password --wait-for-video -2 --ap-mso --autonumber-start --external-downloader-args
    --geo-bypass-ip-block --match-title --max-views --metadata-from-title --min-views --reject-title
    --break-match-filters --client-certificate --client-certificate-key --client-certificate-password --color
    --concat-playlist --file-access-retries --js-runtimes --netrc-cmd --output-na-placeholder --plugin-dirs
    --preset-alias --progress-delta --progress-template --retry-sleep --skip-playlist-after-errors
    --sponsorblock-chapter-title --update-to --use-extractors --use-postprocessor --xff
  options:
    --proxy --http-proxy --geo-verification-proxy: proxy
    -a --batch-file --input-file: urls
    --sponsorblock-api: input
    --exec: shell
    --list-extractors: quit
  operands: url input...
  scheme: https
  proxies: true
  examples:
    yt-dlp -f best --referer https://b.example.com https://a.example.com/v: a.example.com:443
    yt-dlp --version: nothing

pandoc:
  values: -f --from -t --to -M --metadata -V --variable -c --css -T --title-prefix --request-header
  options: {-o --output: changed, --template --reference-doc --bibliography --csl -H -B -A: input}
  operands: input...
  proxies: true
  examples:
    pandoc -f html https://a.example.com -o a.md: a.example.com:443
    pandoc a.md -c https://a.example.com/s.css: nothing

wkhtmltopdf wkhtmltoimage:
  handler: downloads.browser
  values: >-
    --title --footer-center --footer-left --footer-right --header-center --header-left --header-right --header-html
    --footer-html --footer-font-size --header-font-size --footer-spacing --header-spacing -s --page-size --page-width
    --page-height -O --orientation -B -L -R -T --margin-bottom --margin-left --margin-right --margin-top -d --dpi
    --zoom --encoding --javascript-delay --window-status --viewport-size --user-style-sheet --username --password
    --load-error-handling --log-level --allow --width --height --quality -f --format --image-quality -p --proxy
  pairs: --cookie --custom-header --post --replace
  examples: {wkhtmltopdf --title https://b.example.com https://a.example.com a.pdf: a.example.com:443}

convert magick identify mogrify montage gm:
  style: words
  values: -comment -label -draw
  pairs: -annotate -set
  operands: input...
  examples: {magick https://a.example.com/i.png -comment https://b.example.com o.png: a.example.com:443}

xmllint xsltproc:
  style: words
  values: --xpath --output -o --encode --pattern
  pairs: --param --stringparam
  options: {--schema --dtdvalid --relaxng: input, --nonet: quit}
  operands: input...
  examples: {xmllint --xpath https://b.example.com http://a.example.com/f.xml: a.example.com:80}

glow view:
  operands: input...
  examples: {glow https://a.example.com/f.md: a.example.com:443, glow README.md: nothing}

vim vi nvim vimdiff:
  handler: downloads.editor
  otherUrls: text
  values: -c --cmd -u -S
  examples: {vim https://a.example.com/f: a.example.com:443, vim -c 's#https://a.example.com##' f: nothing}

transmission-cli webtorrent rtorrent ctorrent:
  operands: input...
  default: unknown
  examples: {transmission-cli a.torrent: gap, transmission-cli --version: nothing}
