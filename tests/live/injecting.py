"""A mutating webhook on loopback that adds a sidecar, as a service mesh does."""

import json
import ssl
from base64 import b64encode
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler

from tests.referee.scenarios.objects import build, container, matching
from tests.serving import running, self_signed

_PATCH = [{"op": "add", "path": "/spec/containers/-", "value": container("proxy", {"cpu": "1"})}]


class _Injector(BaseHTTPRequestHandler):
    def do_POST(self):
        review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        patch = {"patchType": "JSONPatch", "patch": b64encode(json.dumps(_PATCH).encode()).decode()}
        review["response"] = {"uid": review.pop("request")["uid"], "allowed": True, **patch}
        body = json.dumps(review).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


@contextmanager
def injector(folder, namespace):
    """Yields the configuration by which the API server calls it for that namespace."""
    certificate, key = self_signed(folder, "IP:127.0.0.1")
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with running(_Injector, tls) as url:
        webhook = {
            "name": "injector.example.com",
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
            "timeoutSeconds": 30,
            "namespaceSelector": matching(**{"kubernetes.io/metadata.name": namespace}),
            "rules": [
                {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods"]}
            ],
            "clientConfig": {"url": url, "caBundle": b64encode(certificate.read_bytes()).decode()},
        }
        configuration = build("MutatingWebhookConfiguration", "injector", webhooks=[webhook])
        yield configuration | {"apiVersion": "admissionregistration.k8s.io/v1"}
