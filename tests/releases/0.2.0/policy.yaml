# Stored with netguard 0.2.0, beside its log, its grants and keys made for this test. Never edit this folder.
mode: enforce
allow: ['service:aws', {host: read.example.org, access: read, until: 2999-01-01, owner: shop}, {command: terraform plan}, '**.example.com', 'pkgs.example.org:443', 'git.example.org/acme/app', 'registry:go', 'pack:github', '10.0.0.0/8', '{a,b}.example.net', 'eu-*.example.net:8000-8999']
deny: [{host: 'list:feed.txt', enforce: true}, 'docs.example.com/private', 'paste.example.com', 'pack:drop-sites']
ask: [upload.example.com]
unresolved: deny
allowPrivateAddresses: [192.168.0.0/16]
policyFile: team.netguard.yml
tools: {notebook: {source: python}}
upstreamProxy: http://proxy.example.com:3128
shell: {enabled: true, readTextHosts: false}
fetch: {enabled: true, provider: http, fallback: {name: crw, baseUrl: 'http://127.0.0.1:3000'}, followCrossOrigin: true, timeoutMs: 30000, maxRedirects: 5, maxResponseBytes: 5000000, maxBodyChars: 100000, maxUrlLength: 2048, maxConcurrentRequests: 16, userAgent: netguard}
search: {enabled: true, maxQueryLength: 2048, timeoutMs: 30000, providers: [tavily, {name: exa, apiKeyEnv: TEAM_KEY}]}
log: {maxSegmentBytes: 4096}
alerts: {distinctUrlsPerHost: 32}
hmacKey: {source: file}
fleet: {tenantUid: acme, labels: [prod], tags: {team: security}, installUid: laptop-7}
vendorName: netguard
proxy: {clients: [{name: ci, from: 10.1.0.0/16}], maxConnections: 8192, requestTimeoutMs: 15000, connectTimeoutMs: 30000, idleTimeoutMs: 3600000}
message: Ask the platform team.
credentials: [{env: GIT_TOKEN, hosts: [git.example.org]}]
