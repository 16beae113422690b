"""A hub on this machine, which speaks as much of the real one's protocol as downloads use."""

import hashlib
import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

COMMIT = "a" * 40


class Hub(ThreadingHTTPServer):
    """Every repository holds `files`, and so does the root, for a plain download."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address = f"http://127.0.0.1:{self.server_port}"
        self.files = {}
        self.refusal = lambda request: None  # Or a status and headers, for "GET /path".
        self.cuts = False  # Whether it hangs up before it sends a file's content.


@contextmanager
def serving():
    with Hub() as hub:
        threading.Thread(target=hub.serve_forever, args=[0.01]).start()
        try:
            yield hub
        finally:
            hub.shutdown()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path = unquote(urlsplit(self.path).path)
        form = parse_qs(self.rfile.read(int(self.headers["Content-Length"] or 0)).decode())
        if refusal := self.server.refusal(f"{self.command} {path}"):
            self._send(*refusal)
        elif path.startswith("/api/"):
            self._describe(path, form.get("paths", []))
        else:
            self._send_file(re.sub(r"^.*/resolve/\w+", "", path)[1:])

    do_HEAD = do_POST = do_GET

    def _describe(self, path, asked):
        entries = [
            {"type": "file", "path": name, "size": len(content), "oid": _digest(content)}
            for name, content in self.server.files.items()
        ]
        if re.search(r"/tree/\w+/.", path):  # It has no folders.
            return self._send(404, {"X-Error-Code": "EntryNotFound"})
        if "/tree/" in path:
            answer = entries
        elif "/paths-info/" in path:
            answer = [entry for entry in entries if entry["path"] in asked]
        else:
            siblings = [{"rfilename": name} for name in self.server.files]
            answer = {"id": "a/b", "sha": COMMIT, "siblings": siblings}
        return self._send(200, {}, json.dumps(answer).encode())

    def _send_file(self, name):
        if (content := self.server.files.get(name)) is None:
            return self._send(404, {"X-Error-Code": "EntryNotFound"})
        return self._send(200, {"ETag": _digest(content)}, content, self.server.cuts)

    def _send(self, status, headers, body=b"", cut=False):
        self.send_response(status)
        for key, value in {"Content-Length": len(body), "X-Repo-Commit": COMMIT, **headers}.items():
            self.send_header(key, str(value))
        self.end_headers()
        if self.command != "HEAD" and not cut:
            self.wfile.write(body)

    def log_message(self, *_):
        pass


def _digest(content):
    return hashlib.sha1(content).hexdigest()
