"""The HTTP, CONNECT and SOCKS5 proxy. One thread serves every socket; only name look-ups leave it."""
