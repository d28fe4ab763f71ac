"""A registry on loopback, and a sandbox's view of the cache without the sandbox."""

import contextlib
import hashlib
import http.client
import io
import json
import os
import socket
import threading
import zipfile
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from envdeploy import folders
from envdeploy.packages import authority

JSON = "application/vnd.pypi.simple.v1+json"


def sha256(data):
    return hashlib.sha256(data).hexdigest()


def wheel(name, version, padding=b"", requires=None):
    """The file name and content of a wheel that really installs."""
    archive, info = io.BytesIO(), f"{name}-{version}.dist-info"
    with zipfile.ZipFile(archive, "w") as files:
        files.writestr(f"{name}/__init__.py", f"VERSION = '{version}'\n")
        files.writestr(f"{name}/padding.bin", padding)
        needs = f"Requires-Dist: {requires}\n" if requires else ""
        files.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{needs}")
        files.writestr(
            f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py2-none-any\nTag: py3-none-any\n"
        )
        files.writestr(f"{info}/RECORD", "")
    return f"{name}-{version}-py2.py3-none-any.whl", archive.getvalue()


def empty_cache_at(home):
    """Make a home that shares the current one's images and sources, but none of its packages."""
    home.mkdir()
    for name in ("images", f"layers-{os.getuid()}", "sources", "workspaces"):
        (folders.home() / name).mkdir(exist_ok=True)
        (home / name).symlink_to(folders.home() / name)
    (home / f"authority-{os.getuid()}.pem").write_text(authority.of_home(folders.home()))
    return home


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append((self.command, self.path, self.headers))
        route = self.server.everything or self.server.routes.get(self.path, self.server.fallback)
        if isinstance(route, list):  # One answer for each request, and the last for ever.
            route = route.pop(0) if len(route) > 1 else route[0]
        with contextlib.suppress(OSError):
            if callable(route):
                route(self)
            else:
                self.reply(
                    *((route,) if isinstance(route, int) else (200, route) if isinstance(route, bytes) else route)
                )

    do_HEAD = do_POST = do_CONNECT = do_GET

    def reply(self, status, body=b"", headers=None):
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | (headers or {})).items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def log_message(self, *arguments):
        pass


class Registry(ThreadingHTTPServer):
    """A route is bytes, a status, (status, body, headers), a function of the handler, or a list of those."""

    request_queue_size = 256

    def __init__(self, host="127.0.0.1", tls=None):
        super().__init__((host, 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        self.authority = f"{host}:{self.server_port}"
        self.url = f"{'https' if tls else 'http'}://{self.authority}"
        self.fallback = 404
        self.routes, self.seen, self.projects, self.everything = {}, [], {}, None
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def server_bind(self):  # The stock one looks the address up by name.
        self.socket.bind(self.server_address)
        self.server_port = self.socket.getsockname()[1]

    def handle_error(self, request, address):
        pass

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()

    def count(self, path):
        return sum(seen == path for _, seen, _ in self.seen)

    def publish(self, filename, content, date="2020-01-01", **facts):
        """Add a Python package's file. Returns its path at the cache."""
        project = filename.split("-")[0].replace("_", "-")
        listed = {"filename": filename, "url": f"/files/{filename}", "hashes": {"sha256": sha256(content)}}
        self.projects.setdefault(project, []).append(listed | {"upload-time": f"{date}T23:59:59.5Z"} | facts)
        page = json.dumps({"files": self.projects[project]}).encode()
        self.routes[f"/simple/{project}/"] = (200, page, {"Content-Type": JSON})
        self.routes[f"/files/{filename}"] = content
        return f"/pypi/files/{project}/{filename}"


def cut(content, at):
    """A route that promises `content` and hangs up early."""

    def route(handler):
        handler.reply(200, content[:at], {"Content-Length": len(content)})
        handler.close_connection = True

    return route


def stalled(content, gate):
    """A route that sends half, and the rest once `gate` is set."""

    def route(handler):
        handler.reply(200, content[: len(content) // 2], {"Content-Length": len(content)})
        gate.wait(60)
        handler.wfile.write(content[len(content) // 2 :])

    return route


@dataclass
class Answer:
    status: int
    reason: str
    headers: http.client.HTTPMessage
    body: bytes


def begin(way, target, headers=None, method="GET", body=b""):
    """Send a request through a lease or to a port, exactly as written, and read the answer's head."""
    with socket.create_connection(("127.0.0.1", way)) if isinstance(way, int) else way.connect() as connection:
        connection.settimeout(60)
        headers = {"Host": "cache"} | ({"Content-Length": len(body)} if body else {}) | (headers or {})
        lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        connection.sendall(f"{method} {target} HTTP/1.1\r\n{lines}\r\n".encode() + body)
        response = http.client.HTTPResponse(connection, method=method)
        response.begin()
        return response


def ask(way, target, headers=None, method="GET", body=b""):
    with begin(way, target, headers, method, body) as response:
        return Answer(response.status, response.reason, response.headers, response.read())


def listed(lease, project):
    page = ask(lease, f"/pypi/simple/{project}/", {"Accept": JSON})
    return [file["filename"] for file in json.loads(page.body)["files"]]
