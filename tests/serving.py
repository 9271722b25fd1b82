"""Servers on loopback, and an extender whose answers a test writes."""

import json
import subprocess
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@contextmanager
def in_the_background(server):
    with server:
        threading.Thread(target=server.serve_forever, args=(0.005,)).start()
        try:
            yield server
        finally:
            server.shutdown()


@contextmanager
def running(handler, context=None):
    """Yields the URL."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
    if context is not None:
        server.socket = context.wrap_socket(server.socket, server_side=True)
    with in_the_background(server):
        yield f"{'https' if context else 'http'}://127.0.0.1:{server.server_port}"


def self_signed(folder, name):
    """The files of a certificate and its key. `name` is `DNS:…` or `IP:…`."""
    certificate, key = folder / "certificate.pem", folder / "key.pem"
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext"
    command = ["openssl", *request.split(), f"subjectAltName={name}", "-keyout", key, "-out", certificate]
    subprocess.run(command, check=True, capture_output=True)
    return certificate, key


@contextmanager
def extender(answer, context=None):
    """`answer(verb, request)` gives a document, bytes, or a status code. Yields the URL and the requests."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            verb = self.path.rpartition("/")[2]
            requests.append((verb, json.loads(self.rfile.read(int(self.headers["Content-Length"])))))
            reply = answer(*requests[-1])
            with suppress(ConnectionError):  # the caller may have given up
                self.send_response(reply if isinstance(reply, int) else 200)
                self.end_headers()
                self.wfile.write(reply if isinstance(reply, bytes) else json.dumps(reply).encode())

        def log_message(self, *_):
            pass

    with running(Handler, context) as url:
        yield url, requests


def names_in(request):
    return request["NodeNames"] or [node["metadata"]["name"] for node in request["Nodes"]["items"]]


def keeping(request, kept, **fields):
    """A filter's reply, in the form of the request."""
    if request["NodeNames"] is not None:
        return {"NodeNames": [name for name in request["NodeNames"] if name in kept], **fields}
    return {
        "Nodes": {"items": [n for n in request["Nodes"]["items"] if n["metadata"]["name"] in kept]},
        **fields,
    }
