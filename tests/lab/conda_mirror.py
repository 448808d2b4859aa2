"""A conda mirror on loopback with one real noarch package. Under /closed it wants the user bob and a password."""

import base64
import hashlib
import http.server
import json
import sys
from pathlib import Path

package = Path(sys.argv[1])
name, version, build = package.stem.rsplit("-", 2)
record = {"name": name, "version": version, "build": build, "build_number": 0, "depends": [], "noarch": "generic"}
record.update(size=package.stat().st_size, sha256=hashlib.sha256(package.read_bytes()).hexdigest(), subdir="noarch")
files = {
    "noarch/repodata.json": json.dumps({"packages": {}, "packages.conda": {package.name: record}}).encode(),
    "linux-64/repodata.json": b'{"packages": {}}',
    f"noarch/{package.name}": package.read_bytes(),
}


class Mirror(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        content = files.get(self.path.partition("/conda-forge/")[2])
        password = "Basic " + base64.b64encode(b"bob:hunter2").decode()
        if self.path.startswith("/closed") and self.headers["Authorization"] != password:
            self.send_error(401)
        elif content is None:
            self.send_error(404)
        else:
            self.send_response(200)
            self.send_header("Content-Length", len(content))
            self.end_headers()
            self.wfile.write(content if self.command == "GET" else b"")

    def do_HEAD(self):
        self.do_GET()


http.server.HTTPServer(("127.0.0.1", 8099), Mirror).serve_forever()
