"""The HTTP, CONNECT and SOCKS5 proxy. One thread serves every socket; only look-ups and policy loads leave it.

A connection passes through these modules, from the top:

    service, status     the process: signals, settings, /healthz and /metrics
    server              accepts it
    greeting            reads CONNECT or SOCKS5, and who the client is
    opening             reads the client's first bytes, and chooses one of the next three
    tunnel              carries it unread, by way of `relay`
    decryption          stands in for its server, and starts a conversation
    conversation        decides each HTTP request; `exchange` carries it, and `link` keeps the server's connection
    gate                asks the guard, and gives a `passage`, which dials and records the ending

`http`, `messages`, `socks`, `tls`, `credentials` and `clients` do no I/O. `loop` and `stream` lie under everything.
"""
