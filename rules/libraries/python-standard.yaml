# Library calls. A key lists a library's import names; `calls` lists its functions and methods, as `name`,
# `owner.name`, `owner.*` or `*Ending`.
# `call` is calling the module or a client itself, and `name=` is an assignment.
# A call that is not listed does not connect. Keys beside `calls` apply to each of them.
#
# Roles say where an argument is, by position, name or path (`0.url`); the first that is given counts:
#   url        requested; joined to the client's `base`, or taken from an object that `holds` it
#   host port  a host, URL, (host, port) pair, object or connection string, or a list of them
#   source     a path or a URL          proxy   counts beside the destination     local  given: nothing is dialled
#   command arguments code              output writes content removes: files
#   secure     picks securePort or plainPort   mentions  text whose URLs are read    unlessPath  a local path: no default
#   tunnel     counts if it is host:port    dialect   a database, for its port
#   offline    if it is a Unix address family or an in-process transport, the client dials nothing
# Settings: scheme and defaultPort where none is written; env and default (a host, `service:NAME` or `unknown`)
# where nothing is given; reader (browser, rfc); proxyEnv; client (it returns one, not a response); shell; append;
# program (put before the command); unlessConnected (no default on a client that has connected);
# inPlace (`holds` changes the object itself).
#
# Direction: `access` is read or write. An HTTP client has `method` instead: the one that it uses unless the call is
# named for another, or the role `verb` gives one. The roles `body` and `headers` say what is sent, and with
# `postsBody` a body makes it a POST.
#
# In `hit` and `miss`, `m` is the library, URL is "https://example.com/x" and HOST is "example.com".
# After `->` comes the port of example.com, another target, or `changes`. The standard library is inert unless listed.

urllib.request six.moves.urllib.request urllib2:
  reader: rfc
  proxyEnv: true
  method: GET
  postsBody: true
  calls:
    urlopen open: {url: 0 url fullurl, body: 1 data}
    urlretrieve retrieve: {url: 0 url, output: 1 filename, body: 3 data}
    Request: {holds: 0 url, body: 1 data, headers: 2 headers, verb: 5 method}
    full_url=: {holds: "0"}
    ProxyHandler set_proxy: {proxy: 0 proxies}
  hit: m.urlopen(m.Request(URL)) -> 443
  miss: m.Request(URL).get_method()
urllib.robotparser:
  calls:
    RobotFileParser set_url: {url: 0 url, client: true, access: read}
  hit: m.RobotFileParser(URL).read() -> 443
  miss: m.RobotFileParser().can_fetch("*", URL)
http.client httplib:
  calls:
    HTTPConnection: {host: 0 host, port: 1 port, defaultPort: 80}
    host=: {host: "0"}
    request putrequest: {source: 1 url}
    HTTPSConnection set_tunnel: {host: 0 host, port: 1 port, defaultPort: 443}
  hit: m.HTTPSConnection(HOST).request("GET", "/") -> 443
  miss: m.responses.get(URL)
socket _socket gevent.socket socks:
  calls:
    connect connect_ex create_connection: {host: 0 address}
    socket: {offline: 0 family}
    sendto: {host: 2 1}
    sendmsg: {host: "3"}
    gethostbyname gethostbyname_ex gethostbyaddr getfqdn getaddrinfo: {host: 0 host}
    getnameinfo: {host: "0.0"}
    set_proxy set_default_proxy setproxy setdefaultproxy: {host: 1 addr, port: 2 port, defaultPort: 1080}
  hit: m.socket().connect((HOST, 7)) -> 7
  miss: m.socket().bind((HOST, 7))
ssl:
  calls:
    get_server_certificate connect connect_ex: {host: 0 addr}
  hit: m.get_server_certificate((HOST, 443)) -> 443
  miss: m.create_default_context().wrap_socket(None, server_hostname=HOST)
asyncio uvloop:
  calls:
    open_connection: {host: 0 host, port: 1 port}
    create_connection: {host: 1 host, port: 2 port}
    create_datagram_endpoint: {host: remote_addr}
    sock_connect: {host: 1 address}
    getaddrinfo: {host: 0 host}
    create_subprocess_shell: {command: 0 cmd, shell: always}
    create_subprocess_exec: {command: "0", arguments: rest}
  hit: m.open_connection(HOST, 7) -> 7
  miss: m.start_server(print, HOST, 7)
multiprocessing.connection:
  calls:
    Client: {host: 0 address}
  hit: m.Client((HOST, 7)) -> 7
  miss: m.Listener((HOST, 7))
multiprocessing.managers:
  calls:
    BaseManager SyncManager: {holds: 0 address}
    connect: {host: address}
  hit: m.BaseManager((HOST, 7)).connect() -> 7
  miss: m.BaseManager((HOST, 7)).get_server()
smtplib:
  calls:
    SMTP connect: {host: 0 host, port: 1 port, defaultPort: 25}
    SMTP_SSL SMTP_SSL.connect: {host: 0 host, port: 1 port, defaultPort: 465}
    LMTP: {host: 0 host, port: 1 port, defaultPort: 2003}
  hit: m.SMTP_SSL(HOST) -> 465
  miss: m.quoteaddr("a@example.com")
imaplib:
  calls:
    IMAP4: {host: 0 host, port: 1 port, defaultPort: 143, default: localhost}
    IMAP4_SSL: {host: 0 host, port: 1 port, defaultPort: 993, default: localhost}
  hit: m.IMAP4_SSL(HOST) -> 993
  miss: m.ParseFlags(HOST)
poplib:
  calls:
    POP3: {host: 0 host, port: 1 port, defaultPort: 110}
    POP3_SSL: {host: 0 host, port: 1 port, defaultPort: 995}
  hit: m.POP3(HOST) -> 110
  miss: m.error_proto(HOST)
nntplib:
  calls:
    NNTP: {host: 0 host, port: 1 port, defaultPort: 119}
    NNTP_SSL: {host: 0 host, port: 1 port, defaultPort: 563}
  hit: m.NNTP(HOST) -> 119
  miss: m.decode_header(HOST)
ftplib ftputil:
  calls:
    FTP FTP_TLS FTPHost: {host: 0 host, defaultPort: 21}
    connect: {host: 0 host, port: 1 port, defaultPort: 21}
  hit: m.FTP().connect(HOST, 2121) -> 2121
  miss: m.FTP().set_pasv(True)
telnetlib telnetlib3:
  calls:
    Telnet open open_connection: {host: 0 host, port: 1 port, defaultPort: 23}
  hit: m.Telnet(HOST) -> 23
  miss: m.Telnet().set_debuglevel(1)
xmlrpc.client xmlrpclib:
  calls:
    ServerProxy Server: {url: 0 uri}
  hit: m.ServerProxy(URL).add(1, 2) -> 443
  miss: m.dumps((URL,))
logging.handlers:
  calls:
    HTTPHandler: {host: 0 host, defaultPort: 80, secure: secure 3, securePort: 443}
    SocketHandler DatagramHandler: {host: 0 host, port: 1 port}
    SysLogHandler: {host: 0 address, defaultPort: 514, default: localhost}
    SMTPHandler: {host: 0 mailhost, defaultPort: 25}
  hit: m.SysLogHandler(address=(HOST, 514)) -> 514
  miss: m.SysLogHandler(address="/dev/log")
webbrowser:
  reader: browser
  calls:
    open open_new open_new_tab: {source: 0 url}
  hit: m.open(URL) -> 443
  miss: m.open("report.html")
xml.sax:
  calls:
    parse: {source: 0 source, access: read}
  hit: m.parse(URL, None) -> 443
  miss: m.parseString(URL, None)
subprocess:
  calls:
    run call check_call check_output Popen: {command: 0 args}
    getoutput getstatusoutput: {command: 0 cmd, shell: always}
  hit: m.run(["curl", URL]) -> 443
  miss: m.run(["echo", URL])
os posix:
  calls:
    system popen: {command: 0 command cmd, shell: always}
    execv execve execvp execvpe posix_spawn posix_spawnp: {command: "1"}
    execl execle execlp execlpe: {command: "1", arguments: rest}
    spawnv spawnve spawnvp spawnvpe: {command: "2"}
    spawnl spawnlp: {command: "2", arguments: rest}
    startfile: {source: "0"}
    remove unlink rmdir removedirs truncate chmod chown: {removes: 0 path}
    rename renames replace: {source: 0 src, writes: 1 dst, removes: 0 src}
    link symlink: {source: 0 src, writes: 1 dst}
  hit: m.system(f"curl {URL}") -> 443
  miss: m.system(f"echo {URL}")
ctypes:
  calls:
    system popen: {command: "0", shell: always}
  hit: m.CDLL(None).system(f"curl {URL}") -> 443
  miss: m.CDLL(None).puts(URL)
pty:
  calls:
    spawn: {command: 0 argv}
  hit: m.spawn(["curl", URL]) -> 443
  miss: m.spawn(["echo", URL])
shutil:
  calls:
    copy copy2 copyfile copytree: {source: 0 src, writes: 1 dst}
    move: {source: 0 src, writes: 1 dst, removes: 0 src}
    rmtree chown: {removes: 0 path}
  hit: m.rmtree("build") -> changes
  miss: m.disk_usage("build")
timeit cProfile profile pdb:
  calls:
    run timeit repeat: {code: 0 stmt}
  hit: m.run(f"import requests; requests.get('{URL}')") -> 443
  miss: m.run(f"print('{URL}')")
