# Packages. The keys are described in python-standard.yaml; a name is looked for in object arguments.

axios redaxios gaxios:
  reader: browser
  proxyEnv: true
  method: GET
  verb: 1.method method
  body: data
  headers: headers
  calls:
    call axios request get delete head options: {url: 0 url, base: baseURL, proxy: proxy, local: socketPath}
    post put patch: {url: "0", base: 2.baseURL, proxy: 2.proxy, body: "1", headers: 2.headers}
    postForm putForm patchForm: {url: "0", base: 2.baseURL, proxy: 2.proxy, method: unknown, verb: 2.method, access: write}
    create Axios: {base: baseURL, proxy: proxy}
    baseURL=: {base: "0"}
    proxy=: {proxy: "0"}
    headers.get AxiosHeaders.get: {}
  hit: 'm.create({baseURL: URL}).get("/a") -> 443'
  miss: 'm.getUri({url: URL})'
got ky ofetch:
  method: GET
  verb: 1.method method
  body: body json form
  headers: headers
  reader: browser
  calls:
    call got ky ofetch $fetch raw get post put patch delete head stream paginate: {url: 0 url, base: prefixUrl baseURL}
    extend create: {base: prefixUrl baseURL}
  hit: 'm.extend({prefixUrl: URL}).get("a") -> 443'
  miss: 'm.extend({prefixUrl: URL})'
node-fetch cross-fetch isomorphic-fetch isomorphic-unfetch make-fetch-happen node-fetch-native:
  method: GET
  verb: 1.method
  body: 1.body
  headers: 1.headers
  reader: browser
  calls:
    call fetch: {url: "0"}
    Request: {holds: "0"}
  hit: m(URL) -> 443
  miss: 'new m.Headers({origin: URL})'
undici:
  reader: browser
  calls:
    fetch request stream pipeline: {url: 0 origin, method: GET, verb: 1.method method, body: body, headers: headers}
    connect upgrade WebSocket EventSource: {url: 0 origin}
    Client Pool BalancedPool: {base: "0"}
    Request: {holds: "0", method: GET, verb: 1.method, body: 1.body}
    ProxyAgent: {proxy: 0 uri}
  hit: 'new m.Pool(URL).request({path: "/"}) -> 443'
  miss: new m.MockAgent().get(URL)
superagent request request-promise request-promise-native needle phin simple-get download wretch:
  reader: browser
  scheme: http
  calls:
    get post put patch delete del head: {url: 0 url uri, base: baseUrl, proxy: proxy, method: unknown}
    call request: {url: 0 url uri, source: "1", base: baseUrl, proxy: proxy}
    defaults: {base: baseUrl, proxy: proxy}
  hit: m.get(URL).set("Referer", "https://example.org") -> 443
  miss: m.agent().set("Referer", URL)
https-proxy-agent http-proxy-agent socks-proxy-agent hpagent:
  calls:
    call HttpsProxyAgent HttpProxyAgent SocksProxyAgent: {proxy: proxy 0}
  hit: new m.HttpsProxyAgent("http://example.com:3128") -> 3128
  miss: m.HttpsProxyAgent.protocols.includes(URL)
ws isomorphic-ws websocket eventsource socket.io-client reconnecting-websocket sockjs-client:
  reader: browser
  calls:
    call WebSocket w3cwebsocket EventSource io connect Manager: {url: "0"}
  hit: new m("wss://example.com") -> 443
  miss: 'new m.WebSocketServer({host: HOST, port: 80})'
playwright playwright-core playwright-extra @playwright/test puppeteer puppeteer-core puppeteer-extra selenium-webdriver:
  reader: browser
  calls:
    goto get post put patch delete head fetch navigate.to: {url: "0"}
    connect connectOverCDP usingServer: {url: 0 browserWSEndpoint browserURL wsEndpoint, client: true}
    launch launchPersistentContext newContext newPage: {proxy: proxy, base: baseURL}
    addScriptTag addStyleTag: {url: url}
  hit: (await (await m.launch()).newPage()).goto(URL) -> 443
  miss: (await (await m.launch()).newPage()).fill("#q", URL)
jsdom cheerio:
  calls:
    fromURL: {url: "0", access: read}
  hit: m.JSDOM.fromURL(URL) -> 443
  miss: 'new m.JSDOM("", {url: URL})'
open:
  calls:
    call: {source: "0"}
  hit: m(URL) -> 443
  miss: m("report.html")
graphql-request @apollo/client @urql/core:
  calls:
    request GraphQLClient: {url: 0 url, unlessConnected: true}
    ApolloClient HttpLink createHttpLink createClient Client: {host: uri url}
  hit: new m.GraphQLClient(URL) -> 443
  miss: m.gql(URL)
pg postgres pg-promise @neondatabase/serverless:
  calls:
    call Client Pool neon: {host: connectionString host 0, port: port, defaultPort: 5432, env: PGHOST, default: localhost}
  hit: 'new m.Pool({host: HOST}) -> 5432'
  miss: m.escapeLiteral(URL)
mysql mysql2 mariadb:
  calls:
    createConnection createPool: {host: uri host 0, port: port, defaultPort: 3306, default: localhost, local: socketPath}
  hit: 'm.createPool({host: HOST}) -> 3306'
  miss: m.escape(URL)
mssql tedious:
  calls:
    connect ConnectionPool Connection: {host: server 0, port: port options.port, defaultPort: 1433, unlessConnected: true}
  hit: 'm.connect({server: HOST}) -> 1433'
  miss: m.VarChar(HOST)
knex sequelize typeorm:
  calls:
    call knex Sequelize DataSource:
      host: connection.connectionString connection.host url host
      port: connection.port port
      dialect: client dialect type
      source: connection 0
  hit: new m.Sequelize(`postgres://${HOST}/a`) -> 5432
  miss: new m.Sequelize("sqlite::memory:")
redis ioredis @redis/client iovalkey:
  defaultPort: 6379
  calls:
    call Redis createClient:
      {host: url socket.host host 1 0, port: socket.port port 0, default: localhost, local: path socket.path}
    Cluster createCluster: {host: rootNodes 0}
  hit: 'm.createClient({socket: {host: HOST}}) -> 6379'
  miss: 'm.createClient({socket: {path: "/run/kv.sock"}})'
mongodb mongoose:
  calls:
    MongoClient connect createConnection: {host: "0", defaultPort: 27017}
  hit: new m.MongoClient(`mongodb://${HOST}`) -> 27017
  miss: 'new m.Schema({url: URL})'
"@elastic/elasticsearch @opensearch-project/opensearch":
  calls:
    Client: {host: node nodes, default: unknown}
  hit: 'new m.Client({node: URL}) -> 443'
  miss: new m.errors.TimeoutError(URL)
cassandra-driver:
  calls:
    Client: {host: contactPoints, port: protocolOptions.port, defaultPort: 9042}
  hit: 'new m.Client({contactPoints: [HOST]}) -> 9042'
  miss: m.types.Uuid.fromString(HOST)
memcached memjs:
  calls:
    call create: {host: "0", defaultPort: 11211}
  hit: new m(HOST) -> 11211
  miss: m.config.hasOwnProperty(HOST)
amqplib:
  calls:
    connect: {host: "0", defaultPort: 5672, default: localhost}
  hit: 'm.connect({hostname: HOST}) -> 5672'
  miss: m.credentials.plain(HOST)
kafkajs:
  calls:
    Kafka: {host: brokers, defaultPort: 9092}
  hit: 'new m.Kafka({brokers: [HOST]}) -> 9092'
  miss: m.CompressionCodecs.hasOwnProperty(HOST)
mqtt:
  calls:
    connect connectAsync: {host: hostname host 0, port: port, defaultPort: 1883}
  hit: m.connect(`mqtt://${HOST}`) -> 1883
  miss: new m.Store(URL)
nats:
  calls:
    connect: {host: servers, port: port, defaultPort: 4222, default: localhost}
  hit: 'm.connect({servers: HOST}) -> 4222'
  miss: m.StringCodec().encode(URL)
nodemailer:
  calls:
    createTransport: {host: host 0, port: port, defaultPort: 587, secure: secure, securePort: 465, local: jsonTransport streamTransport}
  hit: 'm.createTransport({host: HOST, secure: true}) -> 465'
  miss: 'm.createTransport({jsonTransport: true}).sendMail({text: URL})'
imap imapflow:
  calls:
    call ImapFlow: {host: host, port: port, defaultPort: 993}
  hit: 'new m.ImapFlow({host: HOST}) -> 993'
  miss: m.parseHeader(HOST)
ssh2 node-ssh ssh2-sftp-client:
  calls:
    connect: {host: host, port: port, defaultPort: 22}
  hit: 'new m.Client().connect({host: HOST}) -> 22'
  miss: new m.Server().listen(22, HOST)
basic-ftp ftp:
  calls:
    access connect: {host: host 0, port: port 1, defaultPort: 21}
  hit: 'new m.Client().access({host: HOST}) -> 21'
  miss: new m.Client().cd(HOST)
simple-git:
  calls:
    clone mirror: {command: "0", program: git clone}
    fetch pull push: {command: "0", program: git fetch}
    listRemote: {command: "0", program: git ls-remote}
    raw: {command: "0", arguments: rest, program: git}
  hit: m().clone(URL) -> 443
  miss: m().addRemote("origin", URL)
keyv:
  calls:
    call Keyv: {source: "0", host: uri}
  hit: new m(`redis://${HOST}`) -> 6379
  miss: new m().set(URL, 1)
hono:
  calls:
    proxy: {url: "0"}
    hc: {url: "0", client: true}
    request fetch: {}
  hit: m.proxy(URL) -> 443
  miss: new m.Hono().fetch(new Request(URL))
execa cross-spawn tinyexec:
  calls:
    call execa execaSync sync spawn x: {command: "0", arguments: "1"}
    execaCommand execaCommandSync command: {command: "0", shell: always}
  hit: m.execa("curl", [URL]) -> 443
  miss: m.execa("echo", [URL])
whois whois-json whoiser ssl-checker is-reachable:
  calls:
    call lookup domain: {host: "0"}
  hit: m.lookup(HOST) -> example.com
  miss: m.parse(HOST)
shelljs zx:
  calls:
    exec: {command: "0", shell: always}
    fetch: {url: "0"}
  hit: m.exec(`curl ${URL}`) -> 443
  miss: m.echo(URL)
winston:
  calls:
    Http: {host: host, port: port, defaultPort: 80, secure: ssl, securePort: 443}
  hit: 'new m.transports.Http({host: HOST}) -> 80'
  miss: m.createLogger().info(URL)
supertest:
  calls:
    call agent: {source: "0"}
    get post put patch delete head: {}
  hit: m(URL).get("/a") -> 443
  miss: m(() => {}).get("/a").set("Referer", URL)

vite:
  calls:
    createServer: {proxy: server.proxy}
    preview: {proxy: preview.proxy server.proxy}
  hit: 'm.createServer({server: {proxy: {"/api": URL}}}) -> 443'
  miss: 'm.build({base: URL})'

# A URL that is given to one of these is only text.
? lodash lodash-es underscore ramda chalk picocolors kleur ora debug pino commander yargs minimist inquirer zod
  joi yup ajv validator semver uuid nanoid dayjs moment date-fns luxon yaml js-yaml toml dotenv marked markdown-it
  handlebars ejs pug mustache xml2js fast-xml-parser xmlbuilder2 parse5 htmlparser2 turndown sanitize-html dompurify
  csv-parse csv-stringify qs query-string normalize-url url-parse whatwg-url tldts psl qrcode sharp pdfkit exceljs xlsx
  jsonwebtoken bcrypt express koa fastify cors helmet cookie jest vitest mocha chai sinon nock msw react
  react-dom vue typescript esbuild prettier eslint acorn postcss @babel/* glob fast-glob minimatch better-sqlite3
  sqlite3 lru-cache mime mime-types form-data tough-cookie sitemap feed rss webpack rollup next astro
: inert

# Parsers of URLs and text, caches, terminal output and writers of documents
? robots-parser hosted-git-info git-url-parse parse-url parse-domain url-join urijs ufo is-url valid-url url-template
  url-pattern path-to-regexp get-urls linkifyjs linkify-it autolinker content-type set-cookie-parser ua-parser-js
  micromatch picomatch globby slugify he entities escape-html diff fuse.js leven string-similarity gray-matter remark
  unified showdown nunjucks liquidjs node-html-parser linkedom html-to-text xml-js xmlbuilder ini json5 jsonc-parser
  smol-toml valibot superstruct immer immutable deepmerge object-hash crypto-js bcryptjs otplib speakeasy node-cache
  quick-lru lowdb conf configstore keytar terminal-link ansi-escapes boxen cli-table3 consola log4js bunyan prompts
  enquirer @inquirer/* @clack/* clipboardy qrcode-terminal bwip-js ical-generator ics pdf-lib jspdf docx pptxgenjs jszip
  adm-zip archiver ts-morph magic-string recast @faker-js/* @testing-library/* fast-check memfs ioredis-mock
  source-map @sinclair/* history react-router tldjs node-mocks-http
: inert

# Events and state within one process
? mitt eventemitter2 eventemitter3 emittery nanoevents tiny-emitter pubsub-js redux zustand jotai valtio mobx nanostores
  pinia xstate
: inert
