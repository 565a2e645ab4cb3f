# Browsers, look-ups and sandboxes that are made for coding agents.

agent-browser:
  values: >-
    --session --session-name --profile --state --headers --executable-path --extension --init-script --enable --args
    --user-agent --proxy-bypass --device --color-scheme --download-path --max-output --allowed-domains --action-policy
    --confirm-actions --engine --model --config --label --selector --wait-until -p --provider
  options: {--proxy: proxy, --cdp: input}
  scheme: https
  default: unknown
  only: -p --provider  # a browser in some vendor's cloud
  subcommands:
    open goto navigate vitals: &page {operands: url}
    tab: {subcommands: {new: *page}}
    diff: {subcommands: {url: {operands: url...}}}
    fill type keyboard find wait network cookies storage clipboard dialog: {otherUrls: text}
    batch: {handler: wrappers.own_commands}
    install: {default: 'https://googlechromelabs.github.io https://storage.googleapis.com/chrome-for-testing-public/'}
    chat: {default: unknown}
  examples:
    agent-browser --session b.example.com open a.example.com: a.example.com:443
    agent-browser tab new --label b.example.com a.example.com/docs: a.example.com:443
    agent-browser batch --bail 'open a.example.com' 'fill @e1 https://b.example.com': a.example.com:443
    agent-browser open "$(next)": gap
    agent-browser -p browserbase snapshot: gap
    agent-browser open about:blank: nothing
    agent-browser open file:///tmp/a.html: nothing
    agent-browser wait --url https://a.example.com/done: nothing
    agent-browser screenshot a.example.com.png: nothing

playwright-cli:
  values: -s --session --browser --device --profile --config --filename --idle-timeout
  options: {--cdp: input}
  scheme: https
  style: pflag
  subcommands:
    open goto tab-new: {operands: url}
    fill type find route unroute cookie-set localstorage-set sessionstorage-set: {otherUrls: text}
  examples:
    playwright-cli -s=b.example.com open a.example.com --headed: a.example.com:443
    playwright-cli fill e5 https://a.example.com: nothing
    playwright-cli open: nothing

firecrawl:
  default: service:firecrawl
  values: -k --api-key -o --output -f --format
  options: {--api-url: url}
  env: {FIRECRAWL_API_URL: url}
  words: agent browser crawl map scrape search
  subcommands: {view-config logout version: {}}
  examples: {firecrawl search rust: service:firecrawl, firecrawl view-config: nothing}

ctx7:
  options: {--base-url: url}
  subcommands: {docs library login whoami setup skills: {default: 'https://context7.com', otherUrls: text}}
  examples: {ctx7 docs /acme/tool 'what is https://a.example.com': context7.com:443, ctx7 logout: nothing}

e2b:
  env: {E2B_API_URL: url}
  otherUrls: text
  subcommands: {sandbox sbx template tpl auth: {default: service:e2b, otherUrls: text, subcommands: {init info logout: {}}}}
  examples: {e2b sandbox list: service:e2b, e2b template init: nothing}
