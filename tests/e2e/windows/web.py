"""Runs under Windows. Serves a page on loopback, and asks for it through `fetch` and through the proxy."""

import http.server
import json
import subprocess
import sys
import threading

NETGUARD = sys.argv[1]
THROUGH_PROXY = """
import http.client, os, sys
for url in sys.argv[1:]:
    connection = http.client.HTTPConnection(os.environ["HTTP_PROXY"].removeprefix("http://"))
    connection.request("GET", url)
    print(connection.getresponse().status)
"""


class Page(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.end_headers()
        self.wfile.write("<h1>你好</h1>".encode())


def netguard(*arguments):
    done = subprocess.run([NETGUARD, *arguments], capture_output=True, encoding="utf-8")
    return done.stdout if done.returncode == 0 else done.stderr


server = http.server.HTTPServer(("127.0.0.1", 8080), Page)
threading.Thread(target=server.serve_forever, daemon=True).start()
urls = ["http://127.0.0.1:8080/", "http://bad.example.com/"]
proxied = netguard("run", "--advisory", "--", sys.executable, "-c", THROUGH_PROXY, *urls)
print(json.dumps({"fetched": netguard("fetch", urls[0]), "proxied": proxied}))
