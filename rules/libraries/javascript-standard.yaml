# What the runtimes provide. The keys are described in python-standard.yaml; a name is looked for in object arguments.

globalThis:
  reader: browser
  calls:
    fetch: {url: "0", proxy: proxy, method: GET, verb: 1.method, body: 1.body, headers: 1.headers}
    sendBeacon: {url: "0", method: POST, body: "1"}
    Request: {holds: "0", method: GET, verb: 1.method, body: 1.body, headers: 1.headers}
    headers.get: {}
    WebSocket WebTransport EventSource: {url: "0"}
    XMLHttpRequest.open: {url: "1", method: unknown, verb: "0"}
  hit: fetch(new Request(URL)) -> 443
  miss: new Request(URL).headers.get(URL)
http:
  defaultPort: 80
  reader: browser
  method: GET
  verb: 1.method method
  headers: headers
  calls:
    get request ClientRequest:
      {url: "0", host: hostname host, port: port, source: path, tunnel: path, local: socketPath, default: localhost}
  hit: 'm.get({host: HOST}) -> 80'
  miss: m.createServer().listen(80, HOST)
https follow-redirects:
  defaultPort: 443
  reader: browser
  method: GET
  verb: 1.method method
  headers: headers
  calls:
    get request:
      {url: "0", host: hostname host, port: port, source: path, tunnel: path, local: socketPath, default: localhost}
    http.get http.request: {url: "0", host: hostname host, port: port, defaultPort: 80, default: localhost}
  hit: 'm.get({host: HOST}) -> 443'
  miss: 'new m.Agent({servername: HOST})'
http2:
  calls:
    connect: {url: "0"}
  hit: m.connect(URL) -> 443
  miss: m.createServer().listen(80, HOST)
net tls:
  calls:
    connect createConnection: {host: host 1, port: port 0, local: path socket, default: localhost}
  hit: m.connect(7, HOST) -> 7
  miss: m.connect("/run/app.sock")
dgram:
  calls:
    send: {host: 4 2, port: 3 1, default: localhost, unlessConnected: true}
    connect: {host: "1", port: "0", default: localhost}
  hit: m.createSocket("udp4").send("a", 7, HOST) -> 7
  miss: m.createSocket("udp4").bind(7, HOST)
dns:
  calls:
    ? lookup lookupService reverse resolve resolve4 resolve6 resolveAny resolveCaa resolveCname resolveMx resolveNaptr
      resolveNs resolvePtr resolveSoa resolveSrv resolveTxt
    : host: "0"
    setServers: {host: "0", defaultPort: 53}
  hit: m.promises.resolveMx(HOST) -> example.com
  miss: m.getServers(HOST)
child_process:
  calls:
    exec execSync: {command: "0", shell: always}
    spawn spawnSync execFile execFileSync: {command: "0", arguments: "1"}
  hit: m.spawn("curl", [URL]) -> 443
  miss: m.spawn("echo", [URL])
vm:
  calls:
    runInThisContext runInNewContext runInContext Script compileFunction: {code: "0"}
  hit: m.runInThisContext(`fetch("${URL}")`) -> 443
  miss: m.runInThisContext(`"${URL}".length`)
fs fs-extra graceful-fs:
  calls:
    writeFile writeFileSync outputFile outputFileSync writeJson writeJsonSync: {writes: "0", content: "1"}
    appendFile appendFileSync: {writes: "0", content: "1", append: true}
    copyFile copyFileSync cp cpSync copy copySync link linkSync symlink symlinkSync: {source: "0", writes: "1"}
    rename renameSync move moveSync: {source: "0", writes: "1", removes: "0"}
    rm rmSync rmdir rmdirSync unlink unlinkSync remove removeSync truncate truncateSync chmod chmodSync: {removes: "0"}
  hit: m.rmSync("build") -> changes
  miss: m.statSync("build")
Deno:
  calls:
    connect connectTls: {host: hostname, port: port, local: path, default: localhost}
    resolveDns: {host: "0"}
    Command run: {command: cmd 0, arguments: args}
    writeTextFile writeTextFileSync writeFile writeFileSync: {writes: "0", content: "1"}
    remove removeSync: {removes: "0"}
  hit: 'Deno.connect({hostname: HOST, port: 7}) -> 7'
  miss: 'Deno.listen({hostname: HOST, port: 7})'
Bun bun:
  calls:
    connect: {host: hostname, port: port, local: unix}
    fetch SQL RedisClient: {url: 0 url}
    spawn spawnSync: {command: cmd 0}
    write: {writes: "0", content: "1"}
  hit: Bun.spawn(["curl", URL]) -> 443
  miss: 'Bun.serve({hostname: HOST})'

? builtins process assert async_hooks buffer cluster console constants crypto events module os path perf_hooks punycode
  querystring readline sqlite stream string_decoder test timers tty url util v8 worker_threads zlib
: inert
