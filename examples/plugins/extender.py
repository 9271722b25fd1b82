"""An extender that keeps pods off nodes whose names end in 1: python extender.py PORT"""

import json
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer


class Extender(BaseHTTPRequestHandler):
    def do_POST(self):
        names = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["NodeNames"]
        failed = {name: "node(s) were reserved" for name in names if name.endswith("1")}
        reply = {
            "NodeNames": [name for name in names if name not in failed],
            "FailedAndUnresolvableNodes": failed,
        }
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())


if __name__ == "__main__":
    HTTPServer(("127.0.0.1", int(sys.argv[1])), Extender).serve_forever()
